/** How workers reach the database. */
import { InputError } from '../base/errors.ts';
import { openDatabase, type Database } from '../storage/database.ts';

/** Opened on demand, so that the starter runs even where a browser allows no storage. */
export type LazyDatabase = () => Promise<Database>;

/** One connection, for a worker that does one piece of work. */
export function lazyDatabase(): LazyDatabase {
  let opening: Promise<Database> | undefined;
  return () => (opening ??= openDatabase());
}

/** Opens a connection for each piece of work, since another tab's upgrade, or clearing site data, closes it. */
export async function withDatabase<Result>(work: (database: Database) => Promise<Result>): Promise<Result> {
  if (!isSecureContext) throw new InputError('Files can be stored only when the page is on HTTPS or localhost.');
  const database = await openDatabase();
  try {
    return await work(database);
  } finally {
    database.close();
  }
}

/** A connection for one piece of work, opened only if the work asks: the starter needs no storage. */
export async function withLazyDatabase<Result>(work: (database: LazyDatabase) => Promise<Result>): Promise<Result> {
  let opening: Promise<Database> | undefined;
  try {
    return await work(() => (opening ??= openDatabase()));
  } finally {
    (await opening?.catch(() => undefined))?.close();
  }
}
