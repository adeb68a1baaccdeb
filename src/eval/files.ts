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

/** `{model name: {metric: value}}`. Every value is a number or null, so that scripts can treat them alike. */
export function metricsOf(results: readonly ModelResult[]): Record<string, Record<string, number | null>> {
  return Object.fromEntries(
    results.flatMap(({ setUp, rows, tooLong, scores }) => {
      if (!scores) return [];
      const estimates = Object.entries({ ...scores.upstream, ...scores.sound });
      const metrics = {
        ...Object.fromEntries(estimates.map(([name, { value }]) => [name, value])),
        constrained_decoding: Number(setUp.grammar !== 'off'),
        rows_scored: rows - tooLong,
        rows_too_long: tooLong,
      };
      return [[setUp.name, metrics]];
    }),
  );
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
    textFile(METRICS_FILE, `${JSON.stringify(metricsOf(results), null, 2)}\n`),
  ];
}
