import { existsSync } from 'node:fs';
import { parquetReadObjects } from 'hyparquet';
import { expect, it } from 'vitest';
import { nodeHost } from '../../cli/host.ts';
import { resolveModel } from '../../cli/models.ts';
import { overrides, Workspace } from '../../cli/testing.ts';
import { PASSED_FUNCTION } from '../../config/custom-rewards.ts';
import { datasetOf } from '../../data/dataset.ts';
import { PRESETS } from '../../methods/registry.ts';
import { RAW_TEMPLATE } from '../../model/chat-template.ts';
import { bytesOfFiles } from '../../model/in-memory.ts';
import { resolveConfig } from '../config/resolve.ts';
import { openNamedModel } from '../open-model.ts';
import { modelCard } from './model-card.ts';
import { trlConfig, trlObstacle, trlOmissions } from './trl-compatibility.ts';
import { trlFiles } from './trl.ts';

const workspace = new Workspace();
const configOf = (preset: string, values = {}) =>
  resolveConfig([PRESETS[preset].values, values].map((each) => ({ source: 'test', values: each }))).config;

it('names what TRL cannot go on with, and leaves it out of the config', () => {
  const rewards = { reward_funcs: ['mine', 'format', 'entropy', 'brier'], reward_weights: [1, 2, 3, 4] };
  const config = configOf('smollm2', { ...rewards, custom_rewards: { mine: PASSED_FUNCTION } });
  expect(trlOmissions(config).join('\n')).toMatch(/The grammar.*reward mine.*reward entropy/s);
  expect(trlConfig(config)).toMatchObject({
    reward_funcs: ['format', 'brier'],
    reward_weights: [2, 4],
    custom_rewards: {},
  });
  expect(trlObstacle(config)).toBeUndefined();
  expect(trlObstacle({ ...config, reward_funcs: ['mine'] })).toMatch(/None of its rewards/);
  for (const preset of ['starter-evo-pi', 'verifiable-rl', 'rosa-parity'] as const)
    expect(trlObstacle(configOf(preset)), preset).toBeDefined();
});

it('takes JavaScript, stock rewards and a judge at an endpoint along, and leaves a local judge behind', () => {
  const reward_funcs = ['mine', 'length', 'judge'];
  const custom_rewards = { mine: 'export default () => 1', unused: 'export default () => 2' };
  for (const preset of ['starter-grpo', 'starter-rlpr']) {
    const local = configOf(preset, { reward_funcs, custom_rewards });
    expect(trlObstacle(local)).toBeUndefined();
    expect(trlOmissions(local).filter((text) => text.startsWith('The reward'))).toEqual([
      expect.stringContaining('judge is left out'),
    ]);
    expect(trlConfig(local).reward_funcs).toEqual(['mine', 'length']);
    expect(trlConfig(local).custom_rewards).toEqual({ mine: custom_rewards.mine });
    expect(trlConfig({ ...local, judge_url: 'http://localhost:8000/v1' }).reward_funcs).toEqual(reward_funcs);
  }
});

it('writes each row with its prompt and its targets, even where no warm-up can be built', async () => {
  const clusters = [{ answers: ['Flu', 'Grippe'], weight: 3 }];
  const train = datasetOf('rows', [{ problem: 'Fever, "é"', answers: ['Flu', 'Grippe'], clusters }]);
  const config = configOf('starter', {
    method: 'rosa',
    rosa_rewards: 'answers',
    dataset_name: 'rows',
    eval_sample_size: 0,
  });
  const openData = () => ({ hasSplits: () => false, open: () => Promise.resolve(train) });
  const host = { ...nodeHost(), openData, log: () => undefined };
  const files = await bytesOfFiles(
    await trlFiles(host, 'run', { config }, () => openNamedModel('starter', resolveModel)),
  );
  expect(files).not.toHaveProperty(['data/test.parquet']);
  expect(await parquetReadObjects({ file: files['data/train.parquet'].slice().buffer })).toEqual([
    {
      ...{
        problem: 'Fever, "é"',
        answers: ['Flu', 'Grippe'],
        aliases: false,
        source: '',
        turns: [],
        record: JSON.stringify({ problem: 'Fever, "é"', answers: ['Flu', 'Grippe'] }),
        warm_up: '',
        targets: clusters,
      },
      prompt: [
        { role: 'system', content: 'Diagnose the case. Give your top 3, with confidences.' },
        { role: 'user', content: '\n\nPROBLEM: Fever, "é"\n\n' },
      ],
    },
  ]);
});

it("keeps a user's prompt as text in the model card", async () => {
  const system = 'Say ```\n"); import os # \\';
  const trainedWith = { config: configOf('starter', { system_prompt: system }) };
  const files = await bytesOfFiles([modelCard({ trainedWith, format: 'merged', seesImages: false })]);
  const card = new TextDecoder().decode(files['README.md']);
  expect(card).toContain(`\n\`\`\`\`text\n${system}\n\`\`\`\`\n`);
  const [, literal] = /^ {4}\{"role": "system", "content": (.*)\},$/m.exec(card)!;
  expect(JSON.parse(literal)).toBe(system);
});

it('shows raw text, stop strings and the rewards in the card of a run that has them', async () => {
  const trainedWith = { config: configOf('starter-grpo', { system_prompt: 'Go on.', stop: ['\n', '`'] }) };
  const card = modelCard({ trainedWith, format: 'merged', seesImages: false, template: RAW_TEMPLATE });
  const text = new TextDecoder().decode((await bytesOfFiles([card]))['README.md']);
  expect(text).toContain('paid by `accuracy`');
  expect(text).toContain('```text\nGo on.\n\n{prompt}\n```');
  expect(text).toContain('inputs = tokenizer("Go on.\\n\\n" + prompt, return_tensors="pt")');
  expect(text).toContain('stop_strings=["\\n", "`"], tokenizer=tokenizer');
  expect(text).not.toContain('apply_chat_template');
});

it("exports from the command line, and spares the user's own README", async () => {
  await workspace.succeeds([
    'train',
    '--preset',
    'starter',
    ...overrides({ max_steps: 0, eval_sample_size: 0 }),
    '--output',
    'run',
  ]);
  const to = (format: string, output: string): string[] => [
    'export',
    '--run',
    'run',
    '--format',
    format,
    '--output',
    output,
  ];
  expect((await workspace.succeeds(to('trl', 'cluster'))).stderr).toContain('These stay behind');
  for (const path of [
    'train.py',
    'studio/rosa.py',
    'weights/README.md',
    'base/model.safetensors',
    'data/train.parquet',
  ])
    expect(existsSync(workspace.path(`cluster/${path}`)), path).toBe(true);

  workspace.write('mine/README.md', 'Mine');
  await workspace.refuses(to('trl', 'mine'), /already has README\.md/);
  await workspace.succeeds(to('adapter', 'mine'));
  expect(workspace.text('mine/README.md')).toBe('Mine');
  expect(workspace.text('mine/MODEL_CARD.md')).toContain('Give your top 3');
});
