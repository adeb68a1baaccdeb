import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mean } from './statistics.ts';
import { curveTable, meanAround, surveyOf, thinned, trend } from './curves.ts';
import { lineStyle } from '../ui/charts/style.ts';

const LENGTH = 100_000;
const STEPS = Float64Array.from({ length: LENGTH }, (_, step) => step);

test('thinning keeps a lone spike, dip or gap wherever it falls, and few points besides', () => {
  const places = fc.uniqueArray(fc.nat(LENGTH - 1), { minLength: 3, maxLength: 3 });
  fc.assert(
    fc.property(places, ([spike, dip, gap]) => {
      const y = STEPS.map(Math.sin);
      [y[spike], y[dip], y[gap]] = [9, -9, NaN];
      const steps = Array.from(thinned({ x: STEPS, y }).x);
      expect(steps).toEqual(expect.arrayContaining([0, spike, dip, gap, LENGTH - 1]));
      expect(steps).toEqual(steps.toSorted((a, b) => a - b));
      expect(steps.length).toBeLessThan(520);
      expect(surveyOf(y)).toMatchObject({ lowest: -9, highest: 9 });
    }),
    { seed: 1, numRuns: 20 },
  );
});

test('a short curve is drawn whole, and an empty one not at all', () => {
  const curve = { x: [1, 2, 3, 4], y: [0, 0, Infinity, 0] };
  expect(thinned(curve)).toEqual(curve);
  expect([thinned({ x: [], y: [] }), trend({ x: [], y: [] }, 1)]).toEqual(Array(2).fill({ x: [], y: [] }));
});

test('a mean takes in the measured values within reach, however unevenly they are spaced', () => {
  const point = fc.tuple(fc.nat(200), fc.oneof(fc.integer({ min: -99, max: 99 }), fc.constant(NaN)));
  const points = fc.uniqueArray(point, { minLength: 1, selector: ([x]) => x });
  fc.assert(
    fc.property(points, fc.nat(60), (pairs, reach) => {
      pairs.sort(([a], [b]) => a - b);
      const curve = { x: pairs.map(([x]) => x), y: pairs.map(([, y]) => y) };
      const expected = curve.x.map((at) =>
        mean(pairs.filter(([x, y]) => Math.abs(x - at) <= reach && !Number.isNaN(y)).map(([, y]) => y)),
      );
      expect(curve.x.map((_, index) => meanAround(curve, index, reach))).toEqual(expected);
    }),
    { seed: 1 },
  );
});

test('the trend of a long curve has few points, reaches both ends, and does not lag', () => {
  const { x, y } = trend({ x: STEPS, y: STEPS }, 100);
  expect(x.length).toBeLessThanOrEqual(257);
  expect([x[0], x[x.length - 1]]).toEqual([0, LENGTH - 1]);
  expect(y[50]).toBe(x[50]);
});

test('a table has every point of every curve, in step order', () => {
  const curves = [
    { name: 'a', x: [2, 10], y: [1, NaN] },
    { name: 'b', x: [0, 10], y: [3, 4] },
  ];
  expect(curveTable('step', curves)).toEqual({
    columns: ['step', 'a', 'b'],
    rows: [
      [0, undefined, 3],
      [2, 1, undefined],
      [10, NaN, 4],
    ],
  });
});

test('no two of the first 16 series look alike', () => {
  expect(new Set(Array.from({ length: 16 }, (_, index) => JSON.stringify(lineStyle(index)))).size).toBe(16);
});
