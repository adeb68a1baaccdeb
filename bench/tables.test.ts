import { expect, it } from 'vitest';
import { EMPTY_REPORT, joinReports, type Measurement } from './report.ts';
import { tablesOf } from './tables.ts';

const step = (shape: string, contender: string, ms: number): Measurement => ({
  workload: 'step',
  shape,
  contender,
  ms,
  samples: 1,
  flops: 8e9,
});

it("joins the parts of a run, and sets each step against the adapter's peak and against ours of its shape", () => {
  const report = joinReports([
    { ...EMPTY_REPORT, notes: ['checked'] },
    { ...EMPTY_REPORT, adapter: 'card', peakGflops: 400, results: [step('short', 'ours', 100)] },
    { ...EMPTY_REPORT, adapter: 'card', results: [step('long', 'ours', 200), step('long', 'pytorch', 400)] },
    { ...EMPTY_REPORT, results: [step('short', 'ours', 999), step('short', 'tfjs', 1000)], failed: true },
  ]);
  expect(report).toMatchObject({ adapter: 'card', notes: ['checked'], failed: true });
  expect(tablesOf(report).map(({ rows }) => rows.map((row) => row.join(' ')))).toEqual([
    ['step ours 100 80 20% 1', 'step tfjs 1,000 8 2% 10'],
    ['step ours 200 40 10% 1', 'step pytorch 400 20 5% 2'],
  ]);
});
