/** Runs' records in IndexedDB, and the lock that lets one tab at a time change a run. */
import { InputError } from '../base/errors.ts';
import { BEFORE_THEIR_KEYS } from '../runs/folder/logs.ts';
import type { Database } from './database.ts';
import { deleteEntry } from './entries.ts';
import { STORED_RUN_VERSION, type StoredRun } from './records.ts';
import { announce, RUNS_CHANNEL, tryLock, type Unlock } from './tabs.ts';

export const RUN_LOCK = 'rollout-studio:run:';
const LONGEST_FOLDER_NAME = 60;

export function announceRuns(): void {
  announce(RUNS_CHANNEL);
}

export function tryLockRun(id: number): Promise<Unlock | undefined> {
  return tryLock(RUN_LOCK, id);
}

/** Safe as a folder's name on any system, and in a zip. */
export function safeFileName(text: string): string {
  const name = [...text.replace(/[^\p{L}\p{N}._-]+/gu, '-')].slice(0, LONGEST_FOLDER_NAME).join('');
  return name.replace(/^[.-]+|[.-]+$/g, '') || 'run';
}

/** The stored folder of some of a run's weights, which is also their name as a model. */
export function checkpointModel({ folder }: Pick<StoredRun, 'folder'>, step: number | 'final'): string {
  return `${folder}/${step === 'final' ? step : `checkpoint-${step}`}`;
}

export type NewRun = Pick<StoredRun, 'title' | 'config' | 'facts' | 'state' | 'queuedAs'>;

/** Held from adding a record until its own lock is taken, so that no sweep or list takes it for abandoned. */
const ADDING_LOCK = 'rollout-studio:adding-run';

/** Adds a run and locks it. Its folder is `folderOf(id)`, made longer if another run has that. */
export function addRun(
  database: Database,
  run: NewRun,
  folderOf: (id: number) => string,
): Promise<{ run: StoredRun; unlock: Unlock }> {
  return navigator.locks.request(ADDING_LOCK, async () => {
    const taken = new Set((await database.getAll('runs')).map(({ folder }) => folder));
    const start = { version: STORED_RUN_VERSION, step: 0, createdAt: Date.now(), logBytes: 0, checkpoints: [] };
    const draft: Omit<StoredRun, 'id'> = { ...run, ...start, folder: '', state: 'hidden' };
    // The store supplies the id.
    const id = await database.add('runs', draft as StoredRun);
    const unlock = (await tryLockRun(id))!;
    let folder = folderOf(id);
    while (taken.has(folder)) folder += `-${id}`;
    const added = { ...draft, id, folder, state: run.state };
    await database.put('runs', added).catch(async (error: unknown) => {
      await unlock();
      throw error;
    });
    return { run: added, unlock };
  });
}

function readable(run: StoredRun | undefined): StoredRun {
  if (!run) throw new InputError('The run has been deleted.');
  if (run.version > STORED_RUN_VERSION) {
    throw new InputError(`${run.title}: stored by a newer Rollout Studio. Reload the page.`);
  }
  return { ...run, config: { ...BEFORE_THEIR_KEYS.values, ...run.config } };
}

export async function getRun(database: Database, id: number): Promise<StoredRun> {
  const run = await database.get('runs', id);
  return readable(run?.state === 'hidden' ? undefined : run);
}

/** Oldest first. */
export async function listRuns(database: Database): Promise<StoredRun[]> {
  return (await database.getAll('runs')).filter(({ state }) => state !== 'hidden').map(readable);
}

/** In one transaction, so a rename in one tab and a step in another both last. */
export async function changeRun(
  database: Database,
  id: number,
  change: (run: StoredRun) => Partial<StoredRun>,
): Promise<StoredRun> {
  const { store, done } = database.transaction('runs', 'readwrite', { durability: 'strict' });
  const changing = store.get(id).then(async (stored) => {
    const run = { ...readable(stored), ...change(readable(stored)) };
    await store.put(run);
    return run;
  });
  const [run] = await Promise.all([changing, done]);
  announceRuns();
  return run;
}

/** Deletes the stored folders under the run's name, bar those in `kept`. */
export async function deleteRunFolders(database: Database, folder: string, kept: readonly string[]): Promise<void> {
  for (const { id, name } of await database.getAllFromIndex('entries', 'kind', 'folder')) {
    if (name.startsWith(`${folder}/`) && !kept.includes(name)) await deleteEntry(database, id);
  }
}

/** The caller holds the lock. The record goes last, so that a sweep can finish what a closed tab began. */
export async function deleteLockedRun(database: Database, { id, folder }: StoredRun): Promise<void> {
  // A full disk may refuse even this small write, and deleting is the way out of that.
  await changeRun(database, id, () => ({ state: 'hidden' })).catch(() => undefined);
  await deleteRunFolders(database, folder, []);
  await database.delete('runLog', IDBKeyRange.bound([id], [id + 1], false, true));
  await database.delete('runs', id);
  announceRuns();
}

/** Deletes what closed tabs left half-imported or half-deleted. */
export function deleteAbandonedRuns(database: Database): Promise<void> {
  return navigator.locks.request(ADDING_LOCK, async () => {
    for (const { id } of (await database.getAll('runs')).filter(({ state }) => state === 'hidden')) {
      const unlock = await tryLockRun(id);
      if (!unlock) continue;
      const run = await database.get('runs', id);
      await (run?.state === 'hidden' ? deleteLockedRun(database, run) : Promise.resolve()).finally(unlock);
    }
  });
}
