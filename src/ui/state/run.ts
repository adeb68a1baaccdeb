/** The run in view, and the commands that start, steer and export it. */
import { proxy } from 'comlink';
import { create } from 'zustand';
import { messageOf } from '../../base/errors.ts';
import { isStarterModel } from '../../base/starters.ts';
import { departures, type TrainConfig } from '../../methods/registry.ts';
import type { Connection } from '../../workers/connect.ts';
import type { Activity } from '../../workers/protocol.ts';
import type { ExportedZip, Resume, RunSubject, RunUpdate, RunWorker } from '../../workers/runs/protocol.ts';
import { connectRun } from '../../workers/studio/connect.ts';
import { download } from '../download.ts';
import { mayRunReward } from '../rewards/consent.ts';
import { batched } from './batch.ts';
import { editOf, useDraft } from './draft.ts';
import { askToKeepStorage, refreshLibrary } from './library.ts';
import { isActive, recordOf, withUpdate, type RunRecord, type RunStatus } from './run-record.ts';
import { origins, useJudgeKeys } from './settings.ts';
import { studio } from './studio.ts';

/** A graphics card finishes steps faster than a dozen charts can be drawn. */
const REDRAW_MILLISECONDS = 500;

const DEPARTURE = {
  cause: 'departure',
  text: 'This run sends text to another machine. Resume goes on with it.',
} as const;

interface RunState {
  readonly run?: RunRecord;
  /** A run is being checked. `run` is still the one before it. */
  readonly starting: boolean;
  readonly startError?: string;
  readonly activity?: Activity;
  /** Bytes written so far, while a zip of any run is being made. */
  readonly exportedBytes?: number;
  readonly exportError?: string;
  readonly exportNotes?: readonly string[];
}

export const useRun = create<RunState>(() => ({ starting: false }));

/** The worker of the run in view, for as long as it trains or holds weights that are stored nowhere. */
let current: Connection<RunWorker> | undefined;
let candidate: Connection<RunWorker> | undefined;

function changeRun(change: (run: RunRecord) => RunRecord): void {
  useRun.setState(({ run }) => ({ run: run && change(run) }));
}

function releaseWorker(): void {
  const { run, exportedBytes } = useRun.getState();
  if (isActive(run) || run?.unsaved || exportedBytes !== undefined) return;
  current?.close();
  current = undefined;
}

/** The worker is no longer training, or cannot be asked to stop. */
function abandon(error: unknown): void {
  changeRun((run) => (isActive(run) ? { ...run, status: 'failed', error: messageOf(error) } : run));
  releaseWorker();
}

/** It saves where it stands. Even after an uncaught exception, a worker still answers. */
export function failRun(fault: string): void {
  changeRun((run) => (isActive(run) ? { ...run, status: 'stopping', hold: undefined } : run));
  current?.call((api) => api.stop(fault)).catch(abandon);
}

/** The run in view is given up only once the new one has passed every check. */
async function start(subject: () => RunSubject, isTold = false): Promise<void> {
  if (candidate || isActive(useRun.getState().run)) return;
  let hasCrashed = false;
  const worker: Connection<RunWorker> = connectRun((error) => {
    hasCrashed = true;
    if (worker === current) failRun(error.message);
  });
  candidate = worker;
  useRun.setState({ starting: true, startError: undefined, activity: { label: 'starting' } });

  const record = batched<Exclude<RunUpdate, { type: 'activity' }>>(REDRAW_MILLISECONDS, (updates) => {
    if (worker !== current) return;
    changeRun((run) => updates.reduce(withUpdate, run));
    releaseWorker();
  });
  const onUpdate = (update: RunUpdate): void => {
    if (update.type === 'activity') useRun.setState({ activity: update });
    // A hidden tab's timers are slowed, and the queue waits for these.
    else record(update, update.type === 'ended' || update.type === 'hold');
  };

  try {
    const asked = { ...subject(), ...origins(), judgeKeys: useJudgeKeys.getState().keys };
    const run = await worker.call((api) => api.prepare(asked, proxy(onUpdate), proxy(mayRunReward)));
    // The Train form says what a new run sends away. A stored one may have come from anywhere.
    const waits = 'resume' in asked && !isTold && departures(run.info.config).length > 0;
    if (waits) await worker.call((api) => api.pause());
    // Firefox asks the user, which the first click on Train should not lead to.
    if (!isStarterModel(run.info.config.model_name_or_path) || run.id > 1) askToKeepStorage();
    current?.close();
    current = worker;
    useRun.setState({
      run: { ...recordOf(run, waits ? 'paused' : 'running'), hold: waits ? DEPARTURE : undefined },
      exportError: undefined,
    });
    // A crash rejects this call too, but the worker is then saving, and says when it has ended.
    worker.call((api) => api.train()).catch((error: unknown) => worker === current && !hasCrashed && abandon(error));
  } catch (error) {
    // No longer the candidate means cancelled.
    if (worker === candidate) useRun.setState({ startError: messageOf(error) });
    worker.close();
  } finally {
    candidate = undefined;
    useRun.setState({ starting: false });
    void refreshLibrary();
  }
}

export function startRun(): Promise<void> {
  return start(() => {
    const { draft } = useDraft.getState();
    if (editOf(draft, 'model_name_or_path')?.typed?.trim() === '') throw new Error("Model: type the model's Hub id.");
    return { draft };
  });
}

export function resumeStoredRun(resume: Resume): Promise<void> {
  return start(() => ({ resume }));
}

/** Gives the reason, if it is refused. */
export async function startQueuedRun(subject: RunSubject): Promise<string | undefined> {
  await start(() => subject, true);
  const { startError } = useRun.getState();
  useRun.setState({ startError: undefined });
  return startError;
}

export function cancelStart(): void {
  candidate?.close();
  candidate = undefined;
}

/** Puts a stored run, or none, in view, unless this tab is training. */
export function showRun(run: RunRecord | undefined): void {
  if (isActive(useRun.getState().run)) return;
  useRun.setState({ run });
  releaseWorker();
}

function steer(command: 'pause' | 'resume' | 'stop', status: RunStatus): void {
  if (!isActive(useRun.getState().run)) return;
  changeRun((run) => ({ ...run, status, hold: undefined }));
  current
    ?.call((api) => (command === 'resume' ? api.resume(useJudgeKeys.getState().keys) : api[command]()))
    .catch(abandon);
}

export const pauseRun = (): void => steer('pause', 'paused');
export const resumeRun = (): void => steer('resume', 'running');
export const stopRun = (): void => steer('stop', 'stopping');

/** Rejects if the run's method cannot take them. */
export async function adjustRun(changes: Partial<TrainConfig>): Promise<void> {
  const worker = current;
  const steered = await worker?.call((api) => api.adjust(changes));
  if (worker === current) changeRun((run) => ({ ...run, ...steered }));
}

/** One at a time. True once the browser has been handed the file. */
export async function downloadZip(
  make: (onProgress: (bytes: number) => void) => Promise<ExportedZip | undefined>,
): Promise<boolean> {
  if (useRun.getState().exportedBytes !== undefined) return false;
  useRun.setState({ exportedBytes: 0, exportError: undefined, exportNotes: undefined });
  // Progress comes by another port, and may arrive late.
  const onProgress = (bytes: number): void =>
    useRun.setState(({ exportedBytes }) => (exportedBytes === undefined ? {} : { exportedBytes: bytes }));
  try {
    const made = await make(proxy(onProgress));
    if (made) download(made.fileName, made.zip);
    useRun.setState({ exportNotes: made?.notes });
    return made !== undefined;
  } catch (error) {
    useRun.setState({ exportError: messageOf(error) });
    return false;
  } finally {
    useRun.setState({ exportedBytes: undefined });
    releaseWorker();
  }
}

/** Without `model`, the run's latest stored weights. */
export function exportCheckpoint(id: number, format: string, model?: string, dtype?: string): Promise<boolean> {
  return downloadZip((onProgress) =>
    studio.call((api) => api.checkpointZip({ id, model, format, dtype, ...origins() }, onProgress)),
  );
}

/** The latest weights of the run in view. */
export async function exportRun(format: string, dtype?: string): Promise<boolean> {
  const [{ run }, worker] = [useRun.getState(), current];
  if (!run) return false;
  if (!worker || !(isActive(run) || run.unsaved)) return exportCheckpoint(run.id, format, undefined, dtype);
  const done = await downloadZip((onProgress) => worker.call((api) => api.export(format, onProgress, dtype)));
  if (done && run.unsaved && worker === current) changeRun((latest) => ({ ...latest, unsaved: 'exported' }));
  return done;
}

// The error was about the form as it stood then.
useDraft.subscribe((now, before) => {
  if (now.past !== before.past || now.future !== before.future) useRun.setState({ startError: undefined });
});
