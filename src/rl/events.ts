/** What a run tells the world. All of it is plain data, so it crosses a worker's boundary as it is. */
import type { Score } from '../rewards/score.ts';
import type { Evaluation, Group, Metrics, Rollout } from '../tasks/task.ts';
import type { Round } from './hooks.ts';

/** What is being done, such as "rolling out", and how far it has come, if that can be told. */
export interface Progress {
  readonly phase: string;
  readonly done?: number;
  readonly total?: number;
}

export interface ScoredRollout extends Rollout, Score {
  readonly advantage: number;
  /** Under a grammar: each token's candidates. A set of more than 1,000 is null. */
  readonly allowedIds?: readonly (readonly number[] | null)[];
}

export interface ScoredGroup extends Pick<Group, 'row' | 'promptIds' | 'messages'> {
  readonly rollouts: readonly ScoredRollout[];
}

export type TrainingEvent =
  | { readonly type: 'notice'; readonly text: string }
  /** The run asks to be paused. Once it goes on, what failed is tried again. */
  | {
      readonly type: 'hold';
      readonly cause: 'fault' | 'question';
      readonly text: string;
      /** The run was already waiting for this answer when its checkpoint was written. */
      readonly isRepeat?: boolean;
    }
  | ({ readonly type: 'round'; readonly step: number } & Pick<Round, 'files' | 'round'>)
  | { readonly type: 'warm-up'; readonly step: number; readonly loss: number; readonly gradNorm: number }
  | {
      readonly type: 'step';
      /** From 1. Step 0 is the policy that RL starts from, and has held-out scores only. */
      readonly step: number;
      /** The step's line of `metrics.jsonl`, less `step`. It holds no timings, so equal runs give equal lines. */
      readonly metrics: Metrics;
      /** The line's lists of numbers. */
      readonly lists?: Evaluation['lists'];
      /** The rollouts that this step drew and kept; none when it reuses an earlier step's. */
      readonly groups: readonly ScoredGroup[];
      /** The method's `Evaluation.detail`, on steps with held-out scores. */
      readonly evaluation?: unknown;
      /** Rolling out and updating, without evaluation or pauses. */
      readonly seconds: number;
      readonly tokensPerSecond: number;
    };

export type StepEvent = Extract<TrainingEvent, { type: 'step' }>;
export type RoundEvent = Extract<TrainingEvent, { type: 'round' }>;
