/** A run's rows, wherever they come from: a starter's generator, a program's own list, or the host. */
import { InputError } from '../base/errors.ts';
import { isStarterData } from '../base/starters.ts';
import { DATA_RULES, type DataRules } from '../data/keys.ts';
import { datasetOfRecords } from '../data/records.ts';
import { resolveSplits, type DataConfig, type DataHost, type ResolvedSplits } from '../data/resolve.ts';
import { generatedSplits } from '../tasks/starters/generated.ts';
import type { Host } from './host.ts';

/** What `dataset_name` and `eval_dataset_name` say of rows that a program passed. */
export const PASSED_ROWS = {
  dataset: 'dataset passed to train()',
  evalDataset: 'evalDataset passed to train()',
} as const;

export type PassedRows = Readonly<Partial<Record<keyof typeof PASSED_ROWS, readonly object[]>>>;

export function openSplits(
  host: Pick<Host, 'openData' | 'log'>,
  config: DataConfig,
  rules: DataRules = DATA_RULES,
  passed: PassedRows = {},
): Promise<ResolvedSplits> {
  const own = host.openData(config, rules);
  const optionOf = (name: string): keyof PassedRows | undefined =>
    (['dataset', 'evalDataset'] as const).find((option) => PASSED_ROWS[option] === name);
  const data: DataHost = {
    hasSplits: (request) => !isStarterData(request.name) && !optionOf(request.name) && own.hasSplits(request),
    async open(request) {
      const { name, part, keys } = request;
      if (isStarterData(name)) return generatedSplits(name, config.eval_sample_size)[part];
      const option = optionOf(name);
      if (!option) return own.open(request);
      const records = passed[option];
      if (records) return datasetOfRecords(option, records, keys, { onNotice: host.log });
      throw new InputError(
        `${request.key}: this run's rows came from the program that began it. They were not stored, so only a train() that is given them again can use them.`,
      );
    },
  };
  return resolveSplits(config, data, rules);
}
