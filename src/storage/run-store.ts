/** Writes a run into IndexedDB. Its caller holds the run's lock. */
import { InputError, messageOf } from '../base/errors.ts';
import type { RunStore } from '../runs/host.ts';
import type { Database } from './database.ts';
import { deleteFolder, openFolder, storeFolder } from './files.ts';
import type { StoredRun } from './records.ts';
import { appendLogs, cutLogs } from './run-logs.ts';
import { announceRuns, changeRun, checkpointModel, deleteRunFolders } from './runs.ts';

/** Other tabs hear of a new step this often. */
const ANNOUNCE_MILLISECONDS = 1000;

export function storageFault(error: unknown): string {
  const isFull =
    (error instanceof DOMException && error.name === 'QuotaExceededError') ||
    // What storing a folder says, of the folder.
    (error instanceof InputError && error.message.includes('storage is full'));
  if (isFull) return "This browser's storage is full. Delete runs, data sets or models, or free some disk space.";
  return `This browser's storage failed (${messageOf(error).replace(/\.$/, '')}).`;
}

export type RunWriter = Pick<
  RunStore,
  | 'describe'
  | 'append'
  | 'cutLogs'
  | 'checkpoints'
  | 'openCheckpoint'
  | 'saveCheckpoint'
  | 'removeCheckpoint'
  | 'saveFinal'
  | 'removeFinal'
>;

export function runWriter(database: Database, stored: StoredRun): RunWriter {
  const { id, folder } = stored;
  let run = stored;
  let announcedAt = 0;
  const change = async (changes: (latest: StoredRun) => Partial<StoredRun>): Promise<void> => {
    run = await changeRun(database, id, changes);
  };
  const without = (step: number): StoredRun['checkpoints'] => run.checkpoints.filter((other) => other.step !== step);

  return {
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
  };
}
