/** Tables to predict from, in IndexedDB. Each is kept as the file that it came as, since any column may come to be used. */
import { fileNameOf, type ByteSource } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { NAMING_LOCK, setAside, storedName, TABLE_PREFIX as PREFIX } from './data-names.ts';
import type { Database } from './database.ts';
import { listEntries, writeEntry } from './entries.ts';
import { fileCache, inBlobs } from './files.ts';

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
    const name = storedName(file.name);
    const old = (await listEntries(database, 'file')).findLast((entry) => entry.name === PREFIX + name);
    if (old?.length === file.size) {
      const bytes = new Uint8Array(await file.arrayBuffer());
      const known = await (await openStoredTable(database, name)).read(0, file.size);
      if (known.every((byte, index) => byte === bytes[index])) return name;
    }
    await writeEntry(database, { kind: 'file', name: PREFIX + name, bytes: file.size, parts: inBlobs(file.stream()) });
    if (old) await setAside(database, old);
    return name;
  });
}
