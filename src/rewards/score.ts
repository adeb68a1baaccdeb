/** From groups to the rewards of `reward_funcs`: each one's value, their weighted sum, and their means for the log. */
import { mean, orNull, standardDeviation } from '../base/statistics.ts';
import type { SharedConfig } from '../config/keys.ts';
import { prepareToMatch } from '../tasks/matching/match.ts';
import type { Group, Metrics, Task } from '../tasks/task.ts';
import type { ProbedPiece, Reward, RewardContext, RewardValues } from './reward.ts';

export interface Score {
  /** Unweighted, by the name in `reward_funcs`. */
  readonly rewards: Readonly<Metrics>;
  /** The weighted sum. NaN leaves the rollout out of its group's statistics. */
  readonly reward: number;
  readonly probed?: readonly ProbedPiece[];
}

export interface Scores {
  /** [group][rollout] */
  readonly scores: readonly (readonly Score[])[];
  /** [group][reward], where they are not `reward_weights`. */
  readonly weights?: readonly (readonly number[])[];
  readonly metrics: Metrics;
  readonly notices: readonly string[];
}

/** A score as it is stored and shown. Null where there was no value. */
export interface Payment {
  /** Unweighted, by the name in `reward_funcs`. */
  readonly rewards: Readonly<Record<string, number | null>>;
  /** The weighted sum. Absent unless it is all that training would pay. */
  readonly reward?: number | null;
}

export function paymentOf({ rewards, reward }: Score, hasTotal: boolean): Payment {
  return {
    rewards: Object.fromEntries(Object.entries(rewards).map(([name, value]) => [name, orNull(value)])),
    reward: hasTotal ? orNull(reward) : undefined,
  };
}

export interface Rubric {
  readonly config: SharedConfig;
  readonly task: Task;
  /** Those of `reward_funcs` that are not the task's own. */
  readonly rewards: Readonly<Record<string, Reward>>;
}

export function knownRewards(rewards: readonly number[]): number[] {
  return rewards.filter((reward) => !Number.isNaN(reward));
}

/** In float32 and skipping NaN, as TRL's is. It is NaN only if every reward is. */
export function weightedSum(values: readonly number[], weights: readonly number[]): number {
  const terms = knownRewards(values.map((value, i) => Math.fround(Math.fround(value) * Math.fround(weights[i]))));
  return terms.length > 0 ? terms.reduce((total, term) => Math.fround(total + term)) : NaN;
}

export function rewardMetrics(
  names: readonly string[],
  scores: readonly Score[],
  logNameOf = (name: string): string => name,
): Metrics {
  const metrics: Metrics = {};
  for (const name of names) {
    const values = knownRewards(scores.map(({ rewards }) => rewards[name] ?? NaN));
    metrics[`rewards/${logNameOf(name)}/mean`] = mean(values);
    metrics[`rewards/${logNameOf(name)}/std`] = standardDeviation(values);
  }
  return metrics;
}

/** The NAME of `rewards/NAME/mean`. */
export function logName({ config, task, rewards }: Rubric, name: string): string {
  return name in config.custom_rewards ? name : (rewards[name]?.logName ?? task.logNames?.[name] ?? `${name}_reward`);
}

/** Starts on each group that ends while `draw` writes others. What is left then waits for `scoreGroups`. */
export async function scoringEarly(
  run: Rubric & { readonly context: RewardContext },
  draw: (onGroup: (group: Group) => void) => Promise<Group[]>,
): Promise<Group[]> {
  // The policy waits out a pause, and it alone may say that the run stands still.
  const context = { ...run.context, yield: () => Promise.resolve(run.context.signal?.throwIfAborted()) };
  let queue = Promise.resolve();
  let isDrawing = true;
  const groups = await draw((group) => {
    queue = queue.then(async () => {
      if (!isDrawing) return;
      await prepareToMatch(group.row.answers);
      for (const name of run.config.reward_funcs) await run.rewards[name]?.scoreEarly?.(group, context);
    });
    // It is awaited below, unless drawing fails first.
    queue.catch(() => undefined);
  }).finally(() => (isDrawing = false));
  await queue;
  return groups;
}

export async function scoreGroups(rubric: Rubric, groups: readonly Group[], context: RewardContext): Promise<Scores> {
  const { config, task, rewards } = rubric;
  const { position } = context;
  await prepareToMatch(groups.flatMap(({ row }) => row.answers));
  const names = config.reward_funcs.filter((name) => position !== undefined || !rewards[name]?.isForTrainingOnly);
  const given = new Map<string, RewardValues>();
  for (const name of names) if (name in rewards) given.set(name, await rewards[name].score(groups, context));

  const weights = task.weights?.(position) ?? config.reward_weights;
  const probed = [...given.values()].find((each) => each.probed)?.probed;
  const scores = groups.map(({ row, rollouts }, group) =>
    rollouts.map((rollout, i): Score => {
      const own = task.score(rollout, row, position);
      const values = names.map((name) => given.get(name)?.values[group][i] ?? own[name] ?? NaN);
      return {
        rewards: Object.fromEntries(names.map((name, k) => [name, values[k]])),
        reward: names.length === weights.length ? weightedSum(values, weights) : NaN,
        probed: probed?.[group][i],
      };
    }),
  );

  const metrics = {
    ...rewardMetrics(names, scores.flat(), (name) => logName(rubric, name)),
    ...(position && task.metrics(groups, position)),
  };
  for (const each of given.values()) Object.assign(metrics, each.metrics);
  const notices = [...given].flatMap(([name, { values, notices: own = [] }]) =>
    knownRewards(values.flat()).length > 0
      ? own
      : [...own, `The reward ${name} gave no value for any rollout of a batch.`],
  );
  return { scores, metrics, notices };
}
