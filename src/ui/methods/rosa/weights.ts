/** The weights that a run stands at, and what a move of them does to its figures. */
import { columnOf } from '../../../base/metric-log.ts';
import { normalised, sum } from '../../../base/statistics.ts';
import type { Metrics } from '../../../tasks/task.ts';
import type { RunRecord } from '../../state/run-record.ts';
import type { Stage } from '../stages.ts';
import { detailed, rewardLabel } from './stages.ts';

const LOGGED = 'rosa_weight/';

function differ(some: readonly number[], others: readonly number[]): boolean {
  return some.some((value, k) => Math.abs(value - others[k]) > 1e-6);
}

/** Those of the next batch. A move is in the config before it is logged, except in runs of earlier versions, which only logged it. */
export function weightsInForce(run: RunRecord, count: number): { name: string; weight: number }[] {
  const { metrics, settings, info } = run;
  const { rosa_rewards: list, reward_weights: ofFunctions, rosa_weights: given } = info.config;
  const weights = normalised(given ?? (list === 'functions' ? ofFunctions : new Array<number>(count).fill(1)));
  // Only the first few rewards are logged.
  const names = [...metrics.keys()].filter((name) => name.startsWith(LOGGED));
  const logged = (at: number): number[] => names.map((name) => columnOf(metrics, name).y.at(at)!);
  const isInConfig = settings?.rosa_weights ?? (given && differ(logged(0), weights));
  return weights.map((weight, k) => ({
    name: rewardLabel(names.at(k)?.slice(LOGGED.length) ?? `reward_${k + 1}`),
    weight: isInConfig ? weight : (logged(-1).at(k) ?? weight),
  }));
}

function targetOf(stage: Stage): number[] {
  const weights = detailed([stage]).flatMap(({ detail }) => detail.rewards.map(({ weight }) => weight));
  const optima = Object.keys(stage.metrics).filter((name) => name.startsWith('eval_rosa_optimum/'));
  return [...optima.map((name) => stage.metrics[name]), ...weights];
}

/** After a move, the start's distance is taken from the new optimum, and its objective cannot be compared. */
export function startAgainst(first: Stage, latest: Stage): Metrics {
  if (!differ(targetOf(first), targetOf(latest))) return first.metrics;
  const [before, now] = detailed([first, latest]).map(({ detail }) => detail.rewards);
  const gaps = now?.map(({ optimum = NaN }, k) => Math.abs(before[k].mass - optimum)) ?? [NaN];
  return { ...first.metrics, eval_reward: NaN, eval_rosa_distance: sum(gaps) / 2 };
}
