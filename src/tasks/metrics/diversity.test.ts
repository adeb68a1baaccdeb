import { expect, it } from 'vitest';
import { distinctHistogram, massByRank, tally } from './diversity.ts';

const cases = [['a', 'b', 'b', 'c'], ['a', 'a'], []];

it('tallies the most frequent first', () => {
  expect(tally(cases[0])).toEqual([
    ['b', 2],
    ['a', 1],
    ['c', 1],
  ]);
});

it('counts a case with no answers as having none', () => {
  expect(distinctHistogram(cases)).toEqual([1, 1, 0, 1]);
});

it('averages the mass at each rank over the cases that have answers', () => {
  expect(massByRank(cases)).toEqual([0.75, 0.125, 0.125]);
});
