/**
 * A table that a model was not trained on. Its cells are respelled as the training rows had them where there is no
 * doubt. A column that still means something else is refused, since its features would be wrong without a sign.
 */
import { quantile } from '../../../base/statistics.ts';
import { readNumber } from '../../../config/fields.ts';
import { quote, quoteSome } from '../../../data/table.ts';
import { DataError } from '../errors.ts';
import type { CaseTable } from '../types.ts';
import { cellsOf, columnIndex, isMissing, keyOf, numberReadings, placeOf, valueCounts } from './cells.ts';
import type { Encoder } from './encoder.ts';
import { MOST_CATEGORIES, type Encoding } from './encoding.ts';

type Numeric = Extract<Encoding, { kind: 'numeric' }>;

const WORDS = [
  ['1', 'true', 'yes', 'y', 't'],
  ['0', 'false', 'no', 'n', 'f'],
];
/** Beyond what the training rows lead one to expect, this share of a column may be new. */
const NEW_SHARE = 0.05;
/** Numbers are on another scale if this share of them is out of range, in a column of at least so many. */
const STRAY_SHARE = 0.9;
const LEAST_NUMBERS = 5;
/** A little under the least step between two units. */
const OTHER_UNIT = 8;

function encodingsOf({ slots }: Encoder): Encoding[] {
  return slots.flatMap(({ encodings }) => encodings);
}

/** Undefined for a column that may hold any value. Two numbers are two codes. */
function choicesOf(encoding: Encoding): readonly string[] | undefined {
  if (encoding.kind === 'category') return encoding.values;
  return encoding.kind === 'numeric' && encoding.knots.length === 2 ? encoding.knots.map(String) : undefined;
}

/** For a yes and a no, each way to write them. Empty for other choices. */
function synonymsOf(choices: readonly string[]): Map<string, string> {
  const meant = WORDS.map((words) => choices.find((choice) => words.includes(keyOf(choice))));
  if (choices.length > 2 || meant.includes(undefined)) return new Map();
  return new Map(WORDS.flatMap((words, side) => words.map((word) => [word, meant[side]!] as const)));
}

function asChoices(choices: readonly string[], cells: readonly string[], written: readonly string[]): string[] {
  const [keys, synonyms] = [new Set(choices.map(keyOf)), synonymsOf(choices)];
  // Beside `M`, an `F` is no "false".
  const areWords = cells.every((cell) => isMissing(cell) || synonyms.has(keyOf(cell)));
  return cells.map((cell, row) => {
    if (keys.has(keyOf(cell))) return cell;
    if (keys.has(keyOf(written[row]))) return written[row];
    return (areWords ? synonyms.get(keyOf(cell)) : undefined) ?? cell;
  });
}

/** The least and the greatest size of the training numbers, but for 0 and a stray small one. */
function sizesOf({ knots }: Numeric): [least: number, most: number] {
  const sizes = knots.flatMap((knot) => (knot === 0 ? [] : Math.abs(knot))).sort((a, b) => a - b);
  return [sizes.at(sizes.length > 10 ? 1 : 0) ?? 0, sizes.at(-1) ?? 0];
}

/** `17.778` could be in either style, so it is read in the one that gives numbers like the training rows'. */
function asNumbers(encoding: Numeric, cells: readonly string[], written: readonly string[]): readonly string[] {
  const readings = numberReadings(written);
  if (readings.length < 2) return cells;
  const [least, most] = sizesOf(encoding);
  const doubtful = written.flatMap((_, row) => (readings[0][row] === readings[1][row] ? [] : row));
  const fitting = (reading: readonly string[]): number =>
    doubtful.map((row) => Math.abs(readNumber(reading[row]) ?? NaN)).filter((size) => size >= least && size <= most)
      .length;
  return readings.find((reading) => fitting(reading) - fitting(cells) > doubtful.length / 2) ?? cells;
}

/** It refuses nothing but a column that is absent. */
export function respelled(table: CaseTable, encoder: Encoder): CaseTable {
  const rows = table.rows.map((row) => [...row]);
  for (const encoding of encodingsOf(encoder)) {
    const [column, cells] = [columnIndex(table, encoding.column), cellsOf(table, encoding.column)];
    const written = cells.map((cell, row) => table.written?.[row][column] ?? cell);
    const choices = choicesOf(encoding);
    const numbers = encoding.kind === 'numeric' ? asNumbers(encoding, cells, written) : cells;
    (choices ? asChoices(choices, numbers, written) : numbers).forEach((cell, row) => (rows[row][column] = cell));
  }
  return { ...table, rows, written: table.written ?? table.rows };
}

function checkChoices(table: CaseTable, encoding: Encoding, choices: readonly string[]): string[] {
  const keys = new Set(choices.map(keyOf));
  const cells = cellsOf(table, encoding.column);
  const isNew = (cell: string): boolean => !isMissing(cell) && !keys.has(keyOf(cell));
  const [unseen, filled] = [cells.filter(isNew), cells.filter((cell) => !isMissing(cell)).length];
  if (unseen.length === 0) return [];

  // Where a model has no measure of it, the number of its values stands in.
  const share =
    (encoding.kind === 'category' ? encoding.new_share : undefined) ??
    (choices.length < MOST_CATEGORIES ? choices.length / 200 : 0.9);
  const allowed = share * filled + 4 * Math.sqrt(share * (1 - share) * filled) + Math.max(1, NEW_SHARE * filled);
  const values = valueCounts(unseen).map(({ value }) => value);
  const fact =
    `${placeOf(table, cells.findIndex(isNew))}: ${quote(encoding.column)} has ${quoteSome(values, 5)} ` +
    `in ${unseen.length} of ${cells.length} rows, and the model knows only ${quoteSome(choices, 5)}.`;
  const areAllNew = unseen.length === filled && share ** filled <= 0.01;
  if (unseen.length <= allowed && !areAllNew) return [fact];
  throw new DataError(`${fact} Write the values as the training rows did, or leave those cells empty.`);
}

function checkScale(table: CaseTable, encoding: Numeric): void {
  const { column, knots } = encoding;
  const numbers = cellsOf(table, column)
    .map((cell) => readNumber(cell) ?? 0)
    .filter((number) => number !== 0);
  if (numbers.length < LEAST_NUMBERS || knots.length < 2) return;
  const [low, high, [least, most]] = [knots[0], knots[knots.length - 1], sizesOf(encoding)];
  const mostly = (holds: (number: number) => boolean): boolean =>
    numbers.filter(holds).length >= STRAY_SHARE * numbers.length;
  const ratio = quantile(numbers.map(Math.abs), 0.5) / quantile(knots.map(Math.abs), 0.5);
  // A year or a count may move on a little past the training rows. Another unit moves far.
  const isOffScale =
    mostly((number) => Math.max(low - number, number - high) > high - low) ||
    (ratio >= OTHER_UNIT && mostly((number) => Math.abs(number) > most)) ||
    (ratio <= 1 / OTHER_UNIT && mostly((number) => Math.abs(number) < least));
  if (!isOffScale) return;
  throw new DataError(
    `${table.name}: ${quote(column)} runs from ${quantile(numbers, 0)} to ${quantile(numbers, 1)}, and in training from ${low} to ${high}. ` +
      'Give it in the same unit, and write its numbers as in 1234.5.',
  );
}

/** The table as the model should read it, and what was assumed about it. Throws if a column cannot be what it was. */
export function conformed(given: CaseTable, encoder: Encoder): { table: CaseTable; notices: string[] } {
  const table = respelled(given, encoder);
  const notices = encodingsOf(encoder).flatMap((encoding) => {
    const { column } = encoding;
    const [before, after] = [cellsOf(given, column), cellsOf(table, column)];
    const changed = after.findIndex((cell, row) => cell !== before[row]);
    const written = table.written?.[changed]?.[columnIndex(table, column)];
    const reading = written
      ? `in ${quote(column)}, ${quote(written)} is read as ${quote(after[changed])}, to match the training rows.`
      : given.doubts?.get(table.columns[columnIndex(table, column)]);
    const choices = choicesOf(encoding);
    if (!choices && encoding.kind === 'numeric') checkScale(table, encoding);
    return [
      ...(reading ? [`${table.name}: ${reading}`] : []),
      ...(choices ? checkChoices(table, encoding, choices) : []),
    ];
  });
  return { table, notices };
}
