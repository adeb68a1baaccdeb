/** How the answers to one row are spread over many samples, for several models at once. */
import { mean, sum } from '../../base/statistics.ts';
import { AnswerIndex, answerOf, type Answer } from '../matching/answers.ts';
import type { Description } from '../task.ts';

export interface SpreadAnswer {
  /** As it was first spelled. */
  readonly text: string;
  readonly isReference: boolean;
  /** For each model, the share of its samples that give it. A sample that is not valid gives nothing. */
  readonly shares: readonly number[];
  /** For each model, the mean confidence in it where it is given; NaN where there is none. */
  readonly confidences: readonly number[];
}

/** `models` is [model][sample]. The most frequent answer comes first. */
export function spreadOf(models: readonly (readonly Description[])[]): SpreadAnswer[] {
  const index = new AnswerIndex();
  const tallies = new Map<Answer, { isReference: boolean; stated: (number | undefined)[][] }>();
  for (const [model, samples] of models.entries()) {
    for (const { text, confidence, gold, repeats } of samples.flatMap(({ answers }) => answers)) {
      if (repeats || text === '') continue;
      const answer = index.first(answerOf(text));
      const tally = tallies.get(answer) ?? { isReference: gold !== undefined, stated: models.map(() => []) };
      tally.stated[model].push(confidence);
      tallies.set(answer, tally);
    }
  }
  const answers = [...tallies].map(([{ text }, { isReference, stated }]) => ({
    text,
    isReference,
    shares: stated.map(({ length }, model) => length / Math.max(1, models[model].length)),
    confidences: stated.map((values) => mean(values.filter((value) => value !== undefined))),
  }));
  return answers.sort((a, b) => sum(b.shares) - sum(a.shares));
}
