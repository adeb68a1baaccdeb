import { expect, it } from 'vitest';
import { packagePath } from '../../src/cli/package-folder.ts';
import { overrides, runNode, Workspace } from '../../src/cli/testing.ts';

const workspace = new Workspace();
const FIRST_STEPS = overrides({
  dataset_name: packagePath('../shared/data/ddxplus/train.parquet'),
  sft_steps: 3,
  sft_batch_size: 2,
  max_steps: 3,
  num_generations: 4,
  per_device_train_batch_size: 4,
  gradient_accumulation_steps: 2,
  eval_sample_size: 0,
});

it("takes the engine's path through the first steps of the smollm2 preset", async () => {
  const flags = (output: string): string[] => [
    '--preset',
    'smollm2',
    ...FIRST_STEPS,
    '--output',
    workspace.path(output),
  ];
  await workspace.succeeds(['train', ...flags('engine')]);
  const { code, stderr } = await runNode(['--import', 'tsx', 'scripts/torch/train.ts', ...flags('torch')]);
  expect(code, stderr).toBe(0);

  const compared = {
    'warm-up.jsonl': ['loss', 'grad_norm'],
    'metrics.jsonl': ['reward', 'entropy', 'grammar_loss', 'grad_norm'],
  };
  for (const [log, keys] of Object.entries(compared)) {
    const [engine, torch] = ['engine', 'torch'].map((run) =>
      workspace.jsonl(`${run}/${log}`).filter(({ step }) => step > 0),
    );
    expect([engine.length, torch.length]).toEqual([3, 3]);
    for (const key of keys) {
      const error = Math.max(...engine.map((line, step) => Math.abs(torch[step][key] / line[key] - 1)));
      console.log(
        log,
        key,
        engine.map((line) => line[key]),
        error,
      );
      expect(error, `${log}: ${key}`).toBeLessThan(2e-3);
    }
  }
});
