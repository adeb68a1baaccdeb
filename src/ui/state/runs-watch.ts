/** Keeps the list of runs, and the run in view, in step with what every tab does. */
import { RUNS_CHANNEL, type RunSummary } from '../../workers/runs/protocol.ts';
import { coalesced } from './batch.ts';
import { currentStep, isActive, type RunRecord } from './run-record.ts';
import { showRun, useRun } from './run.ts';
import { loadStoredRun, refreshRuns, useRuns } from './runs.ts';
import { studio } from './studio.ts';

/** A tab that is closed or killed announces nothing; only its lock goes. */
const POLL_MILLISECONDS = 2000;

function isCurrent(run: RunRecord, { status, step }: RunSummary): boolean {
  // A full disk may have had no room for the failure.
  const agrees = run.status === status || (run.status === 'failed' && status === 'interrupted');
  return agrees && currentStep(run) === step;
}

async function followRunInView(): Promise<void> {
  const [{ run, starting }, { runs, error }] = [useRun.getState(), useRuns.getState()];
  if (!run || run.id < 0 || !runs || error) return;
  const stored = runs.find(({ id }) => id === run.id);
  if (stored && stored.title !== run.info.title) {
    useRun.setState({ run: { ...run, info: { ...run.info, title: stored.title } } });
  }
  if (starting || isActive(run) || run.unsaved || (stored && isCurrent(run, stored))) return;
  const latest = await loadStoredRun(run.id).catch(() => undefined);
  const now = useRun.getState();
  if (now.run?.id === run.id && !now.run.unsaved && !now.starting) showRun(latest);
}

async function showLastRun(): Promise<void> {
  await refreshRuns();
  const trained = (useRuns.getState().runs ?? []).filter(({ trainedAt }) => trainedAt !== undefined);
  const last = trained.sort((a, b) => b.trainedAt! - a.trainedAt!).at(0);
  const run = last && (await loadStoredRun(last.id));
  if (!useRun.getState().run) showRun(run);
  await studio.call((api) => api.sweepRuns());
}

export function watchRuns(): void {
  const refresh = coalesced(refreshRuns);
  new BroadcastChannel(RUNS_CHANNEL).addEventListener('message', refresh);
  useRuns.subscribe(coalesced(followRunInView));
  setInterval(() => {
    const { run } = useRun.getState();
    const isElsewhere = ({ id, status }: RunSummary): boolean =>
      status === 'training' && !(isActive(run) && run?.id === id);
    if (run?.status === 'elsewhere' || useRuns.getState().runs?.some(isElsewhere)) refresh();
  }, POLL_MILLISECONDS);
  // The Runs screen says why there is no storage.
  showLastRun().catch(() => undefined);
}
