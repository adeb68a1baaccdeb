/** How good a set of calls is, and where to put the threshold. */
import { sum } from '../../../base/statistics.ts';
import type { VerifiableRLConfig } from '../config.ts';
import { indices } from '../masks.ts';
import type { Quality } from '../types.ts';
import { errorCostsOf, type Objective } from './objective.ts';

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
