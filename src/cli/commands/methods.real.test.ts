import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { packagePath } from '../paths.ts';
import { overrides, Workspace } from '../testing.ts';

const workspace = new Workspace();

const SMALL = {
  sft_steps: 1,
  sft_batch_size: 1,
  max_steps: 2,
  save_steps: 1,
  gradient_accumulation_steps: 1,
  eval_sample_size: 0,
  // With a bonus there would be a gradient whatever the rewards were.
  entropy_coef: 0,
  log_completions: true,
};

const shared = (path: string): string => packagePath(`../shared/data/${path}`);
/** One step of warm-up teaches no free answer, so the grammar offers the wordings of a few questions. */
const SURVEY = readFileSync(shared('protoqa/dev.jsonl'), 'utf8').split('\n').slice(0, 3).join('\n');

it.each([
  [
    'smollm2-rlpr',
    'GSM8K',
    {
      dataset_name: shared('gsm8k/train.parquet'),
      num_generations: 4,
      per_device_train_batch_size: 4,
      max_think_tokens: 24,
      max_answer_tokens: 4,
    },
  ],
  [
    'smollm2-rosa',
    'ProtoQA',
    {
      dataset_name: workspace.write('survey.jsonl', SURVEY),
      per_device_train_batch_size: 16,
      answer_slot: 'labels',
      max_completion_length: 48,
    },
  ],
])('takes steps of %s on %s, and resumes exactly', async (preset, _, values) => {
  const settings = overrides({ ...SMALL, ...values });
  await workspace.succeeds(['train', '--preset', preset, '--output', preset, ...settings]);
  const steps = workspace.jsonl(`${preset}/metrics.jsonl`).filter(({ step }) => step > 0);
  console.log(steps.map(({ reward, grad_norm }) => ({ reward, grad_norm })));
  expect(steps).toHaveLength(2);
  expect(steps.every(({ grad_norm }) => grad_norm > 0)).toBe(true);

  await workspace.expectExactResume(preset, 2);
});
