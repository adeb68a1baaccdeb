/** `rollout data`: how a data set is read, or its rows. Either takes constant memory. */
import { once } from 'node:events';
import { isStarterData } from '../../base/starters.ts';
import { scan, type Row } from '../../data/dataset.ts';
import { mappingOf, type DataKeys } from '../../data/keys.ts';
import { inWords } from '../../data/limits.ts';
import { MergedLabels } from '../../data/merged-labels.ts';
import { BadRows, inspectFile, showsAnswers } from '../../data/read.ts';
import { quote } from '../../data/table.ts';
import type { AnswerMeaning, DataSummary, Inspection } from '../../data/types.ts';
import { dataNeeds, type TrainConfig } from '../../methods/registry.ts';
import { resolveConfig } from '../../runs/config/resolve.ts';
import { parseOverride } from '../../runs/config/yaml.ts';
import { DataSummariser } from '../../tasks/tagged/data-summary.ts';
import { readConfigFile } from '../config-options.ts';
import { locate, type DataFile } from '../data-files.ts';
import { rowsOfFiles, settleBadRows, starterSplit, type SplitReading } from '../datasets.ts';
import { printResult, say } from '../terminal.ts';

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
const SHOWN_CHARACTERS = 400;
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
    [
      '  answers',
      (quoted(answers) || 'none. If a column holds them, name it with --answers') +
        (separator === 'none' ? '' : `, split at ${quote(separator)}`),
    ],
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

function answerEntries(findings: Findings): Entry[] {
  const { summary } = findings;
  const { answersPerRow, labels, distinctLabels, isExact } = summary;
  if (labels.length === 0) return [['Answers', 'none, so train with rewards that need none']];
  const commonest = labels.slice(0, SHOWN_LABELS).map(({ text, count }) => `${quote(text)} (${inWords(count)})`);
  if (distinctLabels > SHOWN_LABELS) commonest.push('…');
  return [
    ['Answers a row', `${answersPerRow.mean.toFixed(1)} on average, ${answersPerRow.most} at most`],
    ['Labels', `${isExact ? '' : 'at least '}${inWords(distinctLabels)}: ${commonest.join(', ')}`],
    ['Baseline', baseline(findings)],
    ...meanings(summary),
  ];
}

function promptLines({ messages, verbatim, problem }: Row): string[] {
  if (!messages) return [quote(verbatim ?? problem, SHOWN_CHARACTERS)];
  return messages.map(({ role, content }, turn) => {
    const isPrefill = role === 'assistant' && turn === messages.length - 1;
    return `${isPrefill ? 'prefill' : role}: ${quote(content, SHOWN_CHARACTERS)}`;
  });
}

/** The file's own text is quoted, so that it cannot drive the terminal. */
function dataReport(findings: Findings): string {
  const { summary, firstRow, badRows } = findings;
  const entries: Entry[] = [
    ...reading(findings),
    ['Rows', inWords(summary.rows) + (badRows > 0 ? `, and ${inWords(badRows)} bad` : '')],
    ...answerEntries(findings),
    ...promptLines(firstRow).map((line, i): Entry => [i === 0 ? 'First row' : '', line]),
    ['', quoted(firstRow.answers)],
  ];
  return entries
    .filter(([, text]) => text !== '')
    .map(([label, text]) => label.padEnd(LABEL_WIDTH) + text)
    .join('\n');
}

export interface DataOptions {
  readonly json?: boolean;
  readonly split?: string;
  readonly problem?: readonly string[];
  readonly answers?: readonly string[];
  readonly separator?: string;
  readonly skipBadRows?: boolean;
  readonly config?: string;
  readonly set?: readonly string[];
}

/** The K of the presets that read lists. */
const USUAL_CANDIDATES = 3;

async function configOf(options: DataOptions): Promise<TrainConfig> {
  const values = {
    dataset_problem_column: options.problem,
    dataset_answers_column: options.answers,
    dataset_answer_separator: options.separator?.replaceAll('\\n', '\n').replaceAll('\\t', '\t'),
    dataset_skip_bad_rows: options.skipBadRows,
  };
  const file = options.config === undefined ? [] : [await readConfigFile(options.config)];
  return resolveConfig([...file, ...(options.set ?? []).map(parseOverride), { source: 'rollout data', values }]).config;
}

/** With no config to say, answers are asked of every row only if the file has some. A guess at its columns includes them. */
async function seemsAnswered([first]: readonly DataFile[], keys: Partial<DataKeys>): Promise<boolean> {
  const { prefersPrompt } = keys;
  const inspection = await inspectFile(await first.open(), {
    mapping: mappingOf(keys),
    needsAnswers: false,
    prefersPrompt,
  });
  const isGuess = inspection.questions.length > 0 && inspection.columns.length > 1 && !mappingOf(keys)?.answers;
  return isGuess || showsAnswers(inspection);
}

export async function dataCommand(name: string, options: DataOptions): Promise<void> {
  const resolved = await configOf(options);
  const split = options.split ?? resolved.dataset_train_split;
  const config = { ...resolved, ...dataNeeds(resolved) };
  const located = isStarterData(name) ? undefined : await (await locate(name, config)).files(split);
  if (located && options.config === undefined) config.needsAnswers &&= await seemsAnswered(located, config);
  const rowsOf = (reading: SplitReading): AsyncIterable<Row> =>
    isStarterData(name) ? scan(starterSplit(name, split)) : rowsOfFiles(located!, reading);
  const bad = new BadRows();
  if (options.json) {
    let count = 0;
    for await (const { problem, messages, answers, aliases } of rowsOf({ keys: config, bad })) {
      count++;
      printResult(JSON.stringify({ problem, messages, answers, aliases }));
      if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
    }
    return settleBadRows(bad, count, config);
  }

  const files: string[] = [];
  let inspection: Inspection | undefined;
  let firstRow: Row | undefined;
  const onFile: SplitReading['onFile'] = async (source, planOptions) => {
    files.push(source.name);
    inspection ??= await inspectFile(source, planOptions);
  };
  const summariser = new DataSummariser();
  const labels = new MergedLabels();
  for await (const row of rowsOf({ keys: config, bad, onFile, keepImage: () => undefined })) {
    firstRow ??= row;
    summariser.add(row);
    labels.add(row);
  }
  const summary = summariser.result();
  const candidates = config.num_candidates ?? (summary.answersPerRow.most > 1 ? USUAL_CANDIDATES : 1);
  const meaning = config.dataset_answers_are;
  if (firstRow)
    printResult(dataReport({ files, inspection, summary, firstRow, badRows: bad.count, candidates, meaning }));
  const merged = labels.notice(name);
  if (merged) say(merged);
  settleBadRows(bad, summary.rows, config);
}
