/** What `dataset_name` and `eval_dataset_name` mean on the command line, as rows in memory. */
import { InputError } from '../base/errors.ts';
import { isStarterData, type StarterData } from '../base/starters.ts';
import { asAliases, datasetOf, MissingSplitError, type Dataset, type Row } from '../data/dataset.ts';
import { DATA_RULES, type DataKeys, type DataRules } from '../data/keys.ts';
import { BadRows } from '../data/read.ts';
import type { DataConfig, DataHost, SplitRequest } from '../data/resolve.ts';
import { firstRows } from '../data/splits.ts';
import { generatedSplits } from '../tasks/starters/generated.ts';
import { locate, type DataFile, type DataLocation } from './data-files.ts';
import { rowsOfFiles, settleBadRows } from './data-rows.ts';

/** The starter's test split has no end of its own. */
const STARTER_TEST_ROWS = 1000;

async function readDataset(
  files: readonly DataFile[],
  keys: Partial<DataKeys>,
  { limit = Infinity, rules }: { limit?: number; rules: DataRules },
): Promise<Dataset> {
  const rows: Row[] = [];
  const bad = new BadRows();
  const images = new Map<string, Uint8Array>();
  const keepImage = keys.seesImages
    ? (id: string, bytes: Uint8Array) => void images.set(id, images.get(id) ?? bytes.slice())
    : undefined;
  for await (const row of limit > 0 ? rowsOfFiles(files, { keys, bad, keepImage, rules }) : []) {
    if (rows.push(row) >= limit) break;
  }
  settleBadRows(bad, rows.length, keys);
  return datasetOf(files.length === 1 ? files[0].name : `${files[0].name} and ${files.length - 1} more`, rows, images);
}

export function starterSplit(name: StarterData, split: string, limit = Infinity): Dataset {
  if (split === 'train') return firstRows(generatedSplits(name, 0).train, limit);
  if (split === 'test') return generatedSplits(name, Number.isFinite(limit) ? limit : STARTER_TEST_ROWS).heldOut;
  throw new MissingSplitError(`${name}: no split "${split}". It has train, test.`);
}

/** The first `limit` rows of one split, with their other columns. A lone file is every split of itself. */
export async function openSplit(
  name: string,
  split: string,
  keys: Partial<DataKeys> = {},
  limit?: number,
): Promise<Dataset> {
  if (isStarterData(name)) return starterSplit(name, split, limit);
  const location = await locate(name, keys);
  const dataset = await readDataset(await location.files(split), keys, { limit, rules: DATA_RULES });
  return keys.dataset_answers_are === 'aliases' ? asAliases(dataset) : dataset;
}

async function locateKey({ key, name, keys }: SplitRequest, rules: DataRules): Promise<DataLocation> {
  return locate(name, keys, rules).catch((error: unknown) => {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(
      `${key}: ${error.message}\nGive its path with --set ${key}=PATH. For generated cases instead, add --set ${key}=starter.`,
    );
  });
}

export function openData(config: DataConfig, rules: DataRules): DataHost {
  // Once for each name, so that the splits of a Hub data set come from one commit.
  const locations = new Map<string, DataLocation>();
  const locationOf = async (request: SplitRequest): Promise<DataLocation> => {
    const location = locations.get(request.name) ?? (await locateKey(request, rules));
    locations.set(request.name, location);
    return location;
  };
  return {
    hasSplits: async (request) => (await locationOf(request)).hasSplits,
    open: async (request) =>
      readDataset(await (await locationOf(request)).files(request.split), config, { limit: request.limit, rules }),
  };
}
