/** Files in IndexedDB, alone or in folders. They are Blobs, which stay on disk until a slice of one is read. */
import { blobSource, type ByteSource, type OutputFile } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { sum } from '../base/statistics.ts';
import type { FileCache } from '../model/hub.ts';
import type { ModelFiles } from '../model/types.ts';
import type { Database, Entry, EntryKind, Parts } from './database.ts';
import { deleteEntry, listEntries, partsOf, writeEntry, type NewEntry } from './entries.ts';

const BLOB_BYTES = 16 * 2 ** 20;
const PIECE_BYTES = 2 ** 22;

/** Gathers a stream into Blobs, which a browser may keep on disk, so only one Blob's worth is on the heap at a time. */
export async function* inBlobs(chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): AsyncGenerator<Blob> {
  let pending: Uint8Array<ArrayBuffer>[] = [];
  let bytes = 0;
  for await (const chunk of chunks) {
    // Copied, because a producer may reuse its buffer.
    pending.push(chunk.slice());
    bytes += chunk.length;
    if (bytes < BLOB_BYTES) continue;
    yield new Blob(pending);
    pending = [];
    bytes = 0;
  }
  if (bytes > 0) yield new Blob(pending);
}

/** Gathers chunks into one Blob, which a browser keeps on disk once it is large. */
export async function gathered(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  onProgress?: (bytes: number) => void,
  type?: string,
): Promise<Blob> {
  const parts: Blob[] = [];
  let bytes = 0;
  for await (const part of inBlobs(chunks)) {
    // A browser that has run out of room for Blobs says so only when one is read.
    await part
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => {
        throw new InputError('This browser has no room for so large a file. Free some disk space.');
      });
    parts.push(part);
    bytes += part.size;
    onProgress?.(bytes);
  }
  return new Blob(parts, { type });
}

export interface SizedFile extends OutputFile {
  /** `chunks` throws rather than give more. */
  readonly size: number;
}

export function blobFile(path: string, blob: Blob): SizedFile {
  async function* chunks(): AsyncGenerator<Uint8Array> {
    for (let start = 0; start < blob.size; start += PIECE_BYTES) {
      yield new Uint8Array(await blob.slice(start, start + PIECE_BYTES).arrayBuffer());
    }
  }
  return { path, size: blob.size, chunks };
}

/** The same files, which report what share of them all has been read. `onProgress` may throw, to give up. */
export function watched(files: readonly SizedFile[], onProgress: (fraction: number) => void): OutputFile[] {
  const total = sum(files.map(({ size }) => size));
  let done = 0;
  async function* chunksOf(file: OutputFile): AsyncGenerator<Uint8Array> {
    for await (const chunk of file.chunks()) {
      onProgress((done += chunk.length) / total);
      yield chunk;
    }
  }
  return files.map((file) => ({ path: file.path, chunks: () => chunksOf(file) }));
}

export function blobFolder(name: string, blobs: ReadonlyMap<string, Blob>): ModelFiles {
  return {
    name,
    open(path) {
      const blob = blobs.get(path);
      return Promise.resolve(blob && blobSource(`${name}/${path}`, blob));
    },
  };
}

async function entriesNamed(database: Database, kind: EntryKind, name: string): Promise<Entry[]> {
  return (await listEntries(database, kind)).filter((entry) => entry.name === name);
}

/** The entry appears whole or not at all. One of the same name goes only once this one is whole. */
async function replaceEntry<Kind extends EntryKind>(database: Database, entry: NewEntry<Kind>): Promise<Entry> {
  const replaced = await entriesNamed(database, entry.kind, entry.name);
  const written = await writeEntry(database, entry);
  for (const { id } of replaced) await deleteEntry(database, id);
  return written;
}

export function fileCache(database: Database): FileCache {
  const open = async (entry: Entry): Promise<ByteSource> => {
    const parts = (await database.getAll('parts', partsOf(entry.id))) as Parts['file'][];
    return blobSource(entry.name, new Blob(parts));
  };

  return {
    async get(key) {
      const entry = (await entriesNamed(database, 'file', key)).at(-1);
      return entry && open(entry);
    },
    put: async (key, size, chunks) =>
      open(await replaceEntry(database, { kind: 'file', name: key, bytes: size, parts: inBlobs(chunks) })),
  };
}

/** An added model, or a checkpoint under a name such as `my-run/checkpoint-20`. */
export interface StoredFolder extends ModelFiles {
  /** By path. */
  readonly blobs: ReadonlyMap<string, Blob>;
}

async function* inParts(files: readonly OutputFile[]): AsyncGenerator<Parts['folder']> {
  for (const file of files) {
    // So that an empty file exists too.
    yield { path: file.path, blob: new Blob() };
    for await (const blob of inBlobs(file.chunks())) yield { path: file.path, blob };
  }
}

export function storeFolder(
  database: Database,
  name: string,
  files: readonly OutputFile[],
  bytes?: number,
): Promise<Entry> {
  return replaceEntry(database, { kind: 'folder', name, bytes, parts: inParts(files) });
}

export async function openFolder(database: Database, name: string): Promise<StoredFolder | undefined> {
  const entry = (await entriesNamed(database, 'folder', name)).at(-1);
  if (!entry) return undefined;
  const blobs = new Map<string, Blob>();
  for (const { path, blob } of (await database.getAll('parts', partsOf(entry.id))) as Parts['folder'][]) {
    blobs.set(path, new Blob([blobs.get(path) ?? '', blob]));
  }
  return { ...blobFolder(name, blobs), blobs };
}

export async function deleteFolder(database: Database, name: string): Promise<void> {
  for (const { id } of await entriesNamed(database, 'folder', name)) await deleteEntry(database, id);
}

const INCOMING_PREFIX = 'incoming/';

/** Shared by every import from the Hub, in any tab. */
const INCOMING_LOCK = 'rollout-studio:incoming';

/** Does nothing while any tab imports from the Hub. */
export async function deleteIncoming(database: Database): Promise<void> {
  await navigator.locks.request(INCOMING_LOCK, { ifAvailable: true }, async (lock) => {
    if (!lock) return;
    for (const { id, name } of await listEntries(database, 'file')) {
      if (name.startsWith(INCOMING_PREFIX)) await deleteEntry(database, id);
    }
  });
}

/** A Hub data set's files wait on disk, not in memory, until their rows are stored. */
export async function withIncoming<Result>(
  database: Database,
  work: (cache: FileCache) => Promise<Result>,
): Promise<Result> {
  const files = fileCache(database);
  // Two imports of one file must not replace each other's copy.
  const folder = `${INCOMING_PREFIX}${crypto.randomUUID()}/`;
  const cache: FileCache = {
    get: (key) => files.get(folder + key),
    put: (key, size, chunks) => files.put(folder + key, size, chunks),
  };
  try {
    return await navigator.locks.request(INCOMING_LOCK, { mode: 'shared' }, () => work(cache));
  } finally {
    await deleteIncoming(database);
  }
}
