/** The client against a real server on loopback. It needs `llama-server` on the path, or in LLAMA_SERVER. */
import { afterAll, expect, it } from 'vitest';
import { SMOLLM2_135M } from '../../base/model-names.ts';
import { writeFiles } from '../../cli/folder.ts';
import { openNamed } from '../../cli/models.ts';
import { overrides, Workspace } from '../../cli/testing.ts';
import { testGpu } from '../../gpu/testing.ts';
import { judgeQuestion } from '../../methods/evo-pi/questions.ts';
import { GENERAL_BANK } from '../../methods/evo-pi/starting-banks.ts';
import { asGguf, GGUF_FILE } from '../../model/gguf/export.ts';
import { llamaServer } from '../../model/testing/gguf-servers.ts';
import { tokenizerDefinition } from '../../model/tokenizer.ts';
import { endpointJudge } from './endpoint.ts';
import { localJudge } from './local.ts';
import { openReader } from './reader.ts';

const KEY = 'sk-only-for-this-test';
const workspace = new Workspace();

const model = await openNamed(SMOLLM2_135M, {});
const { template = '' } = await tokenizerDefinition(model.base.files);
const metadata = { 'tokenizer.chat_template': ['string', template] } as const;
await writeFiles(workspace.root, [(await asGguf(model)).file({ dtype: 'f32', metadata })]);
const server = await llamaServer(workspace.path(GGUF_FILE), ['--api-key', KEY]);
afterAll(() => server.close());
const baseUrl = `${server.url}/v1`;

it('gets the probability of yes that our own engine gives', async () => {
  const [principle, ...traces] = GENERAL_BANK.principles[1];
  const questions = traces.map((reasoning) => judgeQuestion({ question: 'Is there a nodule?', reasoning, principle }));
  const reader = await openReader(openNamed, SMOLLM2_135M, 1, 256);
  const ours = await localJudge(await reader(await testGpu()))(questions);
  const theirs = await endpointJudge({ baseUrl, model: 'smollm2', key: KEY })(questions);
  console.log(ours, theirs);
  for (const [index, { yes, promptTokens }] of theirs.entries()) {
    expect(promptTokens).toBe(ours[index].promptTokens);
    expect(Math.abs(yes - ours[index].yes)).toBeLessThan(0.02);
  }
});

it('judges a run, which waits while the key is wrong', async () => {
  const values = {
    evo_judge: 'smollm2',
    evo_judge_url: baseUrl,
    evo_mode: 'fixed',
    evo_judge_check: false,
    evo_modality: 'toy CT',
    evo_rounds: 1,
    max_steps: 2,
    per_device_train_batch_size: 8,
    eval_sample_size: 0,
  };
  const train = ['train', '--preset', 'starter-evo-pi', '--output', 'run', ...overrides(values)];
  const refused = await workspace.rollout(train, { env: { JUDGE_API_KEY: 'wrong' } });
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/status 401.*Check the API key/) });
  const { stderr } = await workspace.succeeds([...train, '--resume'], { env: { JUDGE_API_KEY: KEY } });
  console.log(stderr);
  const [step] = workspace.jsonl('run/metrics.jsonl').slice(-1);
  expect(step['rewards/principles_reward/mean']).toBeGreaterThan(0);
  expect(step['rewards/principles_reward/std']).toBeGreaterThan(0);
  const { usage } = JSON.parse(workspace.text('run/judge.json'));
  expect(usage.judge.promptTokens).toBeGreaterThan(100 * usage.judge.requests);
});
