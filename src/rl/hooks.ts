/** Where a method takes part in a run. The trainer knows no method by name. */
import type { SharedConfig } from '../config/keys.ts';
import type { Memory, Reward, RewardContext } from '../rewards/reward.ts';
import { scoreGroups, type Rubric, type Scores } from '../rewards/score.ts';
import type { Evaluation, Group, RunPosition } from '../tasks/task.ts';

/** What a method did between two steps. */
export interface Round {
  /** Plain data by file name, as it now stands. The run's folder holds the latest, and its log all of them. */
  readonly files: Readonly<Record<string, unknown>>;
  /** The round that has just ended, from 1, if one has. */
  readonly round?: number;
  readonly notices: readonly string[];
  /** If set, the run waits for the user. */
  readonly question?: string;
}

/** For a method that divides a run into rounds, and works between them. What it keeps belongs in its `memory`. */
export interface RoundHooks {
  /** The update of the batch that was scored last has been applied. A step that is abandoned must leave no trace. */
  commit(): void;
  /** Held-out rows are scored at a round's end. */
  endsAt(position: RunPosition): boolean;
  /** Asked before the first step, and after each. */
  isDue(position: RunPosition): boolean;
  between(position: RunPosition, context: RewardContext): Promise<Round>;
}

export interface Hooks<Config = SharedConfig> {
  /** What the user should know before training. */
  readonly notices?: readonly string[];
  /** Rewards that live on the method's own state. */
  readonly rewards?: Readonly<Record<string, Reward>>;
  /** Makes other scores from those of `reward_funcs`. */
  rescore?(groups: readonly Group[], scores: Scores, context: RewardContext): Scores | Promise<Scores>;
  /** [group][rollout]. They replace the group-mean baseline, and go to the loss as they are. */
  advantages?(groups: readonly Group[], scores: Scores, position: RunPosition): number[][];
  /** Adds to the task's held-out scores. */
  evaluate?(groups: readonly Group[], scores: Scores): Evaluation;
  readonly memory?: Memory;
  readonly rounds?: RoundHooks;
  /** Changes some of its keys from the next batch on. Throws an InputError for values that it cannot take. */
  adjust?(changes: Partial<Config>): void;
  /** The keys that `adjust` takes, as they will be for the next batch. */
  settings?(): Partial<Config>;
}

/** Held-out rows have no `position`. */
export async function score(
  run: Rubric & { readonly hooks: Hooks; readonly context: RewardContext },
  groups: readonly Group[],
  position?: RunPosition,
): Promise<Scores> {
  const context = { ...run.context, position };
  const scores = await scoreGroups(run, groups, context);
  return run.hooks.rescore?.(groups, scores, context) ?? scores;
}
