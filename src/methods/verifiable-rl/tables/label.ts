/** The column to predict, and which of its values is the positive one. */
import { quote, quoteSome } from '../../../data/table.ts';
import { DataError } from '../errors.ts';
import type { CaseTable, Label } from '../types.ts';
import { cellsOf, columnIndex, isMissing, keyOf, placeOf, someRows, valueCounts } from './cells.ts';

export const LABEL_NAMES = ['label', 'target', 'class', 'y', 'outcome', 'result', 'diagnosis'];
const YES = ['1', 'true', 'yes', 'y', 't', 'positive', 'pos', '+'];

/** A column with a label's name, or else the last that has two values. */
export function likelyLabel(table: CaseTable): string | undefined {
  const distinct = (column: string): number => valueCounts(cellsOf(table, column)).length;
  const named = table.columns.filter((column) => LABEL_NAMES.includes(column.toLowerCase()));
  const isBinary = (column: string): boolean => distinct(column) === 2;
  return (
    named.findLast(isBinary) ?? named.findLast((column) => distinct(column) > 2) ?? table.columns.findLast(isBinary)
  );
}

/** Of two values, the one that means yes, or else the rarer. With more there is no telling. */
export function likelyPositive(cells: readonly string[]): string | undefined {
  const values = valueCounts(cells);
  return values.length === 2 ? (values.find(({ key }) => YES.includes(key)) ?? values[1]).value : undefined;
}

export function chooseLabel(table: CaseTable, name: string | null, positiveValue: string | null): Label {
  const wanted = name ?? likelyLabel(table);
  if (wanted === undefined)
    throw new DataError(`${table.name}: no column looks like a label. Name the one to predict.`);
  const column = table.columns[columnIndex(table, wanted)];
  const cells = cellsOf(table, column);
  const values = valueCounts(cells);
  const shown = values.map(({ value }) => value);
  const has = `${table.name}: ${quote(column)} has ${quoteSome(shown, 10) || 'no values'}.`;
  if (values.length < 2) throw new DataError(`${has} A label needs two values.`);
  const given = positiveValue ?? likelyPositive(cells);
  if (given === undefined) throw new DataError(`${has} Say which value is the positive one.`);
  const positive = values.find(({ key }) => key === keyOf(given));
  if (!positive) throw new DataError(`${has} The positive value, ${quote(given)}, is not among them.`);
  const others = values.filter((value) => value !== positive);
  const negative = others.length === 1 ? others[0].value : `not ${positive.value}`;
  return { column, positive: positive.value, negative };
}

/** The rows whose label is not missing. */
export function labelledRows(table: CaseTable, { column, positive, negative }: Label): CaseTable {
  const hasSigns = [positive, negative].some((value) => /^(-|\++)$/.test(value));
  const rows = cellsOf(table, column).flatMap((cell, row) =>
    isMissing(cell) && !(hasSigns && cell === '-') ? [] : row,
  );
  if (rows.length === 0) throw new DataError(`${table.name}: no row has a value for ${quote(column)}.`);
  return someRows(table, rows);
}

export function labelsOf(table: CaseTable, { column, positive, negative }: Label): Uint8Array {
  const [yes, no] = [keyOf(positive), keyOf(negative)];
  return Uint8Array.from(cellsOf(table, column), (cell, row) => {
    const key = keyOf(cell);
    if (key === yes || key === no || negative === `not ${positive}`) return Number(key === yes);
    const known = `${quote(positive)} or ${quote(negative)}`;
    throw new DataError(`${placeOf(table, row)}: ${quote(column)} is ${quote(cell)}, and in training it was ${known}.`);
  });
}
