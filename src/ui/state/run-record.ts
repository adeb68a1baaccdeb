/** All that the page knows of a run: what was stored, and its worker's updates since, folded together. */
import { latestStep, withSteps } from '../../base/metric-log.ts';
import type { LoadedRun, RunUpdate, StepGroups } from '../../workers/runs/protocol.ts';
import { capitalised } from '../format.ts';

export type { StepGroups };

/** `elsewhere`: another tab is training it. */
export type RunStatus =
  'running' | 'paused' | 'stopping' | 'finished' | 'stopped' | 'failed' | 'interrupted' | 'elsewhere';

export interface RunRecord extends Omit<LoadedRun, 'status'> {
  readonly status: RunStatus;
  readonly tokensPerSecond: number;
  readonly secondsLeft: number;
  /** Why it last paused itself. */
  readonly hold?: { readonly cause: 'fault' | 'question' | 'departure'; readonly text: string };
  /** Set once it has ended with weights that only its worker holds. */
  readonly unsaved?: 'not exported' | 'exported';
}

export function recordOf(run: LoadedRun, whenTraining: RunStatus): RunRecord {
  const status = run.status === 'training' ? whenTraining : run.status;
  return { ...run, status, tokensPerSecond: NaN, secondsLeft: NaN };
}

export function withUpdate(run: RunRecord, update: Exclude<RunUpdate, { type: 'activity' }>): RunRecord {
  switch (update.type) {
    case 'notice':
      return run.notices.includes(update.text) ? run : { ...run, notices: [...run.notices, update.text] };
    case 'hold':
      return run.status === 'stopping' ? run : { ...run, status: 'paused', hold: update };
    case 'round':
      return { ...run, rounds: [...run.rounds, update] };
    case 'warm-up':
      return { ...run, warmUp: [...run.warmUp, { step: update.step, metrics: update.metrics }] };
    case 'step': {
      const { step, metrics, evaluation, groups, secondsLeft } = update;
      return {
        ...run,
        metrics: withSteps(run.metrics, [update]),
        heldOut: evaluation === undefined ? run.heldOut : [...run.heldOut, { step, metrics, detail: evaluation }],
        latestGroups: groups.length > 0 ? { step, groups } : run.latestGroups,
        tokensPerSecond: step > 0 ? update.tokensPerSecond : NaN,
        secondsLeft,
      };
    }
    case 'rewound':
      return { ...run, latestGroups: undefined, ...update.history };
    case 'ended':
      return {
        ...run,
        status: update.outcome,
        error: update.error,
        unsaved: update.unsaved ? 'not exported' : undefined,
      };
  }
}

/** In this tab. */
export function isActive(run: RunRecord | undefined): boolean {
  return run?.status === 'running' || run?.status === 'paused' || run?.status === 'stopping';
}

export function currentStep(run: RunRecord): number {
  return latestStep(run.metrics);
}

export function hasUnexportedWork(run: RunRecord | undefined): boolean {
  return run?.unsaved === 'not exported';
}

export function statusText(status: RunStatus): string {
  return status === 'elsewhere' ? 'Training in another tab' : capitalised(status);
}
