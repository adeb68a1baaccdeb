/** What a data set's name means in a browser: generated cases, a file that was added, or a Hub id. */
import { InputError } from '../../base/errors.ts';
import { isStarterData } from '../../base/starters.ts';
import { asAliases, MissingSplitError, type Dataset } from '../../data/dataset.ts';
import type { DataRules } from '../../data/keys.ts';
import type { DataConfig, DataHost } from '../../data/resolve.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import type { Database } from '../../storage/database.ts';
import { listDatasets, openDataset, updateDataset, type StoredDataset } from '../../storage/datasets.ts';
import { generatedSplits } from '../../tasks/starters/generated.ts';
import type { LazyDatabase } from '../database.ts';
import { findSplit, findStored, isHubDataset, mappingConflict, splitsStored, unansweredFault } from './names.ts';
import type { DataAccess, SplitKeys } from './protocol.ts';

/** Rows that were stored for rewards that need no reference answers do not serve those that do. */
function checked(stored: StoredDataset, keys: SplitKeys): StoredDataset {
  if (keys.needsAnswers === false || !stored.unanswered) return stored;
  // Only a run passes its whole config.
  throw new InputError(unansweredFault(stored, keys.method === undefined ? undefined : (keys as TrainConfig)));
}

/** A Hub split is imported once. After that the Hub is not asked again. */
async function requireStored(name: string, split: string, access: DataAccess, keys: SplitKeys): Promise<StoredDataset> {
  const datasets = await listDatasets(await access.database());
  const stored = findStored(datasets, name, split, keys);
  if (stored) return checked(stored, keys);
  const known = splitsStored(datasets, name, keys).at(0)?.hub?.splits;
  if (known && !known.includes(split))
    throw new MissingSplitError(`${name} has no split "${split}". It has ${known.join(', ')}.`);
  if (!isHubDataset(name)) {
    throw new InputError(
      `This browser has no data set called "${name}". Drop its file on the page, or use generated cases.`,
    );
  }
  const { importNamedSplit } = await import('./hub-splits.ts');
  try {
    return await importNamedSplit(name, split, keys, access);
  } catch (error) {
    if (!(error instanceof InputError) || error instanceof MissingSplitError) throw error;
    throw new InputError(`${error.message}\nYou can also add the data as a file, or use generated cases.`);
  }
}

/** Its lists mean what the user said of them, unless `keys` makes them aliases. */
function openAsSaid(database: Database, stored: StoredDataset, keys: SplitKeys): Dataset {
  const meaning = keys.dataset_answers_are === 'aliases' ? 'aliases' : stored.meaning?.dataset_answers_are;
  const dataset = openDataset(database, checked(stored, keys));
  return meaning === 'aliases' ? asAliases(dataset) : dataset;
}

/** One whole split, if it can be had without the Hub. */
export async function openStoredSplit(
  name: string,
  split: string,
  database: LazyDatabase,
  keys: SplitKeys = {},
): Promise<Dataset | undefined> {
  if (isStarterData(name)) return generatedSplits(name, Infinity)[split === 'train' ? 'train' : 'heldOut'];
  const stored = findSplit(await listDatasets(await database()), name, split, keys);
  return stored && openAsSaid(await database(), stored, keys);
}

export async function openSplit(
  name: string,
  split: string,
  access: DataAccess,
  keys: SplitKeys = {},
): Promise<Dataset> {
  const stored = await openStoredSplit(name, split, access.database, keys);
  return stored ?? openAsSaid(await access.database(), await requireStored(name, split, access, keys), keys);
}

/** Only the config decides, and not how files are paired today, so a resumed run gets the rows that it began with. */
export function openData(config: DataConfig, access: DataAccess, rules: DataRules): DataHost {
  let train: StoredDataset | undefined;
  return {
    hasSplits: ({ name }) => isHubDataset(name),
    async open({ name, split, keys, limit }) {
      // Under the first rules, the app looked `eval_dataset_name` up by the config and revision of `dataset_name`.
      const stored = await requireStored(name, split, access, rules === 1 ? config : keys);
      if (limit === undefined) {
        const conflict = mappingConflict((train = stored), config);
        if (conflict) throw new InputError(conflict);
      } else if (train?.name === name && train.id !== stored.id && train.testId === undefined) {
        await updateDataset(await access.database(), train.id, { testId: stored.id });
      }
      return openDataset(await access.database(), stored);
    },
  };
}
