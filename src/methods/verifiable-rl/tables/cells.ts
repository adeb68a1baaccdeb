/** What a cell of a table means. */
import { readNumber } from '../../../config/fields.ts';
import { numberStyleOf, plainNumber, SPREADSHEET_ERROR } from '../../../data/answers.ts';
import { quote, quoteSome } from '../../../data/table.ts';
import { DataError } from '../errors.ts';
import type { CaseTable } from '../types.ts';

const MISSING = /^(|\?|\.|-{1,2}|[–—]|n\/?a|<na>|nan|null|\\N)$/i;

export function isMissing(cell: string): boolean {
  return MISSING.test(cell.trim()) || SPREADSHEET_ERROR.test(cell.trim());
}

/** The same for `Yes` and `yes `, and for `1` and `1.0`. */
export function keyOf(cell: string): string {
  return String(readNumber(cell) ?? cell.normalize('NFKC').trim().toLowerCase());
}

/** Spreadsheets group digits with a no-break or thin space, or in Switzerland with an apostrophe. */
export function withPlainSpaces(cell: string): string {
  return cell.replace(/(?<=\d)[\u00A0\u2009'’](?=\d{3})/g, ' ');
}

/** A column as plain numbers, in each style that all its cells could be in. */
export function numberReadings(written: readonly string[]): string[][] {
  const cells = written.map(withPlainSpaces);
  const filled = cells.filter((cell) => !isMissing(cell));
  const style = numberStyleOf(filled, true);
  const styles = style === 'unknown' ? (['point', 'comma'] as const) : style ? [style] : [];
  return styles.map((each) => cells.map((cell) => plainNumber(cell, each)));
}

export interface ValueCount {
  readonly key: string;
  /** Its first spelling. */
  readonly value: string;
  count: number;
}

/** The values that are not missing, the commonest first. Beside `+`, a `-` is a value. */
export function valueCounts(cells: readonly string[]): ValueCount[] {
  const counts = new Map<string, ValueCount>();
  const hasSigns = cells.includes('+');
  const spellings = new Map<string, number>();
  for (const cell of cells) spellings.set(cell, (spellings.get(cell) ?? 0) + 1);
  for (const [cell, count] of spellings) {
    if (isMissing(cell) && !(hasSigns && cell === '-')) continue;
    const key = keyOf(cell);
    if (!counts.has(key)) counts.set(key, { key, value: cell.trim(), count: 0 });
    counts.get(key)!.count += count;
  }
  return [...counts.values()].sort((a, b) => b.count - a.count);
}

export function placeOf(table: CaseTable, row: number): string {
  return `${table.name}, ${table.places?.[row] ?? `row ${row + 1}`}`;
}

/** A name that differs only in case or spacing will do. -1 if there is none. */
export function findColumn({ columns }: Pick<CaseTable, 'columns'>, name: string): number {
  return columns.includes(name) ? columns.indexOf(name) : columns.findIndex((each) => keyOf(each) === keyOf(name));
}

export function columnIndex(table: CaseTable, name: string): number {
  const index = findColumn(table, name);
  if (index >= 0) return index;
  throw new DataError(`${table.name}: there is no column ${quote(name)}. It has ${quoteSome(table.columns, 30)}.`);
}

export function cellsOf(table: CaseTable, name: string): string[] {
  const index = columnIndex(table, name);
  return table.rows.map((row) => row[index] ?? '');
}

/** Undefined for a missing cell. Any other that is not a number is refused. */
export function numbersOf(table: CaseTable, name: string): (number | undefined)[] {
  return cellsOf(table, name).map((cell, row) => {
    const number = readNumber(cell);
    if (number !== undefined || isMissing(cell)) return number;
    throw new DataError(
      `${placeOf(table, row)}: ${quote(name)} holds numbers, and ${quote(cell)} is not clearly one. ` +
        'Write it as in 1234.5, or leave the cell empty.',
    );
  });
}

export function someRows(table: CaseTable, rows: readonly number[]): CaseTable {
  return {
    ...table,
    rows: rows.map((row) => table.rows[row]),
    written: table.written && rows.map((row) => table.written![row]),
    places: rows.map((row) => table.places?.[row] ?? `row ${row + 1}`),
  };
}
