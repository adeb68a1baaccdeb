/** What `rollout data` prints. The file's own text is quoted, so that it cannot drive the terminal. */
import type { Row } from '../data/dataset.ts';
import { inWords } from '../data/limits.ts';
import { quote } from '../data/table.ts';
import type { AnswerMeaning, DataSummary, Inspection } from '../data/types.ts';

interface Findings {
  readonly files: readonly string[];
  /** Of the first file. Generated cases have none. */
  readonly inspection?: Inspection;
  readonly summary: DataSummary;
  readonly firstRow: Row;
  readonly badRows: number;
  readonly candidates: number;
  readonly meaning: AnswerMeaning;
}

type Entry = readonly [label: string, text: string];

const SHOWN_LABELS = 8;
const LABEL_WIDTH = 15;

const quoted = (texts: readonly string[] = []): string => texts.map((text) => quote(text)).join(', ');

function reading({ files, inspection }: Findings): Entry[] {
  if (!inspection) return [['Data', 'generated cases']];
  const { description, layout, mapping, columns } = inspection;
  const { problem, answers, separator = 'none', source, completion } = mapping;
  return [
    ['File', files[0] + (files.length > 1 ? ` and ${files.length - 1} more` : '')],
    ['Format', description],
    ['Columns', quoted(columns.map(({ path }) => path))],
    ['Layout', layout ?? 'as mapped'],
    ['  problem', quoted(problem)],
    ['  answers', quoted(answers) + (separator === 'none' ? '' : `, split at ${quote(separator)}`)],
    ['  source', source ? quote(source) : ''],
    ['  completion', completion ? quote(completion) : ''],
  ];
}

function baseline({ summary, candidates, meaning }: Findings): string {
  if (summary.baselines.length === 0) return '';
  const { answers, coverage, hitRate } = summary.baselines[Math.min(candidates, summary.baselines.length) - 1];
  const share = `${summary.areHitRatesExact ? '' : 'about '}${(100 * hitRate).toFixed(1)}% of rows`;
  const found =
    meaning === 'aliases' || summary.answersPerRow.most === 1 ? '' : `, and finds ${coverage.toFixed(2)} a row`;
  return `always answering ${quoted(answers)} hits ${share}${found}`;
}

function meanings({ listExamples, settings }: DataSummary): Entry[] {
  if (listExamples.length === 0) return [];
  const keys = (meaning: AnswerMeaning): string =>
    Object.entries(settings[meaning])
      .map(([key, value]) => `${key}: ${value}`)
      .join(', ');
  return [
    ['Lists', 'if they are different right answers, set'],
    ['', `  ${keys('different')}`],
    ['', 'if they are names for one answer, set'],
    ['', `  ${keys('aliases')}`],
  ];
}

export function dataReport(findings: Findings): string {
  const { summary, firstRow, badRows } = findings;
  const { rows, answersPerRow, labels, distinctLabels, isExact } = summary;
  const commonest = labels.slice(0, SHOWN_LABELS).map(({ text, count }) => `${quote(text)} (${inWords(count)})`);
  const entries: Entry[] = [
    ...reading(findings),
    ['Rows', inWords(rows) + (badRows > 0 ? `, and ${inWords(badRows)} bad` : '')],
    ['Answers a row', `${answersPerRow.mean.toFixed(1)} on average, ${answersPerRow.most} at most`],
    [
      'Labels',
      `${isExact ? '' : 'at least '}${inWords(distinctLabels)}: ${commonest.join(', ')}${distinctLabels > SHOWN_LABELS ? ', …' : ''}`,
    ],
    ['Baseline', baseline(findings)],
    ...meanings(summary),
    ['First row', quote(firstRow.problem, 400)],
    ['', quoted(firstRow.answers)],
  ];
  return entries
    .filter(([, text]) => text !== '')
    .map(([label, text]) => label.padEnd(LABEL_WIDTH) + text)
    .join('\n');
}
