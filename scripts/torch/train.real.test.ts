import { it } from 'vitest';
import { packagePath } from '../../src/cli/paths.ts';
import { RunWorkspace } from '../../src/runs/testing.ts';
import { expectEnginesPath } from './testing.ts';

const workspace = new RunWorkspace();
const config = {
  dataset_name: packagePath('../shared/data/ddxplus/train.parquet'),
  sft_steps: 3,
  sft_batch_size: 2,
  max_steps: 3,
  num_generations: 4,
  per_device_train_batch_size: 4,
  gradient_accumulation_steps: 2,
  eval_sample_size: 0,
};

it("takes the engine's path through the first steps of the smollm2 preset, with no GPU", () =>
  expectEnginesPath(workspace, { preset: 'smollm2', config }));
