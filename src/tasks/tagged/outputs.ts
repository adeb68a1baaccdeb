/** Rows with their outputs, read once for every metric. All through them, answers that are the same are one object. */
import type { Row } from '../../data/dataset.ts';
import { AnswerIndex, answerOf, comparesByValue, type Answer } from '../matching/answers.ts';
import { tally } from '../metrics/diversity.ts';
import { PATTERNS } from './config.ts';
import { readCompletion, type Candidate, type Golds, type Reading, type ReadingRules } from './reading.ts';

export interface Sampled {
  readonly row: Golds & Pick<Row, 'posterior'>;
  readonly outputs: readonly { readonly text: string; readonly tokens: number }[];
}

export interface Case {
  readonly row: Sampled['row'];
  /** Every accepted answer. */
  readonly names: readonly Answer[];
  /** The same, but only the first if they are names for one answer. */
  readonly golds: readonly Answer[];
  readonly outputs: readonly ReadOutput[];
}

export interface ReadOutput extends Pick<Reading, 'forecasts'> {
  readonly reading: Reading;
  /** Without blank answers. */
  readonly candidates: readonly Candidate[];
  /** Rank by rank, the gold that was found there. A blank answer keeps its rank. */
  readonly found: readonly (Answer | undefined)[];
  readonly tokens: number;
}

export function readCases(rules: ReadingRules, sampled: readonly Sampled[]): Case[] {
  const index = new AnswerIndex();
  const { hasConfidence } = PATTERNS[rules.format_pattern];
  return sampled.map(({ row, outputs }) => {
    const read = outputs.map(({ text, tokens }): ReadOutput => {
      const reading = readCompletion(rules, text, row);
      return {
        reading,
        candidates: reading.candidates
          .filter(({ answer }) => answer.text !== '')
          .map((candidate) => ({ ...candidate, answer: index.first(candidate.answer) })),
        found: reading.candidates.map(({ gold }) => gold && index.first(gold)),
        forecasts: hasConfidence ? reading.forecasts : [],
        tokens,
      };
    });
    const byValue = comparesByValue(rules.strict_scoring, row.source);
    const names = [...new Set(row.answers.map((text) => index.first(answerOf(text, byValue))))];
    return { row, outputs: read, names, golds: row.aliases ? names.slice(0, 1) : names };
  });
}

export function candidatesOf({ outputs }: Case): Candidate[] {
  return outputs.flatMap(({ candidates }) => candidates);
}

export function answersOf(each: Case): Answer[] {
  return candidatesOf(each).map(({ answer }) => answer);
}

/** The constant baseline: the `size` golds that most cases have, and for each case which of them are right. */
export function constantAnswers(cases: readonly Case[], size: number): { answers: Answer[]; hits: boolean[][] } {
  const answers = tally(cases.flatMap(({ golds }) => golds))
    .slice(0, size)
    .map(([answer]) => answer);
  const hits = cases.map(({ row, names }) => {
    const matches = answers.map((answer) => names.includes(answer));
    return row.aliases ? matches.map((_, rank) => rank === matches.indexOf(true)) : matches;
  });
  return { answers, hits };
}
