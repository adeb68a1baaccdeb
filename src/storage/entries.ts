/** Writing, listing and deleting entries, such that a half-written one is never seen and never stays. */
import { InputError } from '../base/errors.ts';
import type { Database, Entry, EntryKind, Parts } from './database.ts';
import { deleteImages } from './images.ts';

/** Every writer, in any tab, shares this lock. Whoever gets it alone knows that incomplete entries are abandoned. */
const WRITING_LOCK = 'rollout-studio:writing';

const MAKE_ROOM = 'Delete data sets, models or runs in the Library, or free some disk space.';

export class StorageFullError extends InputError {}

export interface NewEntry<Kind extends EntryKind> {
  readonly kind: Kind;
  readonly name: string;
  /** The least that it will take up, if known. */
  readonly bytes: number | undefined;
  /** A function is told the entry's id. */
  readonly parts: AsyncIterable<Parts[Kind]> | ((id: number) => AsyncIterable<Parts[Kind]>);
  /** Called after the last part. Gives what was learnt of a data set on the way. */
  readonly finish?: (id: number) => Promise<Entry['details']>;
}

export function partsOf(id: number): IDBKeyRange {
  return IDBKeyRange.bound([id, 0], [id, Infinity]);
}

function lengthOf(part: Parts[EntryKind]): number {
  if (part instanceof Blob) return part.size;
  return 'blob' in part ? part.blob.size : part.length;
}

export async function checkRoom(name: string, bytes: number): Promise<void> {
  const { quota = Infinity, usage = 0 } = await navigator.storage.estimate();
  if (bytes <= quota - usage) return;
  const needed = Math.ceil(bytes / 2 ** 20);
  const free = Math.max(0, Math.floor((quota - usage) / 2 ** 20));
  throw new StorageFullError(`${name}: needs ${needed} MiB, and this browser has room for ${free} MiB. ${MAKE_ROOM}`);
}

/** Resolves once every part is stored. If `parts` throws or the disk fills, nothing is left behind. */
export async function writeEntry<Kind extends EntryKind>(
  database: Database,
  { kind, name, bytes, parts, finish }: NewEntry<Kind>,
): Promise<Entry> {
  await checkRoom(name, bytes ?? 0);
  return navigator.locks.request(WRITING_LOCK, { mode: 'shared' }, async () => {
    const started: Omit<Entry, 'id'> = { kind, name, length: 0, addedAt: Date.now(), complete: false };
    // The store supplies the id.
    const id = await database.add('entries', started as Entry);
    try {
      let position = 0;
      let length = 0;
      for await (const part of typeof parts === 'function' ? parts(id) : parts) {
        await database.put('parts', part, [id, position++]);
        length += lengthOf(part);
      }
      const entry = { ...started, id, length, complete: true, ...(finish && { details: await finish(id) }) };
      await database.put('entries', entry);
      return entry;
    } catch (error) {
      await deleteEntry(database, id);
      if (error instanceof DOMException && error.name === 'QuotaExceededError') {
        throw new StorageFullError(`${name}: this browser's storage is full. ${MAKE_ROOM}`);
      }
      throw error;
    }
  });
}

/** Complete entries, oldest first. */
export async function listEntries(database: Database, kind: EntryKind): Promise<Entry[]> {
  return (await database.getAllFromIndex('entries', 'kind', kind)).filter((entry) => entry.complete);
}

export async function deleteEntry(database: Database, id: number): Promise<void> {
  await deleteImages(database, id);
  const transaction = database.transaction(['entries', 'parts', 'datasetReports'], 'readwrite');
  await Promise.all([
    transaction.objectStore('entries').delete(id),
    transaction.objectStore('parts').delete(partsOf(id)),
    transaction.objectStore('datasetReports').delete(id),
    transaction.done,
  ]);
}

/** Deletes what closed tabs left half-written. Does nothing while any tab is writing. */
export async function deleteAbandonedEntries(database: Database): Promise<void> {
  await navigator.locks.request(WRITING_LOCK, { ifAvailable: true }, async (lock) => {
    if (!lock) return;
    for (const entry of await database.getAll('entries')) {
      if (!entry.complete) await deleteEntry(database, entry.id);
    }
  });
}
