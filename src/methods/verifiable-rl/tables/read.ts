/** A CSV, or any other file that the studio reads as a table, as rows of text with plainly written numbers. */
import type { ByteSource } from '../../../base/bytes.ts';
import { InputError } from '../../../base/errors.ts';
import { numberStyleOf, plainNumber, type NumberStyle } from '../../../data/answers.ts';
import { inWords, MAX_COLUMNS } from '../../../data/limits.ts';
import { openTable } from '../../../data/open-table.ts';
import { quote } from '../../../data/table.ts';
import type { CaseTable } from '../types.ts';
import { isMissing, withPlainSpaces } from './cells.ts';
import { LABEL_NAMES } from './label.ts';

export interface ReadTable extends CaseTable {
  /** What was passed over or assumed. */
  readonly notices: readonly string[];
}

/** A table is held whole in memory. */
const MOST_CELLS = 20_000_000;

function textOf(value: unknown): string {
  if (value === null || value === undefined) return '';
  if (value instanceof Date) return value.toISOString();
  if (typeof value === 'string') return value.trim();
  if (typeof value === 'number' || typeof value === 'bigint') return String(value);
  return JSON.stringify(value, (_, inner: unknown) => (typeof inner === 'bigint' ? String(inner) : inner));
}

/** Decimals have a fixed length, or no 0 at their end. So `950` beside `1.250` is a sign of thousands. */
function hasPointsForThousands(cells: readonly string[]): boolean {
  return cells.some((cell) => /^-?[1-9]\d{2}$/.test(cell)) && cells.some((cell) => /\.\d\d0$/.test(cell));
}

/**
 * `1,234` could be either style, so a column of such cells follows the columns that leave no doubt. `isLiteral` takes
 * no other sign of a style, and only an ordinary space between digits: a stored run may have begun on such rows.
 */
export function withPlainNumbers(
  table: Pick<CaseTable, 'columns' | 'written' | 'mayHaveDecimalCommas'>,
  isLiteral = false,
): Required<Pick<CaseTable, 'rows' | 'doubts'>> {
  const { columns: names, written = [], mayHaveDecimalCommas } = table;
  const spaced = isLiteral ? (cell: string): string => cell : withPlainSpaces;
  const columns = names.map((_, column) =>
    written.map((row) => spaced(row[column] ?? '')).filter((cell) => !isMissing(cell)),
  );
  const own = columns.map((cells) => numberStyleOf(cells, true));
  const sure = new Set(own.filter((style) => style === 'point' || style === 'comma'));
  const doubted = columns.filter((_, column) => own[column] === 'unknown');
  if (!isLiteral && mayHaveDecimalCommas && sure.size === 0 && doubted.some(hasPointsForThousands)) sure.add('comma');
  const usual: NumberStyle = sure.size === 1 ? [...sure][0] : mayHaveDecimalCommas ? 'unknown' : 'point';
  const styles = own.map((style) => (style === 'unknown' ? usual : style));
  const doubts = new Map<string, string>();
  for (const [column, name] of names.entries()) {
    const doubtful = styles[column] === 'unknown' && columns[column].find((cell) => cell.includes('.'));
    if (!doubtful) continue;
    const reading = `in ${quote(name)}, the point in ${quote(doubtful)} is read as a decimal one.`;
    doubts.set(name, `${reading} If it marks thousands, remove it.`);
  }
  const rows = written.map((row) =>
    styles.map((style, column) => (style ? plainNumber(spaced(row[column] ?? ''), style) : (row[column] ?? ''))),
  );
  return { rows, doubts };
}

/** `expected` names columns that help to find the header. A row that cannot be read is an error. */
export async function readCaseTable(source: ByteSource, expected: readonly string[] = []): Promise<ReadTable> {
  const { name } = source;
  const table = await openTable(source, [...expected, ...LABEL_NAMES]);
  const notices = [...(table.notices ?? [])];
  const columns = new Map<string, number>();
  const [rows, places]: [string[][], string[]] = [[], []];
  for await (const { place, fields, fault } of table.records({ onNotice: (text) => notices.push(text) })) {
    if (fault) throw new InputError(`${name}, ${place}: ${fault}`);
    const row: string[] = [];
    for (const [column, value] of Object.entries(fields)) {
      if (!columns.has(column)) columns.set(column, columns.size);
      row[columns.get(column)!] = textOf(value);
    }
    places.push(place);
    if (rows.push(row) * columns.size > MOST_CELLS || columns.size > MAX_COLUMNS) {
      throw new InputError(`${name}: more than ${inWords(MOST_CELLS)} cells or ${inWords(MAX_COLUMNS)} columns.`);
    }
  }
  if (rows.length === 0) throw new InputError(`${name}: the file has no rows.`);
  const read = { columns: [...columns.keys()], written: rows, mayHaveDecimalCommas: table.mayHaveDecimalCommas };
  return {
    name,
    ...read,
    ...withPlainNumbers(read),
    header: table.header,
    places,
    notices: notices.map((notice) => `${name}: ${notice}`),
  };
}
