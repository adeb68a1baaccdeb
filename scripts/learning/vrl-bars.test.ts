import { expect, it } from 'vitest';
import { pooled, thyroidMisses, type Point, type Points } from './vrl-bars.ts';

const point = (f05: number, meanCost: number, counts = { tp: 1, fp: 0, tn: 0, fn: 0 }): Point => ({
  f05,
  meanCost,
  meanSlots: 1,
  counts,
});
const run = (policy: Point): Points => ({
  policy,
  allSlots: point(0.9, 80),
  random: point(0, 0),
  bestFixed: point(0.8, 20),
});

it('names each bar that the mean of the seeds misses', () => {
  expect(thyroidMisses([run(point(0.9, 30)), run(point(0.82, 50))])).toEqual([]);
  expect(thyroidMisses([run(point(0.85, 30))])).toEqual(['the policy reaches 95% of the all-slots F0.5']);
  expect(thyroidMisses([run(point(0.8, 41))])).toHaveLength(3);
});

it('pools folds by their rows', () => {
  const folds = [point(1, 10), point(0, 30, { tp: 0, fp: 1, tn: 2, fn: 0 })];
  expect(pooled(folds)).toMatchObject({ f05: 1.25 / 2.25, meanCost: 25 });
});
