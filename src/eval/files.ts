/** What an evaluation shows and writes, with its models side by side, in the app and on the command line alike. */
import { textFile, type OutputFile } from '../base/bytes.ts';
import { transcriptOf } from '../base/chat.ts';
import { csvLines, type Cell } from '../base/csv.ts';
import { versionedFile } from '../model/file-contents.ts';
import { readCompletion } from '../tasks/tagged/reading.ts';
import { turnsOf } from '../tasks/turns/episode.ts';
import { plainColumns } from './plain-names.ts';
import { descriptionOf, readingRules, referencesOf } from './reading.ts';
import type { ModelResult, RowView, SampleView } from './results.ts';
import { isTagged, type EvaluatedRow, type ModelRun, type ModelSetUp, type TaggedSetUp } from './types.ts';

/** Every model has the same rows, as far as it has come. */
function furthest(runs: readonly ModelRun[]): readonly EvaluatedRow[] {
  return runs.reduce<readonly EvaluatedRow[]>((most, { rows }) => (rows.length > most.length ? rows : most), []);
}

type Reading = Pick<SampleView, 'parsable' | 'candidates'>;

function readByPattern(setUp: TaggedSetUp, row: EvaluatedRow): Reading[] {
  const [rules, golds] = [readingRules(setUp), referencesOf(row)];
  return row.outputs.map(({ text }) => {
    const { valid, candidates, forecasts } = readCompletion(rules, text, golds);
    const views = candidates.map(({ answer, position, correct }) => ({
      answer: answer.text,
      confidence: forecasts.find((each) => each.position === position)?.confidence ?? null,
      correct,
    }));
    return { parsable: valid, candidates: views };
  });
}

function readByTask(row: EvaluatedRow): Reading[] {
  return row.outputs.map((output) => {
    const { valid, answers } = descriptionOf(row, output);
    const confidence = output.confidence ?? null;
    return { parsable: valid, candidates: answers.map(({ text, correct }) => ({ answer: text, confidence, correct })) };
  });
}

function samplesOf(setUp: ModelSetUp, row: EvaluatedRow): SampleView[] {
  const readings = isTagged(setUp) ? readByPattern(setUp, row) : readByTask(row);
  return row.outputs.map(({ text, appended, tokens, truncated, rewards, reward, episode }, sample) => ({
    text: episode ? transcriptOf(turnsOf(episode)) : text,
    ...{ appended, tokens, truncated, rewards, reward },
    ...readings[sample],
  }));
}

export function rowViews(runs: readonly ModelRun[]): RowView[] {
  return furthest(runs).map(({ index, id, problem, prompt, images, answers, extra }) => ({
    index,
    prompt,
    extra,
    id,
    problem,
    images,
    answers,
    samples: runs.map(({ setUp, rows }) => (index < rows.length ? samplesOf(setUp, rows[index]) : null)),
  }));
}

function answerColumns(setUp: ModelSetUp, row: EvaluatedRow): Record<string, unknown> {
  if (isTagged(setUp) ? setUp.checkFn === null : row.answers.length === 0) return {};
  const views = samplesOf(setUp, row);
  if (isTagged(setUp)) {
    return {
      ...plainColumns(setUp, row),
      parsable: views.map(({ parsable }) => Number(parsable)),
      candidates: views.map(({ candidates }) => candidates),
    };
  }
  const answers = views.map(({ candidates }) => candidates.at(0));
  return {
    answer: answers.map((each) => each?.answer ?? null),
    correct: answers.map((each) => Number(each?.correct ?? false)),
    confidence: answers.map((each) => each?.confidence ?? null),
  };
}

function modelColumns(setUp: ModelSetUp, row: EvaluatedRow): Record<string, unknown> {
  const texts = row.outputs.map(({ text, appended }) => text + appended);
  return {
    prompt: row.prompt,
    ...Object.fromEntries(
      Array.from({ length: setUp.samples }, (_, index) => [`output_${index}`, texts.at(index) ?? null]),
    ),
    ...(row.outputs.at(0)?.episode && { episodes: row.outputs.map(({ episode }) => episode) }),
    ...answerColumns(setUp, row),
    ...(setUp.rewards?.hasTotal && { reward: row.outputs.map(({ reward }) => reward) }),
    ...(setUp.rewards && { rewards: row.outputs.map(({ rewards }) => rewards) }),
    too_long: row.outputs.length === 0,
  };
}

/** The data's own columns, `id`, and each model's columns with its name and a hyphen before them. */
export function* rowRecords(runs: readonly ModelRun[]): Generator<Record<string, unknown>> {
  for (const { index, id, problem, answers, source, extra } of furthest(runs)) {
    // The hash takes the name `id`, as it does in the paper's code.
    const { id: ownId, ...others }: Record<string, string | undefined> = extra ?? {};
    const ofModels = runs.flatMap(({ setUp, rows }) =>
      Object.entries(index < rows.length ? modelColumns(setUp, rows[index]) : {}).map(
        ([column, value]) => [`${setUp.name}-${column}`, value] as const,
      ),
    );
    yield {
      ...others,
      ...(ownId !== undefined && { original_id: ownId }),
      id,
      problem,
      ...(answers.length > 0 && { answers }),
      ...(source !== undefined && { source }),
      ...Object.fromEntries(ofModels),
    };
  }
}

export const METRICS_FILE = 'metrics.json';
export const SUMMARY_FILE = 'summary.json';
export const ROWS_JSONL_FILE = 'rows.jsonl';
export const ROWS_CSV_FILE = 'rows.csv';

const SUMMARY_VERSION = 1;

export const RESULT_FILES = [ROWS_JSONL_FILE, ROWS_CSV_FILE, SUMMARY_FILE, METRICS_FILE];

/** Every value is a number or null, so that scripts can treat them alike. */
export type ModelMetrics = Readonly<Record<string, number | null>>;

/** Empty if nothing scored the model's outputs. */
export function metricsOf({ setUp, rows, tooLong, scores, taskScores }: ModelResult): ModelMetrics {
  if (!scores && !taskScores) return {};
  const estimates = Object.entries({ ...scores?.upstream, ...scores?.sound, ...taskScores?.metrics });
  return {
    ...Object.fromEntries(estimates.map(([name, { value }]) => [name, value])),
    constrained_decoding: Number(setUp.grammar !== 'off'),
    rows_scored: rows - tooLong,
    rows_too_long: tooLong,
  };
}

/** `{model name: {metric: value}}`, of the models that have any. */
export function metricsFile(models: readonly { readonly name: string; readonly metrics: ModelMetrics }[]): OutputFile {
  const scored = models.filter(({ metrics }) => Object.keys(metrics).length > 0);
  const json = Object.fromEntries(scored.map(({ name, metrics }) => [name, metrics]));
  return textFile(METRICS_FILE, `${JSON.stringify(json, null, 2)}\n`);
}

function cellOf(value: unknown): Cell {
  return typeof value === 'object' && value !== null ? JSON.stringify(value) : (value as Cell);
}

function* csvOf(runs: readonly ModelRun[]): Generator<string> {
  const columns = new Set<string>();
  for (const record of rowRecords(runs)) for (const column of Object.keys(record)) columns.add(column);
  // Without the mark, Excel misreads every letter outside ASCII.
  yield `\uFEFF${csvLines([[...columns]])}`;
  for (const record of rowRecords(runs)) yield csvLines([[...columns].map((column) => cellOf(record[column]))]);
}

function* jsonlOf(runs: readonly ModelRun[]): Generator<string> {
  for (const record of rowRecords(runs)) yield `${JSON.stringify(record)}\n`;
}

function linesFile(path: string, lines: () => Iterable<string>): OutputFile {
  const encoder = new TextEncoder();
  return {
    path,
    *chunks() {
      for (const line of lines()) yield encoder.encode(line);
    },
  };
}

/** Metrics come last, so that whoever finds them finds the rest too. */
export function resultFiles(runs: readonly ModelRun[], results: readonly ModelResult[]): OutputFile[] {
  return [
    linesFile(ROWS_JSONL_FILE, () => jsonlOf(runs)),
    linesFile(ROWS_CSV_FILE, () => csvOf(runs)),
    versionedFile(SUMMARY_FILE, SUMMARY_VERSION, { models: results }),
    metricsFile(results.map((result) => ({ name: result.setUp.name, metrics: metricsOf(result) }))),
  ];
}
