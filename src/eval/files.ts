/** What an evaluation writes, in the app and on the command line alike. */
import { textFile, type OutputFile } from '../base/bytes.ts';
import { csvLines, type Cell } from '../base/csv.ts';
import { versionedFile } from '../runs/folder/versioned.ts';
import type { ModelResult } from './results.ts';
import { rowRecords } from './rows.ts';
import type { ModelRun } from './types.ts';

export const METRICS_FILE = 'metrics.json';
export const SUMMARY_FILE = 'summary.json';
export const ROWS_JSONL_FILE = 'rows.jsonl';
export const ROWS_CSV_FILE = 'rows.csv';

const SUMMARY_VERSION = 1;

export const RESULT_FILES = [ROWS_JSONL_FILE, ROWS_CSV_FILE, SUMMARY_FILE, METRICS_FILE];

/** Every value is a number or null, so that scripts can treat them alike. */
export type ModelMetrics = Readonly<Record<string, number | null>>;

/** Empty if nothing scored the model's outputs. */
export function metricsOf({ setUp, rows, tooLong, scores, rewards }: ModelResult): ModelMetrics {
  if (!scores && !rewards) return {};
  const estimates = Object.entries({ ...scores?.upstream, ...scores?.sound });
  return {
    ...Object.fromEntries(estimates.map(([name, { value }]) => [name, value])),
    ...rewards,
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
