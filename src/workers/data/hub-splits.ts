/** A Hub data set's splits, to be stored. */
import { InputError } from '../../base/errors.ts';
import { PUBLIC_HUB } from '../../base/hub.ts';
import { downloadHubFile, hubSplits, listHubDataset, splitNamed } from '../../data/hub-dataset.ts';
import { mappingOf } from '../../data/keys.ts';
import type { HubDataFile, HubListing } from '../../data/types.ts';
import type { FileCache } from '../../model/hub.ts';
import { withIncoming } from '../../storage/files.ts';
import type { DataAccess, HubRequest, SplitKeys, StoredDataset } from './protocol.ts';
import { inspectSplit, storeSplit, type SplitFile, type SplitSource } from './store-split.ts';

type HubAccess = Omit<DataAccess, 'database'>;

function clientOf({ hub, signal, onActivity }: HubAccess): Parameters<typeof downloadHubFile>[2] {
  const onWait = (seconds: number): void =>
    onActivity?.({ label: `the Hub is busy: trying again in ${Math.ceil(seconds)} s` });
  return { endpoint: hub.endpoint || PUBLIC_HUB, token: hub.token, signal, onWait };
}

export function listingOf(id: string, revision: string, access: HubAccess): Promise<HubListing> {
  access.onActivity?.({ label: `looking up ${id}` });
  return listHubDataset({ id, revision, ...clientOf(access) });
}

export function hubSplit(
  { listing, revision, config }: Pick<HubRequest, 'listing' | 'revision'> & { readonly config?: string },
  split: string,
  cache: FileCache,
  access: HubAccess,
): SplitSource {
  const splits = hubSplits(listing, config);
  const names = splits.map(({ name }) => name);
  const { files, isPartial } = splitNamed(listing.id, splits, split);
  const configName = listing.configs.find((each) => each.splits === splits)?.name ?? config ?? 'default';

  const fileOf = (file: HubDataFile): SplitFile => {
    const label = `downloading ${file.path}`;
    let download: ReturnType<SplitFile['open']> | undefined;
    const open: SplitFile['open'] = () =>
      (download ??= downloadHubFile(listing, file, {
        ...clientOf(access),
        cache,
        onProgress: ({ loaded }) => access.onActivity?.({ label, fraction: Math.min(1, loaded / file.size) }),
      }));
    return { size: file.size, open };
  };
  const isDefaultConfig = configName === listing.defaultConfig;
  return {
    name: listing.id,
    hub: { revision, config: configName, isDefaultConfig, split, splits: names, ...(isPartial && { isPartial }) },
    files: files.map(fileOf),
    evidences: listing.evidences && fileOf(listing.evidences),
  };
}

/** For a run or an evaluation, which can ask the user nothing. */
export async function importNamedSplit(
  id: string,
  split: string,
  keys: SplitKeys,
  access: DataAccess,
): Promise<StoredDataset> {
  const revision = keys.dataset_revision ?? 'main';
  const listing = await listingOf(id, revision, access);
  const database = await access.database();
  return withIncoming(database, async (cache) => {
    const request = { listing, revision, config: keys.dataset_config ?? undefined };
    const { needsAnswers, prefersPrompt } = keys;
    const table = { ...hubSplit(request, split, cache, access), needsAnswers, prefersPrompt };
    const mapping = mappingOf(keys);
    const inspection = await inspectSplit(table, mapping, access);
    const [question] = inspection.questions;
    if (question) throw new InputError(`${question.text} To choose its columns, add it from the Hub in the Library.`);
    return storeSplit(database, table, { inspection, mapping }, access);
  });
}
