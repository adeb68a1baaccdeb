/** Writing, listing and deleting entries, such that a half-written one is never seen and never stays. */
import { InputError, messageOf } from '../base/errors.ts';
import type { Database, Entry, EntryKind, FilePiece, Parts } from './database.ts';

/** Every writer, in any tab, shares this lock. Whoever gets it alone knows that incomplete entries are abandoned. */
const WRITING_LOCK = 'rollout-studio:writing';

const MAKE_ROOM = 'Delete data sets, models or runs in the Library, or free some disk space.';

export interface NewEntry<Kind extends EntryKind> {
  readonly kind: Kind;
  readonly name: string;
  /** The least that it will take up, if known, for the message when it does not fit. */
  readonly bytes?: number;
  /** A function is told the entry's id. */
  readonly parts: AsyncIterable<Parts[Kind]> | ((id: number) => AsyncIterable<Parts[Kind]>);
  /** Called after the last part. Gives what was learnt of a data set on the way. */
  readonly finish?: (id: number) => Promise<Entry['details']>;
}

export function partsOf(id: number): IDBKeyRange {
  return IDBKeyRange.bound([id, 0], [id, Infinity]);
}

function lengthOf(part: Parts[EntryKind]): number {
  if ('length' in part) return part.length;
  const piece = 'blob' in part ? part.blob : part;
  return piece instanceof Blob ? piece.size : piece.byteLength;
}

function isNamed(error: unknown, ...names: string[]): boolean {
  return error instanceof DOMException && names.includes(error.name);
}

/** Why a write failed, as a sentence. */
export function storageFault(error: unknown): string {
  // The second is what `writeEntry` says, of its entry.
  const isFull =
    isNamed(error, 'QuotaExceededError') || (error instanceof InputError && error.message.includes('storage is full'));
  if (isFull) return "This browser's storage is full. Delete runs, data sets or models, or free some disk space.";
  return `This browser's storage failed (${messageOf(error).replace(/\.$/, '')}).`;
}

/** Safari's private windows store no Blobs. They take the same bytes as a buffer, which readers put into a Blob again. */
async function putPart(database: Database, part: Parts[EntryKind], key: [number, number]): Promise<void> {
  try {
    await database.put('parts', part, key);
  } catch (error) {
    if (!isNamed(error, 'UnknownError', 'DataCloneError')) throw error;
    const bytesOf = (blob: FilePiece): Promise<ArrayBuffer> => new Response(blob).arrayBuffer();
    if (part instanceof Blob) await database.put('parts', await bytesOf(part), key);
    else if ('blob' in part) await database.put('parts', { ...part, blob: await bytesOf(part.blob) }, key);
    else throw error;
  }
}

/**
 * Resolves once every part is stored. If `parts` throws or the disk fills, nothing is left behind.
 * Only writing shows whether there is room: Chrome's estimate is always 10 GiB above what is in use.
 */
export async function writeEntry<Kind extends EntryKind>(
  database: Database,
  { kind, name, bytes, parts, finish }: NewEntry<Kind>,
): Promise<Entry> {
  return navigator.locks.request(WRITING_LOCK, { mode: 'shared' }, async () => {
    const started: Omit<Entry, 'id'> = { kind, name, length: 0, addedAt: Date.now(), complete: false };
    // The store supplies the id.
    const id = await database.add('entries', started as Entry);
    try {
      let position = 0;
      let length = 0;
      for await (const part of typeof parts === 'function' ? parts(id) : parts) {
        await putPart(database, part, [id, position++]);
        length += lengthOf(part);
      }
      const entry = { ...started, id, length, complete: true, ...(finish && { details: await finish(id) }) };
      await database.put('entries', entry);
      return entry;
    } catch (error) {
      await deleteEntry(database, id);
      if (isNamed(error, 'QuotaExceededError')) {
        const need = bytes ? `, and this needs ${Math.ceil(bytes / 2 ** 20)} MiB` : '';
        throw new InputError(`${name}: this browser's storage is full${need}. ${MAKE_ROOM}`);
      }
      throw error;
    }
  });
}

/** Complete entries, oldest first. */
export async function listEntries(database: Database, kind: EntryKind): Promise<Entry[]> {
  return (await database.getAllFromIndex('entries', 'kind', kind)).filter((entry) => entry.complete);
}

/** An entry's images, and the features of those that no other entry has. */
async function deleteImages(database: Database, entry: number): Promise<void> {
  const transaction = database.transaction(['images', 'imageFeatures'], 'readwrite');
  const [images, features] = [transaction.objectStore('images'), transaction.objectStore('imageFeatures')];
  const own = IDBKeyRange.bound([entry], [entry, []]);
  const keys = await images.getAllKeys(own);
  await images.delete(own);
  for (const [, id] of keys) {
    if ((await images.index('id').count(id)) === 0) await features.delete(IDBKeyRange.bound([id], [id, []]));
  }
  await transaction.done;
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
