/** A Hub data set's files wait on disk, not in memory, until their rows are stored. */
import type { FileCache } from '../../model/hub.ts';
import type { Database } from '../../storage/database.ts';
import { deleteEntry, listEntries } from '../../storage/entries.ts';
import { fileCache } from '../../storage/files.ts';

const PREFIX = 'incoming/';

/** Shared by every import from the Hub, in any tab. */
const LOCK = 'rollout-studio:incoming';

/** Does nothing while any tab imports from the Hub. */
export async function deleteIncoming(database: Database): Promise<void> {
  await navigator.locks.request(LOCK, { ifAvailable: true }, async (lock) => {
    if (!lock) return;
    for (const { id, name } of await listEntries(database, 'file')) {
      if (name.startsWith(PREFIX)) await deleteEntry(database, id);
    }
  });
}

export async function withIncoming<Result>(
  database: Database,
  work: (cache: FileCache) => Promise<Result>,
): Promise<Result> {
  const files = fileCache(database);
  // Two imports of one file must not replace each other's copy.
  const folder = `${PREFIX}${crypto.randomUUID()}/`;
  const cache: FileCache = {
    get: (key) => files.get(folder + key),
    put: (key, size, chunks) => files.put(folder + key, size, chunks),
  };
  try {
    return await navigator.locks.request(LOCK, { mode: 'shared' }, () => work(cache));
  } finally {
    await deleteIncoming(database);
  }
}
