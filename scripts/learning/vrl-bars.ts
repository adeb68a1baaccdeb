/** Verifiable RL's comparisons over seeds and folds, and what the studio's preset has to achieve. */
import { mean, standardDeviation, sum } from '../../src/base/statistics.ts';
import { f05Of } from '../../src/methods/verifiable-rl/tables/quality.ts';
import type { Comparison, CostPoint } from '../../src/methods/verifiable-rl/types.ts';
import { markdownTable, missed } from './results.ts';

export type Point = Pick<CostPoint, 'f05' | 'meanCost' | 'meanSlots' | 'counts' | 'slots'>;
export type Points = Readonly<Record<keyof Comparison, Point>>;

const rowsOf = ({ counts }: Point): number => sum(Object.values(counts));

/** The folds' held-out rows, scored as one table. */
export function pooled(folds: readonly Point[]): Point {
  const total = (kind: keyof Point['counts']): number => sum(folds.map(({ counts }) => counts[kind]));
  const average = (key: 'meanCost' | 'meanSlots'): number =>
    sum(folds.map((fold) => fold[key] * rowsOf(fold))) / sum(folds.map(rowsOf));
  const counts = { tp: total('tp'), fp: total('fp'), tn: total('tn'), fn: total('fn') };
  return { counts, f05: f05Of(counts), meanCost: average('meanCost'), meanSlots: average('meanSlots') };
}

/** A row for each way of choosing slots, with its mean and deviation over the runs. */
export function pointsTable(lines: Readonly<Record<string, readonly Point[]>>): string {
  const spread = (values: readonly number[], digits: number): string =>
    [mean(values), standardDeviation(values)]
      .filter(Number.isFinite)
      .map((value) => value.toFixed(digits))
      .join(' ± ');
  const rows = Object.entries(lines).map(([name, points]) => [
    name,
    spread(
      points.map(({ f05 }) => f05),
      3,
    ),
    spread(
      points.map(({ meanCost }) => meanCost),
      1,
    ),
    mean(points.map(({ meanSlots }) => meanSlots)).toFixed(2),
  ]);
  return markdownTable(['', 'F0.5', 'Cost', 'Slots'], rows);
}

/** Over the mean of the seeds. */
export function thyroidMisses(runs: readonly Points[]): string[] {
  const average = (who: keyof Points, key: 'f05' | 'meanCost'): number => mean(runs.map((run) => run[who][key]));
  return missed({
    'the policy reaches 95% of the all-slots F0.5': average('policy', 'f05') >= 0.95 * average('allSlots', 'f05'),
    'it costs no more than half as much': average('policy', 'meanCost') <= average('allSlots', 'meanCost') / 2,
    'it beats the best fixed set of no greater cost': average('policy', 'f05') > average('bestFixed', 'f05'),
  });
}

export function clinicMisses({ policy, bestFixed }: Points): string[] {
  return missed({ 'in the clinic, the policy beats the best fixed set by 0.1': policy.f05 >= bestFixed.f05 + 0.1 });
}
