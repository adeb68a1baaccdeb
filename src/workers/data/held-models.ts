/** The models in this browser that belong to no run: added folders and adapters, and downloads from the Hub. */
import { isStarterModel } from '../../base/starters.ts';
import { sum } from '../../base/statistics.ts';
import { ADAPTER_CONFIG_FILE, declaredBase } from '../../model/adapter.ts';
import { isHubId } from '../../model/hub.ts';
import type { Database, Entry } from '../../storage/database.ts';
import { listEntries } from '../../storage/entries.ts';
import { openFolder } from '../../storage/files.ts';
import type { HeldModel } from './protocol.ts';

/** As `hubFiles` keys its cache. */
const HUB_FILE = /^models\/v\d\/([^/]+\/[^/]+)\//;

/** A checkpoint's name has the form of a Hub id. */
function isFetched(model: string): boolean {
  return isHubId(model) && !/\/(final|checkpoint-\d+)$/.test(model);
}

async function addedModel(database: Database, { id, name, length }: Entry): Promise<HeldModel[]> {
  const folder = await openFolder(database, name);
  if (!folder) return [];
  const kind = folder.blobs.has(ADAPTER_CONFIG_FILE) ? 'adapter' : 'model';
  // A damaged adapter must still be listed, so that it can be deleted.
  const base = await declaredBase(folder).catch(() => undefined);
  const isStored = async (model: string): Promise<boolean> =>
    (await listEntries(database, 'folder')).some((entry) => entry.name === model);
  const lacksBase = base && !isStarterModel(base.name) && !isFetched(base.name) && !(await isStored(base.name));
  return [
    {
      name,
      kind,
      lacksBase,
      bytes: length,
      files: folder.blobs.size,
      hasWeights: true,
      base: base?.name,
      entries: [id],
    },
  ];
}

function hubModel(name: string, entries: readonly Entry[]): HeldModel {
  const files = entries.filter((entry) => !/\.(absent|snapshot)$/.test(entry.name));
  return {
    name,
    kind: 'hub',
    bytes: sum(files.map(({ length }) => length)),
    files: files.length,
    hasWeights: files.some((entry) => /\.(safetensors|onnx)$/.test(entry.name)),
    entries: entries.map(({ id }) => id),
  };
}

export async function heldModels(database: Database): Promise<HeldModel[]> {
  const folders = (await listEntries(database, 'folder')).filter(({ name }) => !name.includes('/'));
  const downloads = new Map<string, Entry[]>();
  for (const entry of await listEntries(database, 'file')) {
    const id = HUB_FILE.exec(entry.name)?.[1];
    if (id) downloads.set(id, [...(downloads.get(id) ?? []), entry]);
  }
  const added = await Promise.all(folders.map((entry) => addedModel(database, entry)));
  return [...added.flat(), ...[...downloads].map(([name, entries]) => hubModel(name, entries))];
}
