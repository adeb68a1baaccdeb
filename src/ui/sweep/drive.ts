/** Trains the queue's runs, one after another. One tab does so at a time, and any other takes over when that one goes. */
import { departures } from '../../methods/registry.ts';
import type { QueuedRun } from '../../storage/records.ts';
import { isOwnScript } from '../../tasks/starters/scripts.ts';
import { useBenchmark } from '../benchmark/benchmark.ts';
import { mayRunReward } from '../rewards/consent.ts';
import { codeOf } from '../rewards/own-code.ts';
import { askToKeepStorage } from '../state/library.ts';
import { refreshQueue, useQueue } from '../state/queue.ts';
import { hasUnexportedWork, isActive } from '../state/run-record.ts';
import { failRun, startQueuedRun, useRun } from '../state/run.ts';
import { refreshRuns, useRuns } from '../state/runs.ts';
import { reportCrash, studio } from '../state/studio.ts';
import { isOver, placesOf, type Place } from './progress.ts';

const QUEUE_LOCK = 'rollout-studio:queue';
/** Starts that got no further than the one before. A run that takes its tab down would otherwise do so for ever. */
const MOST_TRIES = 3;
const POLL_MILLISECONDS = 1000;

const HOLDS = {
  stopped: 'You stopped a run.',
  departure: 'The next run sends text to another machine, and this page has no API key for it yet.',
  unstored: 'The last run could not be stored. Export its weights, and make room.',
};

/** Whether the user has seen, on this page, what the runs send away. API keys do not outlast a page. */
let isTold = false;
let isAsked = false;

function isBusy(): boolean {
  const { run, starting, exportedBytes } = useRun.getState();
  const isExporting = exportedBytes !== undefined;
  // What a failed run of the queue had not saved is a few seconds' work.
  const isQueued = useRuns.getState().runs?.some(({ id, queuedAs }) => id === run?.id && queuedAs);
  return (
    starting || isActive(run) || isExporting || (hasUnexportedWork(run) && !isQueued) || !!useBenchmark.getState().doing
  );
}

/** It sets no timer, since a hidden tab's are slowed. */
function until(holds: () => boolean): Promise<void> {
  return new Promise((resolve) => {
    const check = (): void => {
      if (!holds()) return;
      for (const end of ends) end();
      resolve();
    };
    const ends = [useRun.subscribe(check), useBenchmark.subscribe(check)];
    check();
  });
}

function note(id: string, changes: Partial<QueuedRun>): Promise<void> {
  return studio.call((api) => api.noteQueued(id, changes));
}

function hold(why: string | undefined): Promise<void> {
  return studio.call((api) => api.holdQueue(why));
}

async function train({ id, name, title, config, run: stored, tries: before }: Place): Promise<void> {
  if (!isTold && departures(config).length > 0) return hold(HOLDS.departure);
  const step = stored?.step ?? 0;
  const tries = { step, count: before?.step === step ? before.count + 1 : 1 };
  if (tries.count > MOST_TRIES) return note(id, { error: `It was cut off ${MOST_TRIES} times at step ${step}.` });
  await note(id, { tries });
  // The user may have started something meanwhile.
  if (isBusy()) return note(id, { tries: before });

  const startedAt = performance.now();
  const refusal = await startQueuedRun(
    stored ? { resume: { id: stored.id } } : { queued: { id, name, title, config } },
  );
  if (refusal !== undefined) return note(id, { error: refusal });
  const isStarted = isActive(useRun.getState().run);
  let wasPaused = false;
  await until(() => {
    const { run } = useRun.getState();
    wasPaused ||= run?.status === 'paused';
    // Nobody is there to press Resume.
    if (run?.status === 'paused' && run.hold?.cause === 'fault') failRun(run.hold.text);
    return !isActive(run);
  });

  const { run } = useRun.getState();
  if (isStarted && run?.status === 'failed') return note(id, { error: run.error ?? 'It failed.' });
  if (isStarted && run?.status === 'finished' && run.id > 0) {
    return note(id, { seconds: stored || wasPaused ? 0 : (performance.now() - startedAt) / 1000 });
  }
  await hold(isStarted && run && run.id < 0 ? HOLDS.unstored : HOLDS.stopped);
  await note(id, { tries: undefined });
}

async function nextPlace(): Promise<Place | undefined> {
  await Promise.all([refreshRuns(), refreshQueue()]);
  const [{ runs, hold: why }, stored] = [useQueue.getState(), useRuns.getState()];
  // Without the list, runs that have begun would begin again.
  if (stored.error !== undefined) throw new Error(stored.error);
  return why === undefined ? placesOf(runs, stored.runs).find((place) => !isOver(place)) : undefined;
}

async function trainAll(): Promise<void> {
  isAsked = false;
  for (let next = await nextPlace(); next; next = await nextPlace()) {
    if (isBusy()) await until(() => !isBusy());
    // In another tab, or in the worker of a page that has just gone. The end of a lock is not announced.
    else if (next.status === 'training') await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    else await train(next);
  }
}

export function driveQueue(): void {
  if (isAsked) return;
  isAsked = true;
  navigator.locks.request(QUEUE_LOCK, trainAll).catch(reportCrash);
}

/** Makes a change that the user has asked for, and lets the queue go on. */
async function goOnAfter(change?: () => Promise<void>): Promise<void> {
  isTold = true;
  // In line for the lock before the other tabs hear of it, so that the runs train here.
  await navigator.locks.request(QUEUE_LOCK, { ifAvailable: true }, async () => {
    driveQueue();
    await change?.();
    await hold(undefined);
  });
  driveQueue();
  await refreshQueue();
}

export const continueQueue = (): Promise<void> => goOnAfter();

export function retry({ id }: QueuedRun): Promise<void> {
  return goOnAfter(() => note(id, { error: undefined, tries: undefined }));
}

export async function dequeue(runs: readonly QueuedRun[]): Promise<void> {
  await studio.call((api) => api.dequeue(runs.map(({ id }) => id)));
  await refreshQueue();
}

/** Asks now whatever would be asked while nobody is there. False if the user refused some code. A queue that is over makes way. */
export async function enqueue(added: readonly QueuedRun[]): Promise<boolean> {
  for (const [name, code] of added.flatMap(({ config }) => [...codeOf(config)])) {
    if (!isOwnScript(code) && !(await mayRunReward(name, code))) return false;
  }
  askToKeepStorage();
  const earlier = placesOf(useQueue.getState().runs, useRuns.getState().runs);
  await goOnAfter(async () => {
    if (earlier.every(isOver)) await dequeue(earlier);
    await studio.call((api) => api.enqueue(added));
  });
  return true;
}
