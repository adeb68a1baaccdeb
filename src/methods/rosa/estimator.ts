/** Advantages from a table of rewards: ROSA's leave-one-out set estimator, and the baselines that it is compared with. */
import { mean, sum } from '../../base/statistics.ts';
import { isSetFunction, type RosaBaseline, type RosaConfig, type SetFunction } from './config.ts';

/** One group's rewards. */
export interface Table {
  /** [reward][rollout] */
  readonly values: readonly (readonly number[])[];
  /** They add up to 1. */
  readonly weights: readonly number[];
}

export type Objective = Pick<RosaConfig, 'rosa_objective' | 'rosa_inverse_temperature' | 'rosa_diversity_weight'>;

/** Softmax is a softmax-weighted average, not log-sum-exp. */
function setValue(name: SetFunction, values: readonly number[], inverseTemperature = 1): number {
  const best = Math.max(...values);
  // Rounding must not give a flat group an advantage, which Adam would blow up to a full step.
  if (name === 'max' || values.every((value) => value === best)) return best;
  if (name === 'mean') return mean(values);
  const shares = values.map((value) => Math.exp(inverseTemperature * (value - best)));
  return sum(values.map((value, i) => value * shares[i])) / sum(shares);
}

export function objectiveValue(name: SetFunction, { values, weights }: Table, inverseTemperature = 1): number {
  return sum(values.map((row, k) => weights[k] * setValue(name, row, inverseTemperature)));
}

/** What each rollout adds to the set's value. */
export function leaveOneOut(name: SetFunction, table: Table, inverseTemperature = 1): number[] {
  const whole = objectiveValue(name, table, inverseTemperature);
  return table.values[0].map((_, i) => {
    const values = table.values.map((row) => row.toSpliced(i, 1));
    return whole - objectiveValue(name, { ...table, values }, inverseTemperature);
  });
}

export function meanRewards({ values, weights }: Table): number[] {
  return values[0].map((_, i) => sum(values.map((row, k) => weights[k] * row[i])));
}

/** For each rollout, the share of the others whose answer is another. */
export function distances(answers: readonly unknown[]): number[] {
  return answers.map((answer) => answers.filter((other) => other !== answer).length / (answers.length - 1));
}

function reshaped(name: RosaBaseline, table: Table, answers: readonly string[], diversityWeight: number): number[] {
  const { values, weights } = table;
  const apart = distances(answers);
  return meanRewards(table).map((reward, i) => {
    switch (name) {
      case 'multiplicative_diversity':
        return reward * apart[i];
      case 'additive_diversity':
        return reward + diversityWeight * apart[i];
      case 'ensemble_min':
        return Math.min(...values.flatMap((row, k) => (weights[k] > 0 ? row[i] : [])));
      case 'mean_minus_std':
        return reward - Math.sqrt(sum(values.map((row, k) => weights[k] * (row[i] - reward) ** 2)));
    }
  });
}

/** Mean is plain policy gradient, and each baseline is that on one reshaped reward. */
export function advantagesOf(objective: Objective, table: Table, answers: readonly string[]): number[] {
  const { rosa_objective: name } = objective;
  if (name !== 'mean' && isSetFunction(name)) return leaveOneOut(name, table, objective.rosa_inverse_temperature);
  const rewards =
    name === 'mean' ? meanRewards(table) : reshaped(name, table, answers, objective.rosa_diversity_weight);
  return leaveOneOut('mean', { values: [rewards], weights: [1] });
}
