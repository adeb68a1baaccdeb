import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { rewardStarter } from '../src/cli/rewards.ts';
import { parseConfigYaml } from '../src/runs/config/yaml.ts';
import type { RewardInput } from '../src/rewards/sandbox/contract.ts';
import { RunWorkspace } from '../src/runs/testing.ts';

const workspace = new RunWorkspace();
const read = (path: string): string => readFileSync(path, 'utf8');

it('shows the Countdown example in the manual as it is', () => {
  for (const name of ['config.yaml', 'countdown.js'])
    expect(read('docs/grpo.md'), name).toContain(read(`examples/countdown/${name}`));
});

const PERSON = { person: { name: 'Mia', age: 31, city: 'Oslo' } };

it.each([
  [
    'countdown/countdown.js',
    { nums: [10, 2, 3], target: 24 },
    { '(10 - 2) * 3 = 24': 1, '10 + 2 + 3': 0.2, '12 + 12': 0.05, '(10 - 2 * 3': 0.05, '24': 0 },
  ],
  [
    'extraction/fields.js',
    PERSON,
    { '{"name": "Mia", "age": 31,\n"city": "Oslo"}': 1, '{"name":"Mia","age":310': 1 / 3, 'Mia, 31': 0 },
  ],
])('%s pays a right reply most', async (path, row, values) => {
  const reward = await rewardStarter({ allowRewards: true })('example', read(`examples/${path}`));
  for (const [completion, value] of Object.entries(values))
    expect((await reward({ completion, row } as RewardInput)).value, completion).toBeCloseTo(value);
});

const SOLUTIONS = [1, 2, 3].map((n) => ({ question: `What is ${n} + 1?`, answer: `Add one.\n#### ${n + 1}` }));

it.each([
  ['countdown', ['countdown'], {}],
  ['extraction', ['json_schema', 'fields'], {}],
  ['gsm8k', ['accuracy'], { dataset_name: workspace.writeJsonl('sums.jsonl', SOLUTIONS), dataset_config: null }],
])('%s takes a step, with a starter for its model', async (name, rewards, values) => {
  const path = `examples/${name}/config.yaml`;
  const small = { per_device_train_batch_size: 8, max_completion_length: 4, max_steps: 1, eval_sample_size: 0 };
  const config = { model_name_or_path: 'starter:animals', log_completions: true, ...small, ...values };
  await workspace.train(name, { layers: [parseConfigYaml(read(path), path)], config });
  expect(workspace.rollouts(name).map((rollout) => Object.keys(rollout.rewards))).toEqual(Array(8).fill(rewards));
});
