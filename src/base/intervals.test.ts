import { expect, it } from 'vitest';
import { criticalT, differenceInterval, meanInterval } from './intervals.ts';
import { indices } from './lists.ts';
import { Random } from './random.ts';

it.each([
  [1, 0.05, 12.706204736174694],
  [2, 0.05, 4.302652729749462],
  [2.7, 0.05, 3.3921483831737507],
  [30, 0.05, 2.0422724563012378],
  [999, 0.05, 1.9623414611334493],
  [1, 0.00025, 2546.4789585697795],
  [4, 0.01, 4.604094871349992],
])("has SciPy's t for %d degrees at %d", (degrees, missRate, t) =>
  expect(criticalT(degrees, missRate) / t).toBeCloseTo(1, 9),
);

it("has SciPy's interval of a difference", () => {
  const { low, high } = differenceInterval([0.61, 0.66, 0.58, 0.7], [0.5, 0.52, 0.47]);
  expect(low).toBeCloseTo(0.060073946091302205, 10);
  expect(high).toBeCloseTo(0.22159272057536442, 10);
});

it('has no interval for one value, and none but the value for equal ones', () => {
  expect(meanInterval([0.3])).toEqual({ mean: 0.3, low: NaN, high: NaN });
  expect(meanInterval([0.1, 0.1, 0.1])).toEqual({ mean: 0.1, low: 0.1, high: 0.1 });
  expect(differenceInterval([0.1, 0.1, 0.1], [0.1, 0.1, 0.1, 0.1])).toEqual({ mean: 0, low: 0, high: 0 });
  expect(differenceInterval([1, 2, 3], [0]).low).toBeNaN();
  expect(differenceInterval([0.5, 0.5], [0.25, 0.25]).low).toBeNaN();
});

it.each([1, 5])('finds a difference among %d alike settings about once in twenty at most', (comparisons) => {
  const random = new Random(1);
  const seeds = (): number[] => indices(3).map(() => random.normal());
  const alarms = indices(1000).filter(() => {
    const baseline = seeds();
    const intervals = indices(comparisons).map(() => differenceInterval(seeds(), baseline, comparisons));
    return intervals.some(({ low, high }) => low > 0 || high < 0);
  });
  expect(alarms.length).toBeGreaterThan(10);
  expect(alarms.length).toBeLessThan(65);
});
