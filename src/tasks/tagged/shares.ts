/**
 * What a model's own samples know. An answer that most samples of a row name is more often right than one that few do,
 * whatever confidence the model states. A logistic fit on an answer's position and its share turns that into a chance.
 */
import { groupBy, tally } from '../../base/lists.ts';
import { sum } from '../../base/statistics.ts';
import type { Answer } from '../matching/answers.ts';
import { meanOf, type Statistic } from '../metrics/statistic.ts';
import type { ReadRow } from './outputs.ts';

type Samples = ReadRow['outputs'];

/** Of the answers at one position that one share of their row's samples named: how many were right, and how many in all. */
export type Outcome = readonly [position: number, share: number, right: number, all: number];

/** Keeps the fit finite while all answers are right, or all wrong. */
const RIDGE = 0.5;
const SWEEPS = 1000;

/** An answer that no sample names counts as half of one, since the fit takes a logarithm. */
export function sharesIn(samples: Samples): (answer: Answer) => number {
  const counts = new Map(
    tally(samples.flatMap(({ candidates }) => [...new Set(candidates.map(({ answer }) => answer))])),
  );
  return (answer) => (counts.get(answer) ?? 0.5) / samples.length;
}

/** One for each answer of each sample. */
export function outcomesIn(samples: Samples): Outcome[] {
  const shareOf = sharesIn(samples);
  return samples.flatMap(({ candidates }) =>
    candidates.map(({ answer, position, correct }): Outcome => [position, shareOf(answer), Number(correct), 1]),
  );
}

export function pooled(outcomes: readonly Outcome[]): Outcome[] {
  return [...groupBy(outcomes, ([position, share]) => `${position} ${share}`).values()].map((alike) => [
    alike[0][0],
    alike[0][1],
    sum(alike.map(([, , right]) => right)),
    sum(alike.map(([, , , all]) => all)),
  ]);
}

/** Coordinate descent, with the logistic loss's greatest curvature, so that no step overshoots. */
export function fitChance(outcomes: readonly Outcome[]): (position: number, share: number) => number {
  const featuresOf = (position: number, share: number): number[] => [1, Math.log1p(position), Math.log(share)];
  const weights = [0, 0, 0];
  const chanceAt = (x: readonly number[]): number => 1 / (1 + Math.exp(-sum(x.map((value, i) => value * weights[i]))));
  const cells = pooled(outcomes).map(([position, share, right, all]) => ({
    x: featuresOf(position, share),
    right,
    all,
  }));
  const curvatures = weights.map((_, i) => RIDGE + sum(cells.map(({ x, all }) => (all * x[i] ** 2) / 4)));
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const i of weights.keys()) {
      const gradient = RIDGE * weights[i] + sum(cells.map(({ x, right, all }) => (all * chanceAt(x) - right) * x[i]));
      weights[i] -= gradient / curvatures[i];
    }
  }
  return (position, share) => chanceAt(featuresOf(position, share));
}

/** The Brier score of that fit, made on these same rows as the constant for each rank is. */
export function sampleShareBrier(rows: readonly ReadRow[]): Statistic {
  const outcomes = rows.map(({ outputs }) => outcomesIn(outputs));
  const chanceOf = fitChance(outcomes.flat());
  return meanOf(outcomes, ([position, share, right]) => (chanceOf(position, share) - right) ** 2);
}
