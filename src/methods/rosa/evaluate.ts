/** Held-out scores: where the policy's mass lies, where it should, and pass@k for each reward. */
import { mean, sum } from '../../base/statistics.ts';
import { passAtK } from '../../tasks/metrics/diversity.ts';
import type { Evaluation, Metrics } from '../../tasks/task.ts';
import { isSetFunction, type RosaConfig } from './config.ts';
import { meanRewards, objectiveValue, type Table } from './estimator.ts';
import { optimalMass, setObjectiveOf, totalVariation } from './optimum.ts';

/** One row's rewards, by name. Rows may have different numbers of them. */
export interface MarkedGroup extends Table {
  readonly names: readonly string[];
  /** For each rollout, whether it gave a reference answer. */
  readonly right: readonly boolean[];
}

/** Means over all rows. One that lacks the reward counts as 0. */
interface RewardDetail {
  readonly name: string;
  readonly weight: number;
  /** The share of rollouts that it pays for. */
  readonly mass: number;
  /** Absent where none can be computed. */
  readonly optimum?: number;
  /** Entry k - 1 is pass@k. */
  readonly passAtK: readonly number[];
}

export interface RosaDetail {
  readonly rewards: readonly RewardDetail[];
  /** Of giving a reference answer, whatever the rewards say. */
  readonly passAtK: readonly number[];
}

/** How many rewards get a metric of their own. The lists hold them all. */
export const MOST_LOGGED = 8;

/** A reward "pays" for a rollout from here up. */
const SUCCESS = 0.5;

function passCurve(successes: readonly (readonly boolean[])[]): number[] {
  return successes[0].map((_, k) =>
    mean(successes.map((each) => passAtK(each.length, each.filter(Boolean).length, k + 1))),
  );
}

/** The set function over as many groups of the training size as the samples make, or else the mean reward. */
function objectiveOf(config: RosaConfig, table: Table): number {
  const { rosa_objective: name, num_generations: size } = config;
  if (!isSetFunction(name)) return mean(meanRewards(table));
  const sets = Array.from({ length: Math.max(1, Math.floor(table.values[0].length / size)) }, (_, set) => ({
    ...table,
    values: table.values.map((row) => row.slice(set * size, (set + 1) * size)),
  }));
  return mean(sets.map((set) => objectiveValue(name, set, config.rosa_inverse_temperature)));
}

function optimaOf(config: RosaConfig, groups: readonly MarkedGroup[]): number[][] | undefined {
  const objective = setObjectiveOf(config);
  if (!objective) return undefined;
  const known = new Map<string, number[]>();
  return groups.map(({ weights }) => {
    const optimum = known.get(weights.join()) ?? (sum(weights) > 0 ? optimalMass(objective, weights) : []);
    known.set(weights.join(), optimum);
    return optimum;
  });
}

export function evaluateMarked(
  config: RosaConfig,
  groups: readonly MarkedGroup[],
  isOneHot: boolean,
): Evaluation<RosaDetail> {
  const { names } = groups.reduce((most, group) => (group.names.length > most.names.length ? group : most));
  const optima = isOneHot ? optimaOf(config, groups) : undefined;
  const rewards = names.map((name, k): RewardDetail => {
    const curve = passCurve(
      groups.map(({ values, right }) => right.map((_, i) => (values.at(k)?.[i] ?? 0) >= SUCCESS)),
    );
    return {
      name,
      weight: mean(groups.map(({ weights }) => weights.at(k) ?? 0)),
      mass: curve[0],
      optimum: optima && mean(optima.map((optimum) => optimum.at(k) ?? 0)),
      passAtK: curve,
    };
  });
  const curve = passCurve(groups.map(({ right }) => right));
  const [mass, optimum] = [rewards.map((reward) => reward.mass), rewards.map((reward) => reward.optimum ?? 0)];

  const metrics: Metrics = { reward: mean(groups.map((group) => objectiveOf(config, group))) };
  for (let k = 1; k <= curve.length; k *= 2) metrics[`rosa_pass@${k}`] = curve[k - 1];
  if (optima) metrics.rosa_distance = totalVariation(mass, optimum);
  if (isOneHot) metrics.rosa_total_mass = sum(mass);
  for (const reward of rewards.slice(0, MOST_LOGGED)) {
    metrics[`rosa_mass/${reward.name}`] = reward.mass;
    metrics[`rosa_pass@${curve.length}/${reward.name}`] = reward.passAtK[curve.length - 1];
    if (reward.optimum !== undefined) metrics[`rosa_optimum/${reward.name}`] = reward.optimum;
  }
  return {
    metrics,
    lists: { rosa_mass: mass, ...(optima && { rosa_optimum: optimum }) },
    detail: { rewards, passAtK: curve },
  };
}
