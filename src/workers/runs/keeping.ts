/** Where the run of this worker is kept: in IndexedDB, under the run's lock, or nowhere. */
import { InputError, messageOf } from '../../base/errors.ts';
import { EMPTY_LOG } from '../../base/metric-log.ts';
import { METRICS_FILE } from '../../runs/folder/logs.ts';
import type { RunStore } from '../../runs/host.ts';
import type { Database } from '../../storage/database.ts';
import type { StoredRun } from '../../storage/records.ts';
import { readLog } from '../../storage/run-logs.ts';
import { databaseStore, storageFault } from '../../storage/run-store.ts';
import { addRun, announceRuns, changeRun, getRun, safeFileName, tryLockRun, type NewRun } from '../../storage/runs.ts';
import type { LazyDatabase } from '../database.ts';
import type { RunHistory } from './protocol.ts';
import { historyOf } from './stored.ts';

export interface Keeping {
  /** Negative when nothing is stored. */
  readonly id: number;
  readonly folder: string;
  readonly store: RunStore;
  history(): Promise<RunHistory>;
  metricsLines(): AsyncIterable<string[]> | Iterable<string[]>;
  /** Records how the run ended, as far as a full disk allows, and lets other tabs have it. */
  end(state: 'finished' | 'stopped' | 'failed', error?: string): Promise<void>;
}

function inDatabase(database: Database, run: StoredRun, unlock: () => Promise<void>): Keeping {
  const { id, folder } = run;
  return {
    id,
    folder,
    store: databaseStore(database, run),
    history: async () => historyOf(database, await getRun(database, id)),
    metricsLines: () => readLog(database, id, METRICS_FILE),
    async end(state, error) {
      await changeRun(database, id, () => ({ state, error })).catch(() => undefined);
      await unlock();
      announceRuns();
    },
  };
}

/** Keeps only the metrics, for the export. */
function nowhere(folder: string, warning: string): Keeping {
  let lines: string[] = [];
  let notices: readonly string[] = [];
  const done = (): Promise<void> => Promise.resolve();
  const store: RunStore = {
    describe: (_, facts) => Promise.resolve(void (notices = facts.notices)),
    append: (entries) =>
      Promise.resolve(void lines.push(...entries.flatMap(({ file, text }) => (file === METRICS_FILE ? [text] : [])))),
    cutLogs: () => Promise.resolve(void (lines = [])),
    checkpoints: () => Promise.resolve([]),
    openCheckpoint: () => Promise.reject(new InputError(warning)),
    saveCheckpoint: done,
    removeCheckpoint: done,
    saveFinal: done,
    removeFinal: done,
    explain: messageOf,
  };
  const history = (): Promise<RunHistory> =>
    Promise.resolve({ notices: [warning, ...notices], warmUp: [], metrics: EMPTY_LOG, heldOut: [], interludes: [] });
  return { id: -Date.now(), folder, store, history, metricsLines: () => [[...lines]], end: done };
}

export async function keepNewRun(open: LazyDatabase, name: string, run: NewRun): Promise<Keeping> {
  try {
    const database = await open();
    const added = await addRun(database, run, (id) => [`${safeFileName(name)}-${id}`]);
    return inDatabase(database, added.run, added.unlock);
  } catch (error) {
    const advice = 'Export its weights before you leave the page.';
    return nowhere(safeFileName(name), `This run is not being saved. ${storageFault(error)} ${advice}`);
  }
}

/** The run is read once the lock is held, so no other tab can have changed it since. */
export async function keepStoredRun(database: Database, id: number): Promise<{ run: StoredRun; keeping: Keeping }> {
  const unlock = await tryLockRun(id);
  const run = await getRun(database, id);
  if (!unlock) throw new InputError(`${run.title}: another tab is using this run. Stop it there first.`);
  return { run, keeping: inDatabase(database, run, unlock) };
}
