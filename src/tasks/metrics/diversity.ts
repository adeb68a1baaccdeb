/** How varied answers are. An answer is any value that is equal exactly when two answers are the same. */
import { tally } from '../../base/lists.ts';
import { sum } from '../../base/statistics.ts';
import { countOf, ratioOf, totalOf, type ByRow, type Statistic } from './statistic.ts';

export function distinctCount(answers: Iterable<unknown>): number {
  return new Set(answers).size;
}

/**
 * Distinct-2: the different pairs of neighbouring words in all the texts, over all such pairs. A pair that several rows
 * have is shared between them, so that a resample which repeats a row does not look less varied.
 */
export function distinctPairs(rows: ByRow<string>): Statistic {
  const pairs = rows.map((texts) =>
    texts.flatMap((text) => {
      const words = text.split(/\s+/).filter(Boolean);
      return words.slice(1).map((word, index) => `${words[index]} ${word}`);
    }),
  );
  const counts = new Map(tally(pairs.flat()));
  return ratioOf(totalOf(pairs.map((row) => sum(row.map((pair) => 1 / counts.get(pair)!)))), countOf(pairs));
}

/** Entry n is the number of rows with n distinct answers. */
export function distinctHistogram(cases: readonly (readonly unknown[])[]): number[] {
  const histogram: (number | undefined)[] = [];
  for (const count of cases.map(distinctCount)) histogram[count] = (histogram[count] ?? 0) + 1;
  return Array.from(histogram, (count) => count ?? 0);
}

/** The mean share of a row's most frequent answer, its second, and so on, over the rows that have answers. */
export function massByRank(cases: readonly (readonly unknown[])[]): number[] {
  const answered = cases.filter(({ length }) => length > 0);
  const mass: number[] = [];
  for (const answers of answered) {
    tally(answers).forEach(([, count], rank) => {
      mass[rank] = (mass.at(rank) ?? 0) + count / answers.length / answered.length;
    });
  }
  return mass;
}

// What k of a row's samples would achieve, averaged over every way to choose them.
/** 1 - C(samples - hits, k) / C(samples, k): the chance that `k` of the samples include one of the `hits`. */
export function passAtK(samples: number, hits: number, k: number): number {
  if (samples - hits < k) return 1;
  let allMiss = 1;
  for (let drawn = 0; drawn < k; drawn++) allMiss *= (samples - hits - drawn) / (samples - drawn);
  return 1 - allMiss;
}

/**
 * Entry k - 1 is the chance of finding something within k answers, when each sample has `width` ranked answers: whole
 * samples first, then the top of one more. `ranks` has, for each sample that holds it, its rank there from 0.
 */
export function chanceByAnswers(ranks: readonly number[], samples: number, width: number, most: number): number[] {
  const chances: number[] = [];
  let allMiss = 1;
  for (let whole = 0; whole < samples && chances.length < most; whole++) {
    for (let top = 1; top <= width && chances.length < most; top++) {
      const within = ranks.filter((rank) => rank < top).length;
      chances.push(1 - allMiss * (1 - within / (samples - whole)));
    }
    allMiss *= Math.max(0, samples - ranks.length - whole) / (samples - whole);
  }
  return chances;
}

/** For each thing that some sample holds, its first rank in each of them. Undefined stands for a miss. */
export function ranksOf<Thing>(samples: ByRow<Thing | undefined>): number[][] {
  const ranks = new Map<Thing, number[]>();
  for (const ranked of samples) {
    for (const thing of new Set(ranked)) {
      if (thing !== undefined) ranks.set(thing, [...(ranks.get(thing) ?? []), ranked.indexOf(thing)]);
    }
  }
  return [...ranks.values()];
}
