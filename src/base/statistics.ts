export function sum(values: Iterable<number>): number {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

/** NaN when there is nothing to average. */
export function mean(values: readonly number[]): number {
  return sum(values) / values.length;
}

/** With n - 1 in the denominator, as in PyTorch; NaN for fewer than two values. */
export function standardDeviation(values: readonly number[]): number {
  if (values.length < 2) return NaN;
  const centre = mean(values);
  return Math.sqrt(sum(values.map((value) => (value - centre) ** 2)) / (values.length - 1));
}

/** Interpolated between neighbours, as NumPy's is; NaN for no values. */
export function quantile(values: readonly number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const place = share * (sorted.length - 1);
  const [below, above] = [sorted[Math.floor(place)], sorted[Math.ceil(place)]];
  return below + (above - below) * (place - Math.floor(place));
}

/** Scaled to a total of 1. */
export function normalised(weights: readonly number[]): number[] {
  const total = sum(weights);
  return weights.map((weight) => weight / total);
}

export function threeDigits(value: number): string {
  return Number.isFinite(value) ? String(Number(value.toPrecision(3))) : '-';
}

/** As JSON holds it. */
export function orNull(value: number): number | null {
  return Number.isNaN(value) ? null : value;
}

/** Pearson's. NaN if either list does not vary. */
export function correlation(xs: readonly number[], ys: readonly number[]): number {
  const [x, y] = [mean(xs), mean(ys)];
  const covariance = sum(xs.map((value, i) => (value - x) * (ys[i] - y))) / (xs.length - 1);
  return covariance / (standardDeviation(xs) * standardDeviation(ys));
}
