/** What each column of a table holds, and which should not be learned from. */
import { sum } from '../../../base/statistics.ts';
import { readNumber } from '../../../config/fields.ts';
import { quote } from '../../../data/table.ts';
import type { CaseTable, ColumnKind, ColumnProfile, TableProfile } from '../types.ts';
import { cellsOf, columnIndex, isMissing, keyOf, valueCounts, type ValueCount } from './cells.ts';
import { originalsOf } from './copies.ts';
import { likelyLabel, likelyPositive } from './label.ts';
import { bestCut } from './quality.ts';

/** A few cells such as `<0.01` do not turn a column of numbers into a category. Encoding then names them. */
const LEAST_NUMERIC_SHARE = 0.9;
const MOST_PLAIN_CATEGORIES = 20;
/** A column gives the label away if, alone, it makes fewer errors than this share of the rarer class. */
const LEAK_ERRORS = 0.03;
/** Fewer rows of a class are told apart by chance. */
const LEAST_ROWS_FOR_LEAK = 5;
const ID_NAME = /(^|[\W_])(id|uuid|guid|key|index|idx|mrn|no|nr|number)$|^id[\W_]|^unnamed|^column 1$/i;

export function kindOf(values: readonly ValueCount[]): ColumnKind {
  const cells = sum(values.map(({ count }) => count));
  const looksNumeric = (value: string): boolean => readNumber(value) !== undefined || /^-?\d[\d,.]*$/.test(value);
  const numbers = values.filter(({ value }) => looksNumeric(value));
  const numericShare = sum(numbers.map(({ count }) => count)) / cells;
  if (numericShare === 1 || (numericShare >= LEAST_NUMERIC_SHARE && numbers.length > MOST_PLAIN_CATEGORIES))
    return 'numeric';
  const words = sum(values.map(({ value, count }) => count * value.split(/\s+/).length));
  const isVaried = values.length > MOST_PLAIN_CATEGORIES || values.length > cells / 2;
  return isVaried && words >= 3 * cells ? 'text' : 'category';
}

function idReason(name: string, kind: ColumnKind, values: readonly ValueCount[], rows: number): string | undefined {
  if (kind === 'text' || values.length < Math.max(10, 0.9 * rows)) return undefined;
  const advice = 'so it names the row and tells nothing about a new one.';
  if (ID_NAME.test(name) || /[a-z](Id|ID)$/.test(name))
    return `Its name says that it is an id, and it hardly repeats, ${advice}`;
  if (kind === 'category') return `Nearly every row has a value of its own, ${advice}`;
  const numbers = values.map(({ key }) => Number(key)).sort((a, b) => a - b);
  const counts = numbers.every(Number.isInteger) && numbers[numbers.length - 1] - numbers[0] < 1.1 * rows;
  return counts && values.length === rows ? `It counts the rows, ${advice}` : undefined;
}

/** Each row is predicted from the other rows with its value, so a value that is seen once predicts nothing. */
function errorsByValue(keys: readonly string[], labels: readonly number[], usual: number): number {
  const tallies = new Map<string, number[]>();
  keys.forEach((key, row) => {
    if (!tallies.has(key)) tallies.set(key, [0, 0]);
    tallies.get(key)![labels[row]]++;
  });
  const isWrong = (key: string, row: number): boolean => {
    const [same, other] = [tallies.get(key)![labels[row]] - 1, tallies.get(key)![1 - labels[row]]];
    return same === other ? labels[row] !== usual : same < other;
  };
  return keys.filter(isWrong).length;
}

/** Missing cells count as the least. */
function errorsByCut(cells: readonly string[], labels: readonly number[]): number {
  const numbers = cells.map((cell) => readNumber(cell) ?? -Number.MAX_VALUE);
  return bestCut(numbers, labels)?.errors ?? Infinity;
}

function leakReason(
  cells: readonly string[],
  kind: ColumnKind,
  labels: readonly number[],
  label: string,
): string | undefined {
  const positives = sum(labels);
  const rarer = Math.min(positives, labels.length - positives);
  if (rarer < LEAST_ROWS_FOR_LEAK) return undefined;
  const usual = Number(positives > rarer);
  const ways: [how: string, errors: number][] = [
    ['Whether it is filled in', errorsByValue(cells.map(isMissing).map(String), labels, usual)],
    ['Its value alone', errorsByValue(cells.map(keyOf), labels, usual)],
    ['One cut-off on it', kind === 'numeric' ? errorsByCut(cells, labels) : Infinity],
  ];
  const [how, errors] = ways.reduce((best, way) => (way[1] < best[1] ? way : best));
  if (errors > LEAK_ERRORS * rarer) return undefined;
  const rows = errors === 0 ? 'every row' : `all but ${errors} of ${labels.length} rows`;
  return `${how} tells ${quote(label)} in ${rows}. It was probably recorded after the outcome was known.`;
}

/** The columns that say what a case is like: all but the label and the ids, which a copy of a row may have anew. */
export function describingColumns(table: CaseTable, label: string | undefined): string[] {
  return table.columns.filter((name) => {
    const values = valueCounts(cellsOf(table, name));
    return name !== label && !idReason(name, kindOf(values), values, table.rows.length);
  });
}

/** Leaks depend on the label, so profile again when it changes. */
export function profileTable(
  table: CaseTable,
  chosen: { label?: string | null; positive?: string | null } = {},
): TableProfile {
  const label = chosen.label ? table.columns[columnIndex(table, chosen.label)] : likelyLabel(table);
  const labelCells = label === undefined ? [] : cellsOf(table, label);
  const positive = chosen.positive ?? likelyPositive(labelCells);
  // Among copies an id repeats, and any varied column tells the label.
  const originals = originalsOf(table, describingColumns(table, label)).map(({ rows }) => rows[0]);
  const known = positive === undefined ? [] : originals.filter((row) => !isMissing(labelCells[row]));
  const labels = known.map((row) => Number(keyOf(labelCells[row]) === keyOf(positive ?? '')));

  const columns = table.columns.map((name): ColumnProfile => {
    const cells = cellsOf(table, name);
    const values = valueCounts(cells);
    const kind = kindOf(values);
    const missing = cells.length - sum(values.map(({ count }) => count));
    const commonest = values.slice(0, 10).map(({ value, count }) => ({ value, count }));
    const profile = { name, kind, missing, distinct: values.length, values: commonest };
    if (name === label) return profile;
    const knownCells = known.map((row) => cells[row]);
    const reasons = {
      constant: values.length + Math.min(1, missing) < 2 ? 'It is the same in every row.' : undefined,
      id: idReason(name, kind, values, cells.length) ?? idReason(name, kind, values, originals.length),
      leak: leakReason(knownCells, kind, labels, label ?? ''),
    };
    const flagged = (['constant', 'id', 'leak'] as const).find((each) => reasons[each]);
    return flagged ? { ...profile, flag: { kind: flagged, reason: reasons[flagged]! } } : profile;
  });
  return { rows: table.rows.length, columns, label, positive };
}
