/** A finished run's held-out scores, and tables of them. */
import type { Metrics } from '../../src/tasks/task.ts';

export interface FinishedRun {
  readonly preset: string;
  readonly seed: number;
  readonly rolloutsPerStep: number;
  /** The first and the last line of metrics.jsonl. */
  readonly start: Metrics;
  readonly end: Metrics;
}

/** The file holds null where there was nothing to measure. As NaN, that fails every bar. */
export function heldOut(line: Metrics, key: string): number {
  return line[`eval_${key}`] ?? NaN;
}

export function startToEnd({ start, end }: FinishedRun, key: string): string {
  return [start, end].map((line) => heldOut(line, key).toFixed(3)).join(' → ');
}

export function missed(bars: Readonly<Record<string, boolean>>): string[] {
  return Object.keys(bars).filter((bar) => !bars[bar]);
}

export function markdownTable(header: readonly string[], rows: readonly (readonly string[])[]): string {
  const widths = header.map((_, column) => Math.max(...[header, ...rows].map((row) => row[column].length)));
  return [header, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`)
    .join('\n');
}

/** A row for each named line of metrics.jsonl, and a column for each key. */
export function scoresTable(keys: readonly string[], lines: readonly (readonly [string, Metrics])[]): string {
  const rows = lines.map(([name, line]) => [name, ...keys.map((key) => heldOut(line, key).toFixed(3))]);
  return markdownTable(['', ...keys], rows);
}
