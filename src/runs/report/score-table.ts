/** The table of final scores: as words for the app and the report, as CSV, and as LaTeX. */
import { csvText } from '../../base/csv.ts';
import type { Interval } from '../../base/intervals.ts';
import { hasFinished, type Score, type Scores, type Setting } from './compare.ts';

function figure(value: number): string {
  const size = Math.abs(value);
  const text = size > 0 && size < 1e-3 ? value.toExponential(1) : value.toFixed(size < 10 ? 3 : size < 1000 ? 1 : 0);
  return text.replace('-', '−');
}

function signed(value: number): string {
  return (value > 0 ? '+' : '') + figure(value);
}

function range({ low, high }: Interval, format: (value: number) => string): string {
  return Number.isNaN(low) ? '' : `[${format(low)}, ${format(high)}]`;
}

/** Whatever does not apply is empty. */
interface ScoreWords {
  readonly mean: string;
  readonly interval: string;
  readonly verdict: string;
  readonly difference: string;
  readonly isReal: boolean;
}

const VERDICTS = {
  higher: 'Higher',
  lower: 'Lower',
  unclear: 'No clear difference',
  'too few seeds': 'Too few seeds to tell',
  'other reward': 'Another reward: not compared',
  'other data': 'Other held-out data: not compared',
};

function isReal({ difference }: Score): boolean {
  return difference?.verdict === 'higher' || difference?.verdict === 'lower';
}

export function scoreWords(score: Score, { runs }: Setting): ScoreWords {
  const { n, mean, difference } = score;
  const isCompared = difference && difference.verdict !== 'other reward' && difference.verdict !== 'other data';
  return {
    mean: n === 0 ? '–' : figure(mean),
    interval: range(score, figure) + (n > 0 && n < runs.filter(hasFinished).length ? ` (n = ${n})` : ''),
    verdict: difference ? VERDICTS[difference.verdict] : '',
    difference: isCompared ? `${signed(difference.mean)} ${range(difference, signed)}`.trimEnd() : '',
    isReal: isReal(score),
  };
}

/** "3", or "2 of 3" where a run has not finished. */
export function seedCount({ runs }: Setting): string {
  const finished = runs.filter(hasFinished).length;
  return finished === runs.length ? String(finished) : `${finished} of ${runs.length}`;
}

/** How to read the table, as sentences. */
export function tableNote(settings: readonly Setting[]): string {
  const together = settings.length > 2 ? ', widened so that those of one metric hold together (Bonferroni)' : '';
  return [
    "Each score is the mean over seeds at the last step, with its 95% interval (Student's t).",
    settings.length > 1 &&
      `Differences are from the first setting, with Welch's 95% intervals${together}. One counts as real only if its interval leaves out 0.`,
    settings.some(({ runs }) => !runs.every(hasFinished)) && 'Runs that have not finished are left out.',
  ]
    .filter(Boolean)
    .join(' ');
}

export const SCORE_COLUMNS = 'setting,metric,n,mean,low,high,difference,difference_low,difference_high,verdict';

/** Every metric, unrounded. */
export function scoresCsv(settings: readonly Setting[], scores: Scores): string {
  return csvText({
    columns: SCORE_COLUMNS.split(','),
    rows: settings.flatMap(({ title }, i) =>
      [...scores]
        .filter(([, each]) => each[i].n > 0)
        .map(([metric, each]) => {
          const { n, mean, low, high, difference: from } = each[i];
          return [title, metric, n, mean, low, high, from?.mean, from?.low, from?.high, from?.verdict];
        }),
    ),
  });
}

const LATEX_WORDS: Readonly<Partial<Record<string, string>>> = {
  '\\': '\\textbackslash{}',
  '~': '\\textasciitilde{}',
  '^': '\\textasciicircum{}',
  '<': '\\textless{}',
  '>': '\\textgreater{}',
  '|': '\\textbar{}',
  '…': '\\ldots{}',
};

/** In braces, since a row that starts with [ or * would be read as part of the line break before it. */
function latexText(text: string): string {
  const plain = text.replace(/[\s\p{Cc}]+/gu, ' ');
  return `{${plain.replace(/[\\~^<>|…&%$#_{}]/g, (character) => LATEX_WORDS[character] ?? `\\${character}`)}}`;
}

function latexScore(score: Score): string {
  if (score.n === 0) return '--';
  const number = (value: number): string =>
    figure(value)
      .replace('−', '-')
      .replace(/e[-−](\d+)/, '{\\times}10^{-$1}');
  const reach = Number.isNaN(score.high) ? '' : ` \\pm ${number(score.high - score.mean)}`;
  return `$${number(score.mean)}${reach}${isReal(score) ? '\\,{}^{*}' : ''}$`;
}

/** It needs no package. */
export function scoresLatex(settings: readonly Setting[], scores: Scores, metrics: readonly string[]): string {
  const row = (cells: readonly string[]): string => `${cells.join(' & ')} \\\\`;
  return [
    '% Final held-out scores: the mean over seeds, with half of its 95% interval.',
    '% *: the interval of its difference from the first row leaves out 0.',
    `\\begin{tabular}{lr${'r'.repeat(metrics.length)}}`,
    '\\hline',
    row(['Setting', 'Seeds', ...metrics.map((metric) => latexText(metric.replace(/^eval_/, '')))]),
    '\\hline',
    ...settings.map((setting, i) =>
      row([
        latexText(setting.title),
        seedCount(setting),
        ...metrics.map((metric) => latexScore(scores.get(metric)![i])),
      ]),
    ),
    '\\hline',
    '\\end{tabular}\n',
  ].join('\n');
}
