import { expect, it } from 'vitest';
import { packagePath } from '../paths.ts';
import { overrides, Workspace } from '../testing.ts';

const workspace = new Workspace();
const SMALL = {
  max_steps: 4,
  save_steps: 2,
  per_device_train_batch_size: 32,
  eval_sample_size: 4,
  log_completions: true,
};

it.each([
  [
    'starter-rlpr',
    { filter_ema_start_step: 1, filter_start_step: 2, std_filter_beta: 1 },
    { eval_accuracy: expect.any(Number) },
  ],
  ['starter-rosa', { rosa_sampled_rewards: 2 }, { eval_rosa_mass: [0, 1, 2].map(() => expect.any(Number)) }],
])('trains %s, and resumes it exactly', async (preset, values, last) => {
  await workspace.succeeds(['train', '--preset', preset, '--output', preset, ...overrides({ ...SMALL, ...values })]);
  const steps = workspace.jsonl(`${preset}/metrics.jsonl`).slice(1);
  expect(steps.map(({ grad_norm }) => grad_norm > 0)).toEqual([true, true, true, true]);
  expect(steps[3]).toMatchObject(last);

  await workspace.expectExactResume(preset, 4);
});

it('trains under an ensemble of judges that are models', async () => {
  const judged = {
    ...SMALL,
    max_steps: 1,
    per_device_train_batch_size: 8,
    eval_sample_size: 0,
    rosa_rewards: 'judges',
  };
  const values = { ...judged, rosa_judges: ['starter:sums', 'starter'] };
  await workspace.succeeds(['train', '--preset', 'rosa-judges', '--output', 'judged', ...overrides(values)]);
  const [step] = workspace.jsonl('judged/metrics.jsonl').slice(-1);
  expect(step['rewards/judge_1/mean']).toBeGreaterThan(0);
  expect(step['rewards/judge_1/mean']).not.toBe(step['rewards/judge_2/mean']);
});

it('finds that the probability reward ranks answers in words, which the rule cannot', async () => {
  const responses = packagePath('public/examples/labelled-sums.jsonl');
  const { stdout } = await workspace.succeeds([
    'reward-quality',
    '--responses',
    responses,
    '--model',
    'starter:sums',
    '--json',
  ]);
  const aucs = Object.fromEntries(JSON.parse(stdout).rewards.map(({ name, auc }) => [name, auc]));
  expect(aucs.probability).toBeGreaterThan(0.95);
  expect(aucs.rule).toBeLessThan(0.8);
});
