/** A run's store in a browser: IndexedDB, under the run's lock. Where that refuses a new run, it trains unsaved. */
import { InputError } from '../../base/errors.ts';
import { EMPTY_LOG } from '../../base/metric-log.ts';
import { METRICS_FILE } from '../../runs/folder/logs.ts';
import type { RunStore } from '../../runs/host.ts';
import type { Database } from '../../storage/database.ts';
import { storageFault } from '../../storage/entries.ts';
import { deleteFolder, openFolder, storeFolder } from '../../storage/files.ts';
import type { StoredRun } from '../../storage/records.ts';
import { appendLogs, cutLogs, readLog } from '../../storage/run-logs.ts';
import {
  addRun,
  announceRuns,
  changeRun,
  checkpointModel,
  deleteRunFolders,
  getRun,
  listRuns,
  safeFileName,
  tryLockRun,
} from '../../storage/runs.ts';
import type { Unlock } from '../../storage/tabs.ts';
import type { LazyDatabase } from '../database.ts';
import type { RunHistory } from './protocol.ts';
import { historyOf, storedConfig } from './stored.ts';

export interface BrowserStore extends RunStore {
  /** Negative when nothing is stored. Both are settled by `claim`. */
  id: number;
  folder: string;
  history(): Promise<RunHistory>;
  metricsLines(): AsyncIterable<string[]> | Iterable<string[]>;
}

const done = (): Promise<void> => Promise.resolve();

/** Other tabs hear of a new step this often. */
const ANNOUNCE_MILLISECONDS = 1000;

function inDatabase(database: Database, stored: StoredRun, unlock: Unlock): Partial<BrowserStore> {
  const { id, folder } = stored;
  let run = stored;
  let announcedAt = 0;
  const change = async (changes: (latest: StoredRun) => Partial<StoredRun>): Promise<void> => {
    run = await changeRun(database, id, changes);
  };
  const without = (step: number): StoredRun['checkpoints'] => run.checkpoints.filter((other) => other.step !== step);

  return {
    id,
    folder,
    describe: (config, facts) =>
      change(() => ({ config, facts, state: 'training', error: undefined, trainedAt: Date.now() })),
    async append(entries) {
      await appendLogs(database, id, entries);
      if (performance.now() - announcedAt < ANNOUNCE_MILLISECONDS) return;
      announcedAt = performance.now();
      announceRuns();
    },
    async cutLogs(ends) {
      const listed = run.checkpoints.map(({ step }) => checkpointModel(run, step));
      await deleteRunFolders(database, folder, listed);
      const cut = await cutLogs(database, id, ends);
      await change(({ logBytes }) => ({ logBytes: logBytes - cut, step: run.checkpoints.at(-1)?.step ?? 0 }));
    },
    checkpoints: () => Promise.resolve(run.checkpoints),
    async openCheckpoint(step) {
      const files = await openFolder(database, checkpointModel(run, step));
      if (!files) throw new InputError(`${checkpointModel(run, step)}: this checkpoint is no longer in the browser.`);
      return files;
    },
    async saveCheckpoint(checkpoint, files) {
      const { length: bytes } = await storeFolder(database, checkpointModel(run, checkpoint.step), files);
      await change(() => ({ checkpoints: [...without(checkpoint.step), { ...checkpoint, bytes }] }));
    },
    async removeCheckpoint(step) {
      await change(() => ({ checkpoints: without(step) }));
      await deleteFolder(database, checkpointModel(run, step));
    },
    async saveFinal(files) {
      const { length } = await storeFolder(database, checkpointModel(run, 'final'), files);
      await change(() => ({ finalBytes: length, state: 'finished' }));
    },
    async removeFinal() {
      await change(() => ({ finalBytes: undefined, state: 'training' }));
      await deleteFolder(database, checkpointModel(run, 'final'));
    },
    history: async () => historyOf(database, await getRun(database, id)),
    metricsLines: () => readLog(database, id, METRICS_FILE),
    async release(state, error) {
      // As far as a full disk allows.
      if (state) await changeRun(database, id, () => ({ state, error })).catch(() => undefined);
      await unlock();
      announceRuns();
    },
  };
}

/** Until it is claimed, and afterwards if that fails, it keeps only the metrics, for the export. */
export function newRunStore(open: LazyDatabase, name: string, title = name, queuedAs?: string): BrowserStore {
  let [lines, notices, warning]: [string[], readonly string[], string] = [[], [], ''];
  const store: BrowserStore = {
    name: title,
    id: -Date.now(),
    folder: safeFileName(name),
    keepsCheckpoints: true,
    workingDirectory: '.',
    wayBack: () => Promise.resolve('On the Runs screen, press Resume beside an earlier checkpoint.'),
    modelName: (step) => checkpointModel(store, step),
    async claim(config, facts) {
      try {
        const database = await open();
        const record = { title, config, facts, state: 'training', queuedAs } as const;
        const { run, unlock } = await addRun(database, record, (id) => `${store.folder}-${id}`);
        Object.assign(store, inDatabase(database, run, unlock));
      } catch (error) {
        warning = `This run is not being saved. ${storageFault(error)} Export its weights before you leave the page.`;
      }
    },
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
    explain: storageFault,
    release: done,
    history: () =>
      Promise.resolve({ notices: [warning, ...notices], warmUp: [], metrics: EMPTY_LOG, heldOut: [], rounds: [] }),
    metricsLines: () => [[...lines]],
  };
  return store;
}

/** The run is read once the lock is held, so no other tab can have changed it since. */
export async function storedRunStore(open: LazyDatabase, id: number): Promise<BrowserStore> {
  const database = await open();
  const unlock = await tryLockRun(id);
  const run = await getRun(database, id);
  const { title, folder, facts, state, error } = run;
  if (!unlock) throw new InputError(`${title}: another tab is using this run. Stop it there first.`);
  const saved = { config: storedConfig(run), facts: { ...facts, error }, isFinished: state === 'finished' };
  return Object.assign(newRunStore(open, folder, title), inDatabase(database, run, unlock), { saved, claim: done });
}

/** A resume takes the newest run with that title or folder. */
export async function openNamedRun(open: LazyDatabase, name: string, resume: boolean): Promise<BrowserStore> {
  const found = resume
    ? (await listRuns(await open())).findLast(({ title, folder }) => title === name || folder === name)
    : undefined;
  return found ? storedRunStore(open, found.id) : newRunStore(open, name);
}
