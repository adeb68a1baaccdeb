/** The client against a real server on loopback. It needs `llama-server` on the path, or in LLAMA_SERVER. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { afterAll, expect, it, vi } from 'vitest';
import { openNamed } from '../../cli/models.ts';
import { overrides, Workspace } from '../../cli/testing.ts';
import { testGpu } from '../../gpu/testing.ts';
import { judgeQuestion } from '../../methods/evo-pi/questions.ts';
import { GENERAL_BANK } from '../../methods/evo-pi/starting-banks.ts';
import { runPython } from '../../model/testing/python.ts';
import { SMOLLM2_135M } from '../../runs/estimate/known-models.ts';
import { endpointJudge } from './endpoint.ts';
import { localJudge } from './local.ts';
import { openReader } from './reader.ts';
import { serveJudge } from './testing.ts';

const KEY = 'sk-only-for-this-test';
const workspace = new Workspace();

await runPython('to_gguf.py', [SMOLLM2_135M, workspace.path('model.gguf')]);
// The mock finds a free port.
const probe = await serveJudge(() => '');
const { baseUrl } = probe;
await probe.close();
const flags = ['--model', workspace.path('model.gguf'), '--host', '127.0.0.1', '--port', new URL(baseUrl).port];
const server = spawn(
  process.env.LLAMA_SERVER ?? 'llama-server',
  [...flags, '--api-key', KEY, '--parallel', '1', '--threads', '1'],
  { stdio: 'ignore' },
);
afterAll(() => void server.kill());
await once(server, 'spawn');
await vi.waitFor(async () => expect((await fetch(new URL('/health', baseUrl))).ok).toBe(true), {
  timeout: 120_000,
  interval: 500,
});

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
