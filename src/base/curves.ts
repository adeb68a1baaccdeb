/** From a curve of any length to the few points that are drawn. Only the first look at a curve reads all of it. */
import type { CsvTable } from './csv.ts';
import { nearestIndex, type Band, type Curve } from './metric-log.ts';

interface Survey {
  /** Infinity when nothing was measured, as `highest` is minus infinity. */
  readonly lowest: number;
  readonly highest: number;
  /** Of the values that are worth drawing, in order. */
  readonly outline: readonly number[];
}

/** At most this many buckets, and more than half as many. */
const BUCKETS = 256;

/** Remembers a result for as long as its values live. */
function once<Result>(compute: (y: Curve['y']) => Result): (y: Curve['y']) => Result {
  const results = new WeakMap<Curve['y'], Result>();
  return (y) => {
    const result = results.get(y) ?? compute(y);
    results.set(y, result);
    return result;
  };
}

/** Of each bucket of values, keeps the lowest, the highest and the first gap: a stride would miss them. */
export const surveyOf = once((y): Survey => {
  // A power of two, so that the buckets stay put, and the line keeps still, as values arrive.
  const size = 2 ** Math.max(0, Math.ceil(Math.log2(y.length / BUCKETS)));
  const kept = new Set([0, y.length - 1]);
  let lowest = Infinity;
  let highest = -Infinity;
  for (let first = 0; first < y.length; first += size) {
    let lowAt = -1;
    let highAt = -1;
    let gapAt = -1;
    for (let index = first, end = Math.min(first + size, y.length); index < end; index++) {
      const value = y[index];
      if (!Number.isFinite(value)) {
        if (gapAt < 0) gapAt = index;
        continue;
      }
      if (lowAt < 0 || value < y[lowAt]) lowAt = index;
      if (highAt < 0 || value > y[highAt]) highAt = index;
    }
    kept.add(lowAt).add(highAt).add(gapAt);
    if (lowAt >= 0) [lowest, highest] = [Math.min(lowest, y[lowAt]), Math.max(highest, y[highAt])];
  }
  const outline = [...kept].filter((index) => index >= 0 && index < y.length).sort((a, b) => a - b);
  return { lowest, highest, outline };
});

const runningTotals = once((y) => {
  const sums = new Float64Array(y.length + 1);
  const counts = new Uint32Array(y.length + 1);
  for (let index = 0; index < y.length; index++) {
    const measured = Number.isFinite(y[index]);
    sums[index + 1] = sums[index] + (measured ? y[index] : 0);
    counts[index + 1] = counts[index] + (measured ? 1 : 0);
  }
  return { sums, counts };
});

export function thinned({ x, y }: Curve): Curve {
  const { outline } = surveyOf(y);
  return { x: outline.map((index) => x[index]), y: outline.map((index) => y[index]) };
}

/** The mean of the measured values whose `x` is within `reach` of that at `index`. NaN if there are none. */
export function meanAround({ x, y }: Curve, index: number, reach: number): number {
  const { sums, counts } = runningTotals(y);
  const [start, end] = [x[index] - reach, x[index] + reach];
  const [first, last] = [nearestIndex(x, start), nearestIndex(x, end)];
  const from = x[first] < start ? first + 1 : first;
  const to = x[last] > end ? last : last + 1;
  return (sums[to] - sums[from]) / (counts[to] - counts[from]);
}

/** A centred moving mean, which does not lag, at no more places than can be told apart. */
export function trend(curve: Curve, reach: number): Curve {
  const { length } = curve.x;
  const stride = 2 ** Math.max(0, Math.ceil(Math.log2(length / BUCKETS)));
  const count = length === 0 ? 0 : Math.ceil((length - 1) / stride) + 1;
  const indices = Array.from({ length: count }, (_, place) => Math.min(place * stride, length - 1));
  return { x: indices.map((index) => curve.x[index]), y: indices.map((index) => meanAround(curve, index, reach)) };
}

/** Along its top and back along its bottom, across any gaps. Above 0, `reach` smooths both as `trend` does. */
export function bandOutline({ x, y, band }: Band, reach = 0): Curve {
  const [top, bottom] = [band?.high ?? y, band?.low ?? y].map((edge) => {
    const drawn = reach > 0 ? trend({ x, y: edge }, reach) : thinned({ x, y: edge });
    return Array.from(drawn.x, (at, index) => [at, drawn.y[index]]).filter(([, value]) => Number.isFinite(value));
  });
  const points = [...top, ...bottom.reverse()];
  return { x: points.map(([at]) => at), y: points.map(([, value]) => value) };
}

/** From data to pixels. */
export interface Scales {
  readonly x: (value: number) => number;
  readonly y: (value: number) => number;
}

/** For SVG. */
export function linePath({ x, y }: Curve, scales: Scales): string {
  let path = '';
  for (let index = 0; index < x.length; index++) {
    if (!Number.isFinite(y[index])) continue;
    const command = Number.isFinite(y[index - 1]) ? 'L' : 'M';
    path += `${command}${scales.x(x[index]).toFixed(1)} ${scales.y(y[index]).toFixed(1)}`;
  }
  return path;
}

/** Every point of every curve, with a row for each `x` that any of them has. */
export function curveTable(xName: string, curves: readonly (Curve & { readonly name: string })[]): CsvTable {
  const rows = new Map<number, (number | undefined)[]>();
  curves.forEach(({ x, y }, column) => {
    for (let index = 0; index < x.length; index++) {
      const row = rows.get(x[index]) ?? [x[index], ...curves.map(() => undefined)];
      row[column + 1] = y[index];
      rows.set(x[index], row);
    }
  });
  return {
    columns: [xName, ...curves.map(({ name }) => name)],
    rows: [...rows].sort(([a], [b]) => a - b).map(([, row]) => row),
  };
}
