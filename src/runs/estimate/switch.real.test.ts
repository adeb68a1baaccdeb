import { expect, it } from 'vitest';
import { SMOLLM2_135M } from '../../base/model-names.ts';
import { readConfigFile } from '../../cli/config-options.ts';
import { packagePath } from '../../cli/paths.ts';
import { overrides, Workspace } from '../../cli/testing.ts';
import { resolveConfig } from '../config/resolve.ts';
import { knownModel } from './known-models.ts';
import { modelSwitches } from './switch.ts';

const workspace = new Workspace();

/** Two prompts of four rollouts, after two warm-up steps of one row, with nothing held out. */
const SHRUNK = {
  dataset_name: packagePath('../shared/data/ddxplus/train.parquet'),
  sft_steps: 2,
  sft_batch_size: 1,
  num_generations: 4,
  per_device_train_batch_size: 4,
  gradient_accumulation_steps: 2,
  max_steps: 1,
  eval_sample_size: 0,
};

it.each(['rlcr_multi', 'rlvr_multi'])('%s, switched, has a first gradient on DDXPlus', async (name) => {
  const file = packagePath(`../shared/configs/${name}.yaml`);
  const { config } = resolveConfig([await readConfigFile(file)]);
  const [{ changes }] = modelSwitches(config, knownModel(config.model_name_or_path)!.architecture);
  expect(changes.model_name_or_path).toBe(SMOLLM2_135M);

  await workspace.succeeds(['train', '--config', file, '--output', name, ...overrides({ ...changes, ...SHRUNK })]);
  const first = workspace.jsonl(`${name}/metrics.jsonl`).find(({ step }) => step === 1)!;
  console.log(name, first);
  // The entropy bonus gives a gradient even where no group's rewards differ.
  expect(first.frac_reward_zero_std).toBeLessThan(1);
  expect(first.grad_norm).toBeGreaterThan(0);
  expect(first.learning_rate).toBeGreaterThan(0);
});
