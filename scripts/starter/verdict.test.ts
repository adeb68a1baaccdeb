import { expect, it } from 'vitest';
import type { FinishedRun } from '../learning/results.ts';
import { missedBars, resultsTable } from './verdict.ts';

const RUN: FinishedRun = {
  preset: 'starter',
  seed: 1,
  rolloutsPerStep: 128,
  start: { step: 0, eval_candidate_brier: 0.3, eval_hit_rate: 0.9 },
  end: {
    step: 200,
    eval_candidate_brier: 0.16,
    eval_brier_skill: 0.2,
    eval_candidate_ece: 0.1,
    eval_format_rate: 0.98,
    eval_hit_rate: 0.875,
  },
};

it('passes a run that just meets every bar', () => {
  expect(missedBars(RUN)).toEqual([]);
});

it.each([
  ['step', 201, '200 steps'],
  ['eval_candidate_brier', 0.17, 'candidate_brier'],
  ['eval_brier_skill', 0.19, 'brier_skill'],
  ['eval_candidate_ece', 0.11, 'candidate_ece'],
  ['eval_candidate_ece', null, 'candidate_ece'],
  ['eval_format_rate', 0.97, 'format_rate'],
  ['eval_hit_rate', 0.865, 'hit_rate'],
])('names the one bar missed when %s is %s', (key, value, bar) => {
  const end = { ...RUN.end, [key]: value as number };
  expect(missedBars({ ...RUN, end })).toEqual([expect.stringContaining(bar)]);
});

it('refuses more rollouts than the budget', () => {
  expect(missedBars({ ...RUN, rolloutsPerStep: 136 })).toEqual([expect.stringContaining('128 rollouts')]);
});

it('shows each start beside its end', () => {
  expect(resultsTable([RUN])).toMatch(/\| candidate_brier +\| 0\.300 → 0\.160 +\|/);
});
