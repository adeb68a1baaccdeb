import { expect, it } from 'vitest';
import { tally } from '../../base/lists.ts';
import { distinctHistogram, massByRank } from './diversity.ts';

const prompts = [['a', 'b', 'b', 'c'], ['a', 'a'], []];

it('tallies the most frequent first', () => {
  expect(tally(prompts[0])).toEqual([
    ['b', 2],
    ['a', 1],
    ['c', 1],
  ]);
});

it('counts a prompt with no answers as having none', () => {
  expect(distinctHistogram(prompts)).toEqual([1, 1, 0, 1]);
});

it('averages the mass at each rank over the prompts that have answers', () => {
  expect(massByRank(prompts)).toEqual([0.75, 0.125, 0.125]);
});
