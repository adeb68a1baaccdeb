/** Intervals of means over a few samples, such as seeds, by Student's t. */
import { mean, standardDeviation } from './statistics.ts';

/** `low` and `high` are NaN where the samples are too few to tell their spread. */
export interface Interval {
  readonly mean: number;
  readonly low: number;
  readonly high: number;
}

const MISS_RATE = 0.05;

/** The incomplete beta function, by its series of positive terms. x is below 1. */
function partialBeta(x: number, a: number, b: number): number {
  let total = 0;
  for (let k = 0, term = 1; term > total * 1e-16; k++) {
    total += term;
    term *= (x * (a + b + k)) / (a + 1 + k);
  }
  return (x ** a * (1 - x) ** b * total) / a;
}

/** The t that Student's distribution passes, on either side, with a chance of `missRate`. For up to 1,000 degrees. */
export function criticalT(degrees: number, missRate = MISS_RATE): number {
  const a = degrees / 2;
  const whole = partialBeta(0.5, a, 0.5) + partialBeta(0.5, 0.5, a);
  // Of degrees / (degrees + t²).
  let [low, high] = [0, 1];
  while (high - low > high * 1e-13) {
    const middle = (low + high) / 2;
    if (partialBeta(middle, a, 0.5) < missRate * whole) low = middle;
    else high = middle;
  }
  return Math.sqrt(degrees * (1 / high - 1));
}

/** Equal values have exactly their own mean and no variance, which rounding would blur into a difference. */
function summaryOf(values: readonly number[]): { centre: number; varianceOfMean: number } {
  return values.length > 1 && values.every((value) => value === values[0])
    ? { centre: values[0], varianceOfMean: 0 }
    : { centre: mean(values), varianceOfMean: standardDeviation(values) ** 2 / values.length };
}

function around(centre: number, variance: number, degrees: number, missRate?: number): Interval {
  const reach = variance > 0 ? criticalT(degrees, missRate) * Math.sqrt(variance) : variance;
  return { mean: centre, low: centre - reach, high: centre + reach };
}

/** At 95%. */
export function meanInterval(values: readonly number[]): Interval {
  const { centre, varianceOfMean } = summaryOf(values);
  return around(centre, varianceOfMean, values.length - 1);
}

/** Welch's, of the mean of `values` less that of `baseline`. So many `comparisons` hold together at 95% (Bonferroni). */
export function differenceInterval(values: readonly number[], baseline: readonly number[], comparisons = 1): Interval {
  const [one, other] = [summaryOf(values), summaryOf(baseline)];
  const variance = one.varianceOfMean + other.varianceOfMean;
  const share = one.varianceOfMean / variance;
  const degrees = 1 / (share ** 2 / (values.length - 1) + (1 - share) ** 2 / (baseline.length - 1));
  // Two scores out of a few rows often tie by chance, which does not show that there is no spread.
  const isChanceTie = variance === 0 && Math.min(values.length, baseline.length) < 3;
  return around(one.centre - other.centre, isChanceTie ? NaN : variance, degrees, MISS_RATE / comparisons);
}
