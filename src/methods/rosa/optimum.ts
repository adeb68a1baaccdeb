/**
 * The best policy when each reward pays 1 for answers of its own and 0 for all others, and the weights that make a
 * given policy the best. With p the mass on a reward's answers, the objective is the sum of weight x G(p), where G is
 * concave. So at the optimum weight x G'(p) is the same for every reward that has any mass.
 */
import { normalised, sum } from '../../base/statistics.ts';
import { isSetFunction, type RosaConfig, type SetFunction } from './config.ts';

export interface SetObjective {
  readonly name: SetFunction;
  /** `num_generations` */
  readonly size: number;
  readonly inverseTemperature: number;
}

const HALVINGS = 48;

/** Undefined for a baseline, which has no set function. */
export function setObjectiveOf(config: RosaConfig): SetObjective | undefined {
  const { rosa_objective: name, num_generations: size, rosa_inverse_temperature: inverseTemperature } = config;
  return isSetFunction(name) ? { name, size, inverseTemperature } : undefined;
}

/** G'(p): what one more success adds, averaged over how many of the other rollouts succeed. */
function slopeAt({ name, size, inverseTemperature }: SetObjective, mass: number): number {
  if (name === 'max') return size * (1 - mass) ** (size - 1);
  const boost = name === 'softmax' ? Math.exp(inverseTemperature) : 1;
  const valueOf = (successes: number): number => (successes * boost) / (successes * boost + size - successes);
  let [slope, ways] = [0, 1];
  for (let others = 0; others < size; others++) {
    slope += ways * mass ** others * (1 - mass) ** (size - 1 - others) * (valueOf(others + 1) - valueOf(others));
    ways *= (size - 1 - others) / (others + 1);
  }
  return size * slope;
}

/** Where a falling function on [0, `high`] crosses 0. */
function rootOf(falling: (x: number) => number, high: number): number {
  let low = 0;
  if (falling(low) <= 0) return low;
  for (let halving = 0; halving < HALVINGS; halving++) {
    const middle = (low + high) / 2;
    if (falling(middle) > 0) low = middle;
    else high = middle;
  }
  return (low + high) / 2;
}

/** The paper's Proposition 4.2. The lightest rewards are given up one at a time, until all that are left have mass. */
function maxOptimum(weights: readonly number[], size: number): number[] {
  const costs = weights.map((weight) => weight ** (-1 / (size - 1)));
  const served = costs.filter(Number.isFinite).sort((a, b) => a - b);
  const massOf = (cost: number): number => (cost < Infinity ? 1 - ((served.length - 1) * cost) / sum(served) : 0);
  while (massOf(served[served.length - 1]) <= 0) served.pop();
  return costs.map((cost) => Math.max(0, massOf(cost)));
}

/** Under Mean, any mix of the heaviest rewards is as good as the even one that this gives. */
export function optimalMass(objective: SetObjective, weights: readonly number[]): number[] {
  const heaviest = Math.max(...weights);
  if (objective.name === 'max') return maxOptimum(weights, objective.size);
  if (objective.name === 'mean') return normalised(weights.map((weight) => Number(weight === heaviest)));
  const massesAt = (level: number): number[] =>
    weights.map((weight) => rootOf((mass) => weight * slopeAt(objective, mass) - level, 1));
  return normalised(massesAt(rootOf((level) => sum(massesAt(level)) - 1, heaviest * slopeAt(objective, 0))));
}

/** Undefined under Mean, which cannot be steered to a mix. */
export function weightsFor(objective: SetObjective, wanted: readonly number[]): number[] | undefined {
  if (objective.name === 'mean') return undefined;
  const masses = normalised(wanted);
  if (masses.includes(1)) return masses;
  return normalised(masses.map((mass) => (mass > 0 ? 1 / slopeAt(objective, mass) : 0)));
}

/** Whatever mass each leaves over lies on answers that no reward pays for. */
export function totalVariation(a: readonly number[], b: readonly number[]): number {
  return (sum(a.map((mass, k) => Math.abs(mass - b[k]))) + Math.abs(sum(a) - sum(b))) / 2;
}
