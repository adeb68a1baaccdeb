/** The runs that this browser holds, whichever tab trains them. */
import { create } from 'zustand';
import { messageOf } from '../../base/errors.ts';
import { methodOf, type TrainConfig } from '../../methods/registry.ts';
import type { RunSummary } from '../../workers/runs/protocol.ts';
import { recordOf, type RunRecord } from './run-record.ts';
import { useRun } from './run.ts';
import { studio } from './studio.ts';

interface RunsState {
  /** Newest first. Undefined until they have been read. */
  readonly runs?: readonly RunSummary[];
  /** Why they could not be. */
  readonly error?: string;
}

export const useRuns = create<RunsState>(() => ({}));

/** Whether what it trains takes a prompt. */
export function canBeAsked(config: TrainConfig): boolean {
  return !methodOf(config).kind;
}

export function refreshRuns(): Promise<void> {
  return studio
    .call((api) => api.listRuns())
    .then(
      (runs) => useRuns.setState({ runs, error: undefined }),
      (error: unknown) => useRuns.setState({ runs: [], error: messageOf(error) }),
    );
}

export async function loadStoredRun(id: number): Promise<RunRecord> {
  return recordOf(await studio.call((api) => api.loadRun(id)), 'elsewhere');
}

/** For the run in view, what the page already has. */
export async function loadRun(id: number): Promise<RunRecord> {
  const { run } = useRun.getState();
  return run?.id === id ? run : loadStoredRun(id);
}

export async function renameRun(id: number, title: string): Promise<void> {
  await studio.call((api) => api.renameRun(id, title));
  await refreshRuns();
}

/** Refuses a run that any tab is training. */
export async function deleteRun(id: number): Promise<void> {
  await studio.call((api) => api.deleteRun(id));
  await refreshRuns();
}
