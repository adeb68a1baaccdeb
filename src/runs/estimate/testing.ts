import { readFileSync } from 'node:fs';
import { resolveModel } from '../../cli/models.ts';
import { resolveConfig } from '../config/resolve.ts';
import type { TrainConfig } from '../../config/keys.ts';
import { parseConfigYaml } from '../config/yaml.ts';
import { generatedSplits } from '../../tasks/starters/generated.ts';
import { testGpu } from '../../gpu/testing.ts';
import { createMethod } from '../../methods/registry.ts';
import { openModel } from '../../model/pretrained.ts';
import type { Metrics } from '../../rl/method.ts';
import { Training } from '../../rl/training.ts';
import { knownModel } from './known-models.ts';
import { modelSwitches } from './switch.ts';

export function configOf(...layers: object[]): TrainConfig {
  return resolveConfig(layers.map((values) => ({ source: 'test', values }))).config;
}

export function valuesIn(path: string): object {
  return parseConfigYaml(readFileSync(path, 'utf8'), path).values as object;
}

/** Switches a config to the starter on generated cases, and gives the metrics of one step of 32 rollouts. */
export async function firstStarterStep(values: object): Promise<Metrics> {
  const model = await openModel(resolveModel('starter'));
  const large = configOf(values, { dataset_name: 'starter' });
  const offer = modelSwitches(large, knownModel(large.model_name_or_path)!.architecture, model.architecture).at(-1)!;
  const config = configOf(offer.config, { max_steps: 1, per_device_train_batch_size: 32, eval_sample_size: 0 });
  const data = generatedSplits('starter', 0);
  const method = await createMethod(config, { data, tokenizer: model.tokenizer });
  const training = await Training.create({ gpu: await testGpu(), config, model, data, method });
  let metrics: Metrics = {};
  for await (const event of training.run()) if (event.type === 'step') metrics = event.metrics;
  return metrics;
}
