import { useCallback } from 'react';
import { nearestIndex } from '../../base/metric-log.ts';
import type { StepGroups } from '../state/run-record.ts';
import { origins } from '../state/settings.ts';
import { studio } from '../state/studio.ts';
import { useLoaded } from '../state/use-loaded.ts';

interface Groups {
  /** Those that have rollouts to show, in order. Undefined until they are known. */
  readonly steps?: readonly number[];
  /** Until the step that was asked for arrives, the one before it. */
  readonly shown?: StepGroups;
  readonly error?: string;
}

interface Wanted {
  readonly runId: number;
  /** How far the run has come. When it changes, so may the steps that are stored. */
  readonly runStep: number;
  /** Undefined for the latest. */
  readonly step: number | undefined;
  /** Steps that need no loading. */
  readonly atHand: readonly StepGroups[];
}

/** The rollouts of one run, which must not change. */
export function useGroups({ runId, runStep, step, atHand }: Wanted): Groups {
  const list = useCallback(
    async () => (runId < 0 ? [] : studio.call((api) => api.rolloutSteps(runId))),
    // eslint-disable-next-line react-hooks/exhaustive-deps -- `runStep` only says when to look again.
    [runId, runStep],
  );
  const { value: stored, error } = useLoaded(list);

  const steps = stored && [...new Set([...stored, ...atHand.map((each) => each.step)])].sort((a, b) => a - b);
  const target = steps?.at(step === undefined ? -1 : nearestIndex(steps, step));
  const ready = atHand.find((each) => each.step === target);
  const missing = ready ? undefined : target;

  const loaded = useLoaded(
    useCallback(
      async () => (missing === undefined ? undefined : studio.call((api) => api.loadGroups(runId, missing, origins()))),
      [runId, missing],
    ),
  );
  return { steps, shown: ready ?? loaded.value ?? atHand.at(0), error: error ?? loaded.error };
}
