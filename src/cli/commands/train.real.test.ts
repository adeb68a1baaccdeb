import { expect, it } from 'vitest';
import { packagePath } from '../package-folder.ts';
import { overrides, Workspace } from '../testing.ts';

const workspace = new Workspace();

const SMALL = {
  dataset_name: packagePath('../shared/data/ddxplus/train.parquet'),
  sft_steps: 1,
  sft_batch_size: 1,
  closing_steps: 1,
  max_steps: 3,
  num_generations: 4,
  per_device_train_batch_size: 4,
  gradient_accumulation_steps: 1,
  eval_sample_size: 1,
  log_completions: true,
  save_steps: 2,
};

it('takes RLCR steps with SmolLM2 on DDXPlus, and both exports give its log-probabilities in PyTorch', async () => {
  await workspace.succeeds(['train', '--preset', 'smollm2', '--output', 'run', ...overrides(SMALL)]);
  const steps = workspace.jsonl('run/metrics.jsonl').slice(1);
  expect(steps.map(({ step }) => step)).toEqual([1, 2, 3]);
  for (const { grad_norm, reward_std } of steps) {
    // With the entropy bonus alone there would still be a gradient.
    expect(reward_std).toBeGreaterThan(0);
    expect(grad_norm).toBeGreaterThan(0);
  }

  await workspace.expectPyTorchReplays('run', 3);
});
