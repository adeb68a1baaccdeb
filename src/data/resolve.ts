/** Which rows a config trains on and which it holds out. A host supplies only the means to open a split. */
import { isStarterData } from '../base/starters.ts';
import { asAliases, MissingSplitError, withFields, type Dataset, type Splits } from './dataset.ts';
import type { DataKeys, DataRules } from './keys.ts';
import { firstRows, holdOut } from './splits.ts';

export interface DataConfig extends DataKeys {
  readonly dataset_name: string;
  readonly dataset_train_split: string;
  readonly dataset_test_split: string;
  readonly eval_dataset_name: string | null;
  readonly eval_sample_size: number;
  readonly seed: number;
}

export interface SplitRequest {
  /** The config key that gave the name. */
  readonly key: 'dataset_name' | 'eval_dataset_name';
  readonly name: string;
  readonly split: string;
  readonly keys: DataKeys;
  /** What the rows are for. */
  readonly part: keyof Splits;
  /** No later row is used. */
  readonly limit?: number;
  /** Set when rows are to be held out of the training split if the data has no such split. */
  readonly mayBeAbsent?: boolean;
}

export interface DataHost {
  /** False for a lone file, which is every split of itself. */
  hasSplits(request: SplitRequest): boolean | Promise<boolean>;
  /** Throws a MissingSplitError. */
  open(request: SplitRequest): Promise<Dataset>;
}

export interface ResolvedSplits extends Splits {
  readonly rules: DataRules;
}

export function trainRequest(config: DataConfig): SplitRequest {
  const { dataset_name: name, dataset_train_split: split } = config;
  return { key: 'dataset_name', name, split, part: 'train', keys: config };
}

/** The keys for the held-out data. A config and a revision belong to `dataset_name`, and no other data set has them. */
export function heldOutKeys<Config extends DataConfig>(config: Config): Config {
  const isOther = (config.eval_dataset_name ?? config.dataset_name) !== config.dataset_name;
  return isOther ? { ...config, dataset_config: null, dataset_revision: 'main' } : config;
}

/** Undefined when the held-out rows can come only from the training split. `hasSplits` is about `dataset_name`. */
export function testRequest(config: DataConfig, hasSplits: boolean): SplitRequest | undefined {
  const { dataset_name: name, eval_dataset_name: other, dataset_test_split: split, eval_sample_size: limit } = config;
  const request = { split, part: 'heldOut', limit, keys: heldOutKeys(config) } as const;
  if (other) return { ...request, key: 'eval_dataset_name', name: other };
  if (!isStarterData(name) && (!hasSplits || split === config.dataset_train_split)) return undefined;
  // Only the default may be absent: another name was chosen by the user.
  return { ...request, key: 'dataset_name', name, mayBeAbsent: split === 'test' };
}

/** The same rows, as the rules that a run began under made prompts of them. */
export function underRules(dataset: Dataset, rules: DataRules): Dataset {
  return rules < 3 ? withFields(dataset, { isFlattened: true }) : dataset;
}

export async function resolveSplits(config: DataConfig, host: DataHost, rules: DataRules): Promise<ResolvedSplits> {
  const open = async (request: SplitRequest): Promise<Dataset> => {
    const dataset = underRules(firstRows(await host.open(request), request.limit ?? Infinity), rules);
    return config.dataset_answers_are === 'aliases' && !isStarterData(request.name) ? asAliases(dataset) : dataset;
  };
  const training = trainRequest(config);
  const train = await open(training);
  const test = testRequest(config, await host.hasSplits(training));
  try {
    if (test) return { train, heldOut: await open(test), rules };
  } catch (error) {
    if (!(test?.mayBeAbsent && error instanceof MissingSplitError)) throw error;
  }
  return { ...(await holdOut(train, config.eval_sample_size, config.seed, rules)), rules };
}
