/** The one cut-off on a number that best separates the classes, as a decision stump finds it. */
import { sum } from '../../../base/statistics.ts';

export interface Cut {
  /** Halfway between the neighbouring values. */
  readonly at: number;
  /** Of calling one side positive and the other negative, whichever way round is better. */
  readonly errors: number;
}

/** By Gini impurity. Missing numbers are passed over. Undefined when the others are all alike. */
export function bestCut(numbers: readonly (number | undefined)[], labels: ArrayLike<number>): Cut | undefined {
  const sorted = numbers
    .flatMap((number, row) => (number === undefined ? [] : { number, label: labels[row] }))
    .sort((a, b) => a.number - b.number);
  const positives = sum(sorted.map(({ label }) => label));
  const impurity = (ones: number, count: number): number => (ones * (count - ones)) / count;
  let best: Cut | undefined;
  for (let below = 1, ones = 0, least = Infinity; below < sorted.length; below++) {
    ones += sorted[below - 1].label;
    const mixed = impurity(ones, below) + impurity(positives - ones, sorted.length - below);
    if (sorted[below].number === sorted[below - 1].number || mixed >= least) continue;
    const errors = below - ones + (positives - ones);
    least = mixed;
    best = {
      at: sorted[below - 1].number / 2 + sorted[below].number / 2,
      errors: Math.min(errors, sorted.length - errors),
    };
  }
  return best;
}
