/** Rows that are copies of one another, as oversampling and joins leave them. A model knows a copy by heart. */
import { sha256 } from '@noble/hashes/sha2.js';
import { utf8ToBytes } from '@noble/hashes/utils.js';
import { groupBy } from '../../../base/lists.ts';
import type { CaseTable } from '../types.ts';
import { cellsOf, isMissing, keyOf } from './cells.ts';

/** Like rows are separate cases if chance alone would give this many of them, and a quarter of those that there are. */
const COMMON = 2;
/** 400 kB beside each checkpoint. */
const MOST_RECORDED = 50_000;

function keysOf(table: CaseTable, columns: readonly string[]): string[][] {
  return columns.map((column) => {
    const cells = cellsOf(table, column);
    const keys = new Map([...new Set(cells)].map((cell) => [cell, isMissing(cell) ? '' : keyOf(cell)]));
    return cells.map((cell) => keys.get(cell)!);
  });
}

/** The same for rows that mean the same in these columns. Hashes of it are stored, so it must not change. */
export function contentsOf(table: CaseTable, columns: readonly string[], keys = keysOf(table, columns)): string[] {
  return table.rows.map((_, row) => JSON.stringify(keys.map((column) => column[row])));
}

function placesOf(keys: readonly string[]): Map<string, number[]> {
  return groupBy(keys.keys(), (row) => keys[row]);
}

export interface Original {
  /** From `contentsOf`. */
  readonly content: string;
  /** It and its copies. */
  readonly rows: readonly number[];
  /** How many such rows the table would have if its columns were independent. */
  readonly byChance: number;
  /** A few coded columns give the same row again and again, for different cases. */
  readonly isCommon: boolean;
}

/** Each row is in one. They come in the order of their first rows. */
export function originalsOf(table: CaseTable, columns: readonly string[]): Original[] {
  const total = table.rows.length;
  const chances = new Float64Array(total).fill(total);
  const keys = keysOf(table, columns);
  for (const column of keys)
    for (const rows of placesOf(column).values()) for (const row of rows) chances[row] *= rows.length / total;
  return [...placesOf(contentsOf(table, columns, keys))]
    .flatMap(([content, rows]): Original[] => {
      const byChance = chances[rows[0]];
      const isCommon = byChance >= Math.max(COMMON, rows.length / 4);
      const groups = isCommon ? rows.map((row) => [row]) : [rows];
      return groups.map((group) => ({ content, rows: group, byChance, isCommon }));
    })
    .sort((a, b) => a.rows[0] - b.rows[0]);
}

/** Eight characters. */
function hashOf(content: string): string {
  return btoa(String.fromCharCode(...sha256(utf8ToBytes(content)).subarray(0, 6)));
}

/** What a model keeps of its training rows: the least hashes of those that are not common. */
export function recordRows(table: CaseTable, columns: readonly string[]): string {
  const hashes = originalsOf(table, columns).flatMap(({ content, isCommon }) => (isCommon ? [] : hashOf(content)));
  return hashes.sort().slice(0, MOST_RECORDED).join('');
}

/** Whether each row is in the record. */
export function areRecorded(record: string, table: CaseTable, columns: readonly string[]): boolean[] {
  const recorded = new Set(record.match(/.{8}/g));
  return contentsOf(table, columns).map((content) => recorded.has(hashOf(content)));
}
