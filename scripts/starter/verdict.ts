/** What a run of the `starter` preset has to achieve on held-out prompts, and the table that shows it. */
import { heldOut, markdownTable, missed, startToEnd, type FinishedRun } from '../learning/results.ts';

export function missedBars({ rolloutsPerStep, start, end }: FinishedRun): string[] {
  return missed({
    'at most 200 steps of at most 128 rollouts': end.step <= 200 && rolloutsPerStep <= 128,
    'candidate_brier falls by 45% or more': heldOut(end, 'candidate_brier') <= 0.55 * heldOut(start, 'candidate_brier'),
    'brier_skill reaches 0.2': heldOut(end, 'brier_skill') >= 0.2,
    'candidate_ece ends at or below 0.10': heldOut(end, 'candidate_ece') <= 0.1,
    'format_rate ends at or above 0.98': heldOut(end, 'format_rate') >= 0.98,
    'hit_rate falls by no more than 0.03': heldOut(end, 'hit_rate') >= heldOut(start, 'hit_rate') - 0.03,
  });
}

/** The share of the way from a fixed confidence for each rank to the exact posterior. */
export function gapClosed({ end }: FinishedRun): number {
  const fixed = heldOut(end, 'rank_constant_brier');
  return (fixed - heldOut(end, 'candidate_brier')) / (fixed - heldOut(end, 'posterior_brier'));
}

const TABLE_KEYS = [
  'candidate_brier',
  'rank_constant_brier',
  'posterior_brier',
  'brier_skill',
  'candidate_ece',
  'candidate_auroc',
  'format_rate',
  'accuracy',
  'hit_rate',
  'coverage',
  'distinct_answers',
  'tokens_per_answer',
];

/** Markdown, with a column for each run. */
export function resultsTable(runs: readonly FinishedRun[]): string {
  const header = ['Start → end', ...runs.map(({ preset, seed }) => `${preset}, seed ${seed}`)];
  const rows = TABLE_KEYS.map((key) => [key, ...runs.map((run) => startToEnd(run, key))]);
  return markdownTable(header, [...rows, ['gap closed', ...runs.map((run) => gapClosed(run).toFixed(2))]]);
}
