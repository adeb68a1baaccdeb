/** The files behind a data set's name on the command line: a file, a folder of splits, or a Hub id. */
import { readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import type { ByteSource } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { HubUnreachable, isHubId, type FileCache, type HubAccess } from '../base/hub.ts';
import { MissingSplitError } from '../data/dataset.ts';
import { EVIDENCES_FILE } from '../data/ddxplus.ts';
import { downloadHubFile, hubSplits, listHubDataset, splitNamed } from '../data/hub-dataset.ts';
import type { ImageAccess } from '../data/images.ts';
import { DATA_RULES, type DataKeys, type DataRules } from '../data/keys.ts';
import { DATA_EXTENSION, inOneFormat, partialNotice, splitOfName } from '../data/split-names.ts';
import type { HubDataFile, HubListing } from '../data/types.ts';
import { openFile, statOf } from './folder.ts';
import { imagesBeside } from './images.ts';
import { inputFile } from './input-file.ts';
import { diskCache, hubAccess } from './models.ts';
import { say } from './terminal.ts';

export interface DataFile {
  readonly name: string;
  open(): Promise<ByteSource>;
  /** The release_evidences.json that lies beside it, if any. */
  evidences(): Promise<ByteSource | undefined>;
  readonly openImage?: ImageAccess['open'];
}

export interface DataLocation {
  /** A lone file is every split of itself. */
  readonly hasSplits: boolean;
  /** Throws a MissingSplitError. */
  files(split: string): DataFile[] | Promise<DataFile[]>;
}

function diskFile(path: string): DataFile {
  return {
    name: path,
    open: () => inputFile(path),
    evidences: () => openFile(join(dirname(path), EVIDENCES_FILE)),
    openImage: imagesBeside(path),
  };
}

/** `train.jsonl`, the Hub's `train-00000-of-00002.parquet`, every data file in `train/`, a lone `cases_train.csv`, or an image folder's `metadata.csv`. */
async function pathsOfSplit(folder: string, split: string, rules: DataRules): Promise<string[]> {
  const stemOf = (name: string): string => name.replace(DATA_EXTENSION, '');
  const isNamedForSplit = (name: string): boolean => stemOf(name).replace(/[-_]\d+(-of-\d+(-\w+)?)?$/, '') === split;
  const hasItsWord = (name: string): boolean => splitOfName(name) === split;
  const places = [
    { path: folder, holds: isNamedForSplit },
    { path: join(folder, 'data'), holds: isNamedForSplit },
    { path: join(folder, split), holds: () => true },
    { path: folder, holds: hasItsWord },
    { path: folder, holds: (name: string) => split === 'train' && stemOf(name) === 'metadata' },
  ];
  for (const { path, holds } of places) {
    if (!(await statOf(path))?.isDirectory()) continue;
    const found = inOneFormat(
      (await readdir(path)).filter((name) => !name.startsWith('.') && holds(name)),
      rules,
    );
    // Beside train.jsonl, a train_10.jsonl is a sample of it rather than a shard.
    const whole = holds === isNamedForSplit ? found.find((name) => stemOf(name) === split) : undefined;
    if (whole) return [join(path, whole)];
    if (found.length === 1 || (found.length > 1 && holds !== hasItsWord)) return found.map((name) => join(path, name));
  }
  return [];
}

async function folderLocation(
  name: string,
  config: string | null | undefined,
  rules: DataRules,
): Promise<DataLocation> {
  const subset = join(name, config ?? '');
  const folder = config === 'default' && !(await statOf(subset)) ? name : subset;
  if (!(await statOf(folder))?.isDirectory()) {
    throw new InputError(`${name}: no folder "${config}" in it, which dataset_config names.`);
  }
  return {
    hasSplits: true,
    async files(split) {
      const paths = await pathsOfSplit(folder, split, rules);
      if (paths.length > 0) return paths.map(diskFile);
      const names = await readdir(folder);
      const advice = names.some((each) => /^(dataset_dict|state)\.json$/.test(each))
        ? 'This is the Arrow format of save_to_disk(); write each split again with to_parquet().'
        : `It has ${names.slice(0, 12).join(', ') || 'nothing'}.`;
      throw new MissingSplitError(
        `${folder}: no split "${split}", such as ${split}.jsonl or ${split}.parquet. ${advice}`,
      );
    },
  };
}

/** Asks each time, since a branch moves. The last answer serves when the Hub cannot be reached. */
async function listingOf(
  id: string,
  revision: string,
  access: HubAccess & { cache: FileCache },
  rules: DataRules,
): Promise<HubListing> {
  const key = `dataset-listings/v1/${id}/${encodeURIComponent(revision)}`;
  try {
    const listing = await listHubDataset({ ...access, id, revision }, rules);
    await access.cache.put(key, undefined, Readable.from([Buffer.from(JSON.stringify(listing))]));
    return listing;
  } catch (error) {
    const cached = error instanceof HubUnreachable ? await access.cache.get(key) : undefined;
    if (!cached) throw error;
    const listing = JSON.parse(new TextDecoder().decode(await cached.read(0, cached.size))) as HubListing;
    say(`${id}: ${access.endpoint} cannot be reached, so the cached commit ${listing.commit.slice(0, 7)} is used.`);
    return listing;
  }
}

/** Its files go through the same cache as models. */
async function hubLocation(id: string, keys: Partial<DataKeys>, rules: DataRules): Promise<DataLocation> {
  const access = { ...hubAccess(), cache: diskCache() };
  const listing = await listingOf(id, keys.dataset_revision ?? 'main', access, rules);
  const splits = hubSplits(listing, keys.dataset_config);
  const fileOf = (file: HubDataFile): DataFile => ({
    name: `${id}/${file.path}`,
    open: () => downloadHubFile(listing, file, access),
    evidences: async () => listing.evidences && downloadHubFile(listing, listing.evidences, access),
  });
  return {
    hasSplits: true,
    files(split) {
      const { files, isPartial } = splitNamed(id, splits, split);
      if (isPartial) say(partialNotice(id, split));
      return files.map(fileOf);
    },
  };
}

/** As in `datasets`, a file or folder wins over a Hub id of the same name. */
export async function locate(
  name: string,
  keys: Partial<DataKeys>,
  rules: DataRules = DATA_RULES,
): Promise<DataLocation> {
  const stats = await statOf(name);
  if (stats?.isDirectory()) return folderLocation(name, keys.dataset_config, rules);
  if (stats || name === '-') return { hasSplits: false, files: () => [diskFile(name)] };
  if (isHubId(name) && !DATA_EXTENSION.test(name)) return hubLocation(name, keys, rules);
  throw new InputError(
    `${name}: no such file or folder. A data set is a file, a folder of splits, a Hub id or "starter".`,
  );
}
