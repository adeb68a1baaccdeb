/** How good a set of calls is, and where to put the threshold. */
import { indices } from '../../../base/lists.ts';
import { sum } from '../../../base/statistics.ts';
import type { VerifiableRLConfig } from '../config.ts';
import type { Quality } from '../types.ts';
import { errorCostsOf, type Objective } from './settings.ts';

/** 0 with no true positive. */
export function f05Of({ tp, fp, fn }: Omit<Quality['counts'], 'tn'>): number {
  return tp === 0 ? 0 : (1.25 * tp) / (1.25 * tp + 0.25 * fn + fp);
}

/** Precision is NaN with no positive call, and recall with no positive row. */
export function qualityOf(
  probabilities: readonly number[],
  labels: Uint8Array,
  threshold: number,
  config: VerifiableRLConfig,
): Quality {
  const counts = { tp: 0, fp: 0, tn: 0, fn: 0 };
  probabilities.forEach((probability, row) => {
    counts[probability >= threshold ? (labels[row] ? 'tp' : 'fp') : labels[row] ? 'fn' : 'tn']++;
  });
  const { tp, fp, tn, fn } = counts;
  const { falsePositiveCost, falseNegativeCost } = errorCostsOf(config);
  return {
    f05: f05Of(counts),
    precision: tp / (tp + fp),
    recall: tp / (tp + fn),
    accuracy: (tp + tn) / labels.length,
    errorCost: (fp * falsePositiveCost + fn * falseNegativeCost) / labels.length,
    counts,
  };
}

/** Halfway between the last probability that the best cut calls positive and the first that it does not. */
export function bestF05Threshold(probabilities: readonly number[], labels: Uint8Array): number {
  const order = indices(labels.length).sort((a, b) => probabilities[b] - probabilities[a]);
  const positives = sum(labels);
  let [tp, best, threshold] = [0, -1, 0];
  order.forEach((row, rank) => {
    tp += labels[row];
    const next = probabilities[order[rank + 1]] as number | undefined;
    const score = f05Of({ tp, fp: rank + 1 - tp, fn: positives - tp });
    if (next !== probabilities[row] && score > best) {
      const middle = (probabilities[row] + (next ?? 0)) / 2;
      [best, threshold] = [score, middle === next ? probabilities[row] : middle];
    }
  });
  return threshold;
}

/** The one rule for the policy and for every baseline. It sees training rows only. */
export function thresholdFor(
  objective: Objective,
  config: VerifiableRLConfig,
  probabilities: readonly number[],
  labels: Uint8Array,
): number {
  return objective === 'f05' ? bestF05Threshold(probabilities, labels) : config.predict_threshold;
}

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
