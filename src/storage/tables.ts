/** Tables to predict from, in IndexedDB. Each is kept as the file that it came as, since any column may come to be used. */
import { fileNameOf, type ByteSource } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { STARTER } from '../base/starters.ts';
import type { Database } from './database.ts';
import { NAMING_LOCK, unusedName } from './datasets.ts';
import { listEntries } from './entries.ts';
import { fileCache } from './files.ts';

const PREFIX = 'tables/v1/';

export interface StoredTable {
  readonly id: number;
  /** What a config calls it. */
  readonly name: string;
  readonly bytes: number;
}

/** Oldest first. */
export async function listTables(database: Database): Promise<StoredTable[]> {
  const entries = (await listEntries(database, 'file')).filter(({ name }) => name.startsWith(PREFIX));
  return entries.map(({ id, name, length }) => ({ id, name: name.slice(PREFIX.length), bytes: length }));
}

export async function openStoredTable(database: Database, name: string): Promise<ByteSource> {
  const source = await fileCache(database).get(PREFIX + fileNameOf(name));
  if (!source) throw new InputError(`This browser has no table called "${name}". Drop its file on the page.`);
  return { name: fileNameOf(name), size: source.size, read: (start, end) => source.read(start, end) };
}

/** Gives its name. A file that is here already is not stored again. */
export function storeTable(database: Database, file: File): Promise<string> {
  return navigator.locks.request(NAMING_LOCK, async () => {
    const stored = await listTables(database);
    const bytes = new Uint8Array(await file.arrayBuffer());
    if (stored.some(({ name, bytes: size }) => name === file.name && size === file.size)) {
      const old = await (await openStoredTable(database, file.name)).read(0, file.size);
      if (old.every((byte, index) => byte === bytes[index])) return file.name;
    }
    const name = unusedName(file.name, new Set([STARTER, ...stored.map((each) => each.name)]));
    await fileCache(database).put(PREFIX + name, file.size, file.stream());
    return name;
  });
}
