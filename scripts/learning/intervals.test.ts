import { expect, it } from 'vitest';
import { indices } from '../../src/base/lists.ts';
import { rowMeanOf } from '../../src/tasks/metrics/statistic.ts';
import { Contest } from './intervals.ts';

/** Of 100 rows, the first `count` are right. */
const rightOn = (count: number) => ({ accuracy: rowMeanOf(indices(100).map((row) => Number(row < count))) });
const contest = new Contest({ After: rightOn(58), Before: rightOn(50) }, 100);

it('finds a gain on the same rows that two separate intervals would hide', () => {
  expect(contest.score('accuracy').low).toBeLessThan(contest.score('accuracy', 'Before').high);
  const { value, low, high } = contest.lead('accuracy', 'Before');
  expect(value).toBeCloseTo(0.08);
  // The 2.5% and 97.5% points of a binomial with 100 draws at 0.08.
  expect([low, high]).toEqual([expect.closeTo(0.03, 1), expect.closeTo(0.135, 1)]);
  expect(low).toBeGreaterThan(0);
});

it('has a row for each contender, and then for each difference', () => {
  const rows = contest.table(['accuracy']).split('\n').slice(2);
  expect(rows.map((row) => /^\| (.+?) +\| (\S+) \[/.exec(row)?.slice(1))).toEqual([
    ['After', '0.580'],
    ['Before', '0.500'],
    ['After − Before', '0.080'],
  ]);
});
