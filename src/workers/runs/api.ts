/** The studio worker's calls about runs. */
import { InputError } from '../../base/errors.ts';
import { ROLLOUTS_FILE, SAMPLES_FILE } from '../../runs/folder/logs.ts';
import type { Database } from '../../storage/database.ts';
import { loggedSteps } from '../../storage/run-logs.ts';
import { changeRun, deleteAbandonedRuns, deleteLockedRun, getRun, tryLockRun } from '../../storage/runs.ts';
import { withDatabase } from '../database.ts';
import type { ModelFolder } from '../models/protocol.ts';
import type { Activity, Origins } from '../protocol.ts';
import { throttled } from '../serve.ts';
import type { CheckpointExport, CheckpointPush } from './downloads.ts';
import type { StepGroups } from './protocol.ts';
import { loadedRun, runSummaries, storedDetail, storedGroups } from './stored.ts';

type OnProgress = (amount: number) => void;
type Transfer = 'import' | 'download' | 'upload';

/** The page runs one of each at a time. */
const transfers = new Map<Transfer, AbortController>();

/** Gives nothing if it is cancelled, which `work` learns when it next reports progress. */
async function cancellable<Result, Report>(
  kind: Transfer,
  onProgress: (report: Report) => void,
  work: (database: Database, report: (report: Report) => void, signal: AbortSignal) => Promise<Result>,
): Promise<Result | undefined> {
  const controller = new AbortController();
  transfers.set(kind, controller);
  const send = throttled(onProgress);
  const report = (amount: Report): void => {
    controller.signal.throwIfAborted();
    send(amount);
  };
  try {
    return await withDatabase((database) => work(database, report, controller.signal));
  } catch (error) {
    if (controller.signal.aborted) return undefined;
    throw error;
  }
}

function deleteRun(id: number): Promise<void> {
  return withDatabase(async (database) => {
    const run = await getRun(database, id);
    const unlock = await tryLockRun(id);
    if (!unlock) throw new InputError(`${run.title}: this run is training. Stop it first.`);
    await deleteLockedRun(database, run).finally(unlock);
  });
}

function rolloutSteps(id: number): Promise<number[]> {
  return withDatabase(async (database) => {
    const sampled = await loggedSteps(database, id, SAMPLES_FILE);
    return sampled.length > 0 ? sampled : loggedSteps(database, id, ROLLOUTS_FILE);
  });
}

function loadGroups(id: number, step: number, origins: Origins): Promise<StepGroups> {
  return withDatabase(async (database) => {
    const stored = await storedGroups(database, id, step);
    return stored.groups.length > 0
      ? stored
      : (await import('./logged-groups.ts')).loggedGroups(database, id, step, origins);
  });
}

export const runsApi = {
  listRuns: () => withDatabase(runSummaries),
  sweepRuns: () => withDatabase(deleteAbandonedRuns),
  loadRun: (id: number) => withDatabase((database) => loadedRun(database, id)),
  rolloutSteps,
  loadGroups,
  loadHeldOut: (id: number, step: number) => withDatabase((database) => storedDetail(database, id, step)),
  renameRun: (id: number, title: string) =>
    withDatabase(async (database) => void (await changeRun(database, id, () => ({ title })))),
  deleteRun,
  report: (ids: readonly number[]) =>
    withDatabase(async (database) => (await import('./report.ts')).storedReport(database, ids)),

  importRun: (source: File | ModelFolder, onProgress: OnProgress) =>
    cancellable('import', onProgress, async (database, report) =>
      (await import('./import.ts')).importFiles(database, source, report),
    ),
  runZip: (id: number, onProgress: OnProgress) =>
    cancellable('download', onProgress, async (database, report) =>
      (await import('./downloads.ts')).runZip(database, id, report),
    ),
  checkpointZip: (request: CheckpointExport, onProgress: OnProgress) =>
    cancellable('download', onProgress, async (database, report) =>
      (await import('./downloads.ts')).checkpointZip(database, request, report),
    ),
  pushCheckpoint: (request: CheckpointPush, onActivity: (activity: Activity) => void) =>
    cancellable('upload', onActivity, async (database, report, signal) =>
      (await import('./downloads.ts')).pushCheckpoint(database, request, report, signal),
    ),
  cancelRunTransfer: (kind: Transfer): void => transfers.get(kind)?.abort(),
};
