/** Rows with their outputs, read once for every metric. All through them, answers that are the same are one object. */
import { tally } from '../../base/lists.ts';
import type { Row } from '../../data/dataset.ts';
import { AnswerIndex, answerOf, comparesByValue, type Answer } from '../matching/answers.ts';
import { PATTERNS } from './config.ts';
import { readCompletion, type Candidate, type JudgedReferences, type Reading, type ReadingRules } from './reading.ts';

export interface Sampled {
  readonly row: JudgedReferences & Pick<Row, 'posterior'>;
  readonly outputs: readonly { readonly text: string; readonly tokens: number }[];
}

export interface ReadRow {
  readonly row: Sampled['row'];
  /** Every accepted answer. */
  readonly names: readonly Answer[];
  /** The same, but only the first if they are names for one answer. */
  readonly references: readonly Answer[];
  readonly outputs: readonly ReadOutput[];
}

interface ReadOutput extends Pick<Reading, 'forecasts'> {
  readonly reading: Reading;
  /** Without blank answers. */
  readonly candidates: readonly Candidate[];
  /** Rank by rank, the reference answer that was found there. A blank answer keeps its rank. */
  readonly found: readonly (Answer | undefined)[];
  readonly tokens: number;
}

export function readOutputs(rules: ReadingRules, sampled: readonly Sampled[]): ReadRow[] {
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
        found: reading.candidates.map(({ reference }) => reference && index.first(reference)),
        forecasts: hasConfidence ? reading.forecasts : [],
        tokens,
      };
    });
    const byValue = comparesByValue(rules.strict_scoring, row.source);
    const names = [...new Set(row.answers.map((text) => index.first(answerOf(text, byValue))))];
    return { row, outputs: read, names, references: row.aliases ? names.slice(0, 1) : names };
  });
}

export function candidatesOf({ outputs }: ReadRow): Candidate[] {
  return outputs.flatMap(({ candidates }) => candidates);
}

export function answersOf(each: ReadRow): Answer[] {
  return candidatesOf(each).map(({ answer }) => answer);
}

/** The constant baseline: the `size` reference answers that most rows have, and for each row which of them are right. */
export function constantAnswers(rows: readonly ReadRow[], size: number): { answers: Answer[]; hits: boolean[][] } {
  const answers = tally(rows.flatMap(({ references }) => references))
    .slice(0, size)
    .map(([answer]) => answer);
  const hits = rows.map(({ row, names }) => {
    const matches = answers.map((answer) => names.includes(answer));
    return row.aliases ? matches.map((_, rank) => rank === matches.indexOf(true)) : matches;
  });
  return { answers, hits };
}
