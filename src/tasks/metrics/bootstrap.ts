/** Seeded bootstrap intervals. Rows are resampled whole, since the samples and answers of one row are not independent. */
import { Random } from '../../base/random.ts';
import type { Weights } from './statistic.ts';

const BOOTSTRAP_STREAM = 0xb007;
const TAIL = 0.025;

/** Resample number `index` is the same for every caller, so that two models can be compared row by row. */
export function resample(rowCount: number, index: number): Weights {
  const random = new Random(BOOTSTRAP_STREAM, index);
  const weights = new Float64Array(rowCount);
  for (let draw = 0; draw < rowCount; draw++) weights[random.integer(rowCount)]++;
  return weights;
}

/**
 * The central 95% of a metric's resampled values, or undefined if most resamples had none. It is stretched to hold
 * `value`: resampling only ever adds noise to an ECE, so that of a calibrated model can lie below them all.
 */
export function intervalOf(value: number, resampled: Float64Array): [low: number, high: number] | undefined {
  const sorted = resampled.filter((each) => !Number.isNaN(each)).sort();
  if (Number.isNaN(value) || sorted.length <= resampled.length / 2) return undefined;
  const cut = Math.floor(TAIL * sorted.length);
  return [Math.min(value, sorted[cut]), Math.max(value, sorted[sorted.length - 1 - cut])];
}
