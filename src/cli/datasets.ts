/** What `dataset_name` and `eval_dataset_name` mean on the command line, as rows in memory. */
import { InputError } from '../base/errors.ts';
import { isStarterData, type StarterData } from '../base/starters.ts';
import type { TrainConfig } from '../config/schema.ts';
import { BadRows } from '../data/bad-rows.ts';
import { asAliases, datasetOf, MissingSplitError, type Dataset, type Row, type Splits } from '../data/dataset.ts';
import { generatedSplits } from '../data/generated.ts';
import type { DataKeys } from '../data/keys.ts';
import { firstRows, splitsOf } from '../data/splits.ts';
import { locate, type DataFile, type DataLocation } from './data-files.ts';
import { rowsOfFiles, settleBadRows } from './data-rows.ts';

/** Images are read only for a model that sees them, so a text model is not refused for a bad one. */
interface Seeing {
  readonly seesImages?: boolean;
}

type DataConfig = DataKeys &
  Seeing &
  Pick<
    TrainConfig,
    'dataset_name' | 'dataset_train_split' | 'dataset_test_split' | 'eval_dataset_name' | 'eval_sample_size' | 'seed'
  >;

/** The starter's test split has no end of its own. */
const STARTER_TEST_ROWS = 1000;

async function readDataset(
  files: readonly DataFile[],
  keys: Partial<DataKeys> & Seeing,
  { limit = Infinity, keepColumns = false } = {},
): Promise<Dataset> {
  const rows: Row[] = [];
  const bad = new BadRows();
  const images = new Map<string, Uint8Array>();
  const keepImage = keys.seesImages
    ? (id: string, bytes: Uint8Array) => void images.set(id, images.get(id) ?? bytes.slice())
    : undefined;
  for await (const row of limit > 0 ? rowsOfFiles(files, { keys, bad, keepColumns, keepImage }) : []) {
    if (rows.push(row) >= limit) break;
  }
  settleBadRows(bad, rows.length, keys);
  const dataset = datasetOf(
    files.length === 1 ? files[0].name : `${files[0].name} and ${files.length - 1} more`,
    rows,
    images,
  );
  return keys.dataset_answers_are === 'aliases' ? asAliases(dataset) : dataset;
}

export function starterSplit(name: StarterData, split: string, limit = Infinity): Dataset {
  if (split === 'train') return firstRows(generatedSplits(name, 0).train, limit);
  if (split === 'test') return generatedSplits(name, Number.isFinite(limit) ? limit : STARTER_TEST_ROWS).heldOut;
  throw new MissingSplitError(`${name}: no split "${split}". It has train, test.`);
}

/** The first `limit` rows of one split, with their other columns. A lone file is every split of itself. */
export async function loadSplit(
  keys: Partial<DataKeys> & Seeing & { readonly dataset_name: string },
  split: string,
  limit?: number,
): Promise<Dataset> {
  if (isStarterData(keys.dataset_name)) return starterSplit(keys.dataset_name, split, limit);
  const location = await locate(keys.dataset_name, keys);
  return readDataset(await location.files(split), keys, { limit, keepColumns: true });
}

async function locateKey(
  key: 'dataset_name' | 'eval_dataset_name',
  name: string,
  keys: DataKeys,
): Promise<DataLocation> {
  return locate(name, keys).catch((error: unknown) => {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(
      `${key}: ${error.message}\nGive its path with --set ${key}=PATH. For generated cases instead, add --set ${key}=starter.`,
    );
  });
}

async function separateHeldOut(name: string, config: DataConfig): Promise<Dataset> {
  if (isStarterData(name)) return starterSplit(name, 'test', config.eval_sample_size);
  // A config and a revision belong to one data set.
  const keys = name === config.dataset_name ? config : { ...config, dataset_config: null, dataset_revision: 'main' };
  const location = await locateKey('eval_dataset_name', name, keys);
  return readDataset(await location.files(config.dataset_test_split), config, { limit: config.eval_sample_size });
}

/** Undefined when rows are to be held out of the training split instead. */
async function ownHeldOut(location: DataLocation, config: DataConfig): Promise<Dataset | undefined> {
  const { dataset_test_split: split, eval_sample_size: limit } = config;
  if (!location.hasSplits || split === config.dataset_train_split) return undefined;
  const files = await location.files(split).catch((error: unknown) => {
    // Only the default may be absent: another name was chosen by the user.
    if (error instanceof MissingSplitError && split === 'test') return undefined;
    throw error;
  });
  return files && readDataset(files, config, { limit });
}

export async function loadSplits(config: DataConfig): Promise<Splits> {
  const { dataset_name: name, eval_dataset_name: heldOutName } = config;
  const heldOut = heldOutName ? await separateHeldOut(heldOutName, config) : undefined;
  if (isStarterData(name)) {
    const generated = generatedSplits(name, config.eval_sample_size);
    return splitsOf(config, generated.train, heldOut ?? generated.heldOut);
  }
  const location = await locateKey('dataset_name', name, config);
  const train = await readDataset(await location.files(config.dataset_train_split), config);
  return splitsOf(config, train, heldOut ?? (await ownHeldOut(location, config)));
}
