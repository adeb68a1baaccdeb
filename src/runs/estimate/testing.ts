import { readFileSync } from 'node:fs';
import { resolveModel } from '../../cli/models.ts';
import { openModel } from '../../model/pretrained.ts';
import { generatedSplits } from '../../tasks/starters/generated.ts';
import type { Metrics } from '../../tasks/task.ts';
import { parseConfigYaml } from '../config/yaml.ts';
import { configOf, testTrainer } from '../testing.ts';
import { knownModel } from './known-models.ts';
import { modelSwitches } from './switch.ts';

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
  const { events } = await testTrainer({ config, model, data });
  let metrics: Metrics = {};
  for await (const event of events) if (event.type === 'step') metrics = event.metrics;
  return metrics;
}
