/** What the Evaluate screen is at. It imports no other code, so that the shell can watch it. */
import { create } from 'zustand';
import type { EvaluationProgress } from '../../workers/evaluations/protocol.ts';
import type { Activity } from '../../workers/protocol.ts';

interface Running extends EvaluationProgress {
  readonly cancelling?: boolean;
}

interface EvaluatingState {
  readonly running?: Running;
  /** The label of a panel's check that is shown in place of the models, and what such a check is doing. */
  readonly subject?: string;
  readonly checking?: Activity;
}

export const useEvaluating = create<EvaluatingState>(() => ({}));
