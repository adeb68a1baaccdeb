/** Where the rollout browser stands. It is kept while other screens are in view. */
import { create } from 'zustand';
import type { StepGroups } from '../state/run-record.ts';
import { useRun } from '../state/run.ts';
import { goTo } from '../state/screen.ts';

interface Place {
  /** Undefined for the run in view or, failing that, the newest. */
  readonly runId?: number;
  /** Undefined follows the latest. */
  readonly step?: number;
  /** A step that was seen as it was trained, and may not be among those stored. */
  readonly held?: StepGroups;
  readonly groupIndex: number;
}

export const usePlace = create<Place>(() => ({ groupIndex: 0 }));

export function browseRollouts(runId: number, held?: StepGroups, groupIndex = 0): void {
  usePlace.setState({ runId, step: held?.step, held, groupIndex });
  goTo('rollouts');
}

// A run that has just been started is the one to look at.
useRun.subscribe(({ run }, before) => {
  if (run && run.id !== before.run?.id) usePlace.setState({ groupIndex: 0 }, true);
});
