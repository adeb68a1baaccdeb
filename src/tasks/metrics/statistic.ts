/**
 * A metric as a function of how many times each row counts. With every weight at 1 it gives the metric itself, and a
 * bootstrap only changes the weights, so outputs are read once however many resamples there are.
 */
import { Random } from '../../base/random.ts';
import { sum } from '../../base/statistics.ts';

/** A weight for each row. */
export type Weights = Float64Array;

/** NaN when there is nothing to measure. */
export type Statistic = (weights: Weights) => number;
export type Statistics = Record<string, Statistic>;

/** For each row, its items. */
export type ByRow<Item> = readonly (readonly Item[])[];

export function once(rowCount: number): Weights {
  return new Float64Array(rowCount).fill(1);
}

export function valuesOf(statistics: Statistics, rowCount: number): Record<string, number> {
  const weights = once(rowCount);
  return Object.fromEntries(Object.entries(statistics).map(([name, statistic]) => [name, statistic(weights)]));
}

/** Of one value a row. */
export function totalOf(values: readonly number[]): Statistic {
  const packed = Float64Array.from(values);
  return (weights) => {
    let total = 0;
    for (let row = 0; row < packed.length; row++) total += weights[row] * packed[row];
    return total;
  };
}

export function countOf(rows: ByRow<unknown>): Statistic {
  return totalOf(rows.map(({ length }) => length));
}

export function ratioOf(top: Statistic, bottom: Statistic): Statistic {
  return (weights) => {
    const divisor = bottom(weights);
    return divisor === 0 ? NaN : top(weights) / divisor;
  };
}

/** Over the items of all rows together. */
export function meanOf<Item>(rows: ByRow<Item>, valueOf: (item: Item) => number | boolean): Statistic {
  return ratioOf(totalOf(rows.map((items) => sum(items.map((item) => Number(valueOf(item)))))), countOf(rows));
}

export function rowMeanOf(values: readonly number[]): Statistic {
  return ratioOf(totalOf(values), totalOf(values.map(() => 1)));
}

/** With n - 1 in the denominator. */
export function deviationOf<Item>(rows: ByRow<Item>, valueOf: (item: Item) => number): Statistic {
  // Measured from one of the values, so that equal values give exactly 0.
  const first = rows.find(({ length }) => length > 0);
  const origin = first ? valueOf(first[0]) : 0;
  const [mean, meanSquare] = [1, 2].map((power) => meanOf(rows, (item) => (valueOf(item) - origin) ** power));
  const countAt = countOf(rows);
  return (weights) => {
    const count = countAt(weights);
    return count < 2 ? NaN : Math.sqrt((Math.max(0, meanSquare(weights) - mean(weights) ** 2) * count) / (count - 1));
  };
}

/** The root mean square distance of a value from the mean of its stratum. */
export function deviationWithinOf<Item>(
  rows: ByRow<Item>,
  strata: number,
  stratumOf: (item: Item) => number,
  valueOf: (item: Item) => number,
): Statistic {
  const origins = new Map(rows.flat().map((item) => [stratumOf(item), valueOf(item)]));
  const moments = [0, 1, 2].map((power) =>
    binTotalsOf(rows, strata, stratumOf, (item) => (valueOf(item) - origins.get(stratumOf(item))!) ** power),
  );
  return (weights) => {
    const [counts, totals, squares] = moments.map((moment) => moment(weights));
    const spreads = counts.map((count, bin) => (count > 0 ? squares[bin] - totals[bin] ** 2 / count : 0));
    return Math.sqrt(Math.max(0, sum(spreads)) / sum(counts));
  };
}

/** A total for each of `binCount` bins. */
export function binTotalsOf<Item>(
  rows: ByRow<Item>,
  binCount: number,
  binOf: (item: Item) => number,
  valueOf: (item: Item) => number | boolean,
): (weights: Weights) => Float64Array {
  const entries = rows.flatMap((items, row) => {
    const totals = new Map<number, number>();
    for (const item of items) totals.set(binOf(item), (totals.get(binOf(item)) ?? 0) + Number(valueOf(item)));
    return [...totals].filter(([, value]) => value !== 0).map(([bin, value]) => ({ row, bin, value }));
  });
  const owners = Uint32Array.from(entries, ({ row }) => row);
  const bins = Uint32Array.from(entries, ({ bin }) => bin);
  const values = Float64Array.from(entries, ({ value }) => value);
  return (weights) => {
    const totals = new Float64Array(binCount);
    for (let i = 0; i < values.length; i++) totals[bins[i]] += weights[owners[i]] * values[i];
    return totals;
  };
}

// Seeded bootstrap intervals. Rows are resampled whole, since the samples and answers of one row are not independent.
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
