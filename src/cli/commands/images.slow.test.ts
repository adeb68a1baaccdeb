/** Images with the other methods, and in the other commands. */
import { expect, it } from 'vitest';
import { scanCase, scanImage } from '../../tasks/starters/scans.ts';
import { SCANS_PROMPT } from '../../methods/evo-pi/presets.ts';
import { overrides, Workspace } from '../testing.ts';

const workspace = new Workspace();
const SCANS = {
  model_name_or_path: 'starter:scans',
  dataset_name: 'starter:scans',
  system_prompt: SCANS_PROMPT,
  max_steps: 2,
  save_steps: 1,
  sft_steps: 1,
  per_device_train_batch_size: 32,
  eval_sample_size: 48,
  num_generations_eval: 2,
  eval_shuffled_images: true,
  log_completions: true,
};

it('RLPR reads the reference with the image in view', async () => {
  await workspace.succeeds([
    'train',
    '--preset',
    'starter-rlpr',
    '--output',
    'rlpr',
    ...overrides({ ...SCANS, sft_steps: 0 }),
  ]);
  const [start] = workspace.jsonl('rlpr/metrics.jsonl');
  expect(start.eval_rlpr_raw).toBeGreaterThan(start['eval_shuffled_images/rlpr_raw'] + 0.08);
  await workspace.expectExactResume('rlpr', 2);
});

it.each(['starter-single', 'rosa-judges'])('%s trains on images', async (preset) => {
  const values = {
    ...SCANS,
    constrained_decoding: true,
    answer_slot: 'labels',
    max_completion_length: 96,
    max_think_tokens: 4,
    eval_sample_size: 4,
  };
  await workspace.succeeds(['train', '--preset', preset, '--output', preset, ...overrides(values)]);
  expect(workspace.jsonl(`${preset}/metrics.jsonl`).at(-1).grad_norm).toBeGreaterThan(0);
  expect(workspace.jsonl(`${preset}/samples.jsonl`)[0].cases[0].images).toHaveLength(1);
});

it('generates and evaluates with images', async () => {
  const { row, spot } = scanCase('held-out', 0);
  const image = workspace.write('scan.png', await scanImage(row.images[0]));
  const asked = ['generate', '--model', 'starter:scans', '--prompt', row.problem, '--image', image, '--samples', '16'];
  const { stdout } = await workspace.succeeds(asked);
  expect(stdout).toContain(spot.shade ? 'bright' : 'dark');
  expect(stdout).not.toContain(spot.shade ? 'dark' : 'bright');
  await workspace.refuses(asked.with(2, 'starter'), /reads text only/);

  await workspace.succeeds([
    'train',
    '--preset',
    'starter-evo-pi',
    '--output',
    'start',
    ...overrides({ max_steps: 0, eval_sample_size: 0 }),
  ]);
  const entry = { name: 'm', model: 'start/final', check_fn: 'confidence_verifier', temperature: 1, n: 2 };
  workspace.write('eval.json', JSON.stringify([{ dataset_name: 'starter:scans', sample_size: 120 }, entry]));
  await workspace.succeeds(['eval', '--config', 'eval.json', '--output', 'scores']);
  const rows = workspace.jsonl('scores/rows.jsonl');
  const right = rows.flatMap((each) => each['m-candidates'].map((candidates) => candidates[0]?.correct === true));
  // A quarter is chance.
  expect(right.filter(Boolean).length / right.length).toBeGreaterThan(0.34);
});
