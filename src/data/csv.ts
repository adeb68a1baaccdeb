/** CSV and TSV, as spreadsheets and people save them. The first lines give the delimiter and the header. */
import type { ByteSource } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { tally } from '../base/lists.ts';
import { CsvSplitter, type CsvRow } from './csv-rows.ts';
import { inWords, MAX_COLUMNS, MAX_QUOTED_LENGTH } from './limits.ts';
import { KNOWN_COLUMNS, plainName } from './paths.ts';
import { faulty, quote, type FileRecord, type FileTable, type ProgressListener, type ScanOptions } from './table.ts';
import { isCodeFence, readLines, type Line } from './text.ts';

const DELIMITERS: Readonly<Record<string, string>> = {
  '\t': 'tabs',
  ',': 'commas',
  ';': 'semicolons',
  '|': 'bars',
};

interface CsvHeader {
  readonly delimiter: string;
  /** The header, or the first row of a table that has none. */
  readonly row: CsvRow;
  readonly isData: boolean;
}

interface Candidate extends CsvHeader {
  readonly score: number;
}

const filled = ({ cells }: CsvRow): string[] => cells.map((cell) => cell.trim()).filter((cell) => cell !== '');

function isBlank(row: CsvRow): boolean {
  return row.cells.every((cell) => cell.trim() === '') || (row.cells.length === 1 && isCodeFence(row.cells[0]));
}

function commonestWidth(rows: readonly CsvRow[]): { width: number; count: number } {
  const widths = rows.map(({ cells }) => cells.length).filter((width) => width > 1);
  const [width, count] = tally(widths)
    .sort((a, b) => b[1] - a[1] || b[0] - a[0])
    .at(0) ?? [1, 0];
  return { width, count };
}

/** Names are short, are not numbers, lists or sentences, and do not come again in their own columns. */
function looksLikeData(row: CsvRow, below: readonly CsvRow[]): boolean {
  // pandas numbers the columns that have no names.
  if (filled(row).every((cell, index) => cell === String(index))) return false;
  const isValue = (cell: string, column: number): boolean =>
    cell.length > 80 || /^(-?[\d.]+$|\[["'])/.test(cell) || below.some(({ cells }) => cells[column] === cell);
  return row.cells.some((cell, column) => cell.trim() !== '' && isValue(cell, column));
}

function candidateOf(delimiter: string, rows: readonly CsvRow[], names: readonly string[]): Candidate | undefined {
  const knownIn = (row: CsvRow): number => row.cells.filter((cell) => names.includes(plainName(cell))).length;
  const named = rows.find((row) => knownIn(row) >= 2);
  if (named) return { delimiter, row: named, isData: false, score: Infinity };

  const { width, count } = commonestWidth(rows);
  const full = rows.filter((row) => row.cells.length === width);
  // Titles and the names of groups of columns leave cells empty. So does pandas, for its index.
  const most = Math.max(...full.map((row) => filled(row).length));
  const row = full.find((row) => filled(row).length >= Math.max(Math.min(2, most), most - 1)) ?? rows.at(0);
  if (!row) return undefined;
  const isData = knownIn(row) === 0 && looksLikeData(row, rows.slice(rows.indexOf(row) + 1));
  const strays = rows.filter(({ hasStrayQuote }) => hasStrayQuote).length;
  return { delimiter, row, isData, score: (count - strays) / rows.length + (row === rows[0] && width > 1 ? 0.5 : 0) };
}

/** `names` are columns that the user expects. Undefined when every line is blank. */
function findHeader(file: string, lines: readonly Line[], names: readonly string[]): CsvHeader | undefined {
  // Excel's way of naming the delimiter.
  const declared = /^"?sep=([\t,;|])"?\s*$/i.exec(lines.at(0)?.text ?? '')?.[1];
  const expected = [...KNOWN_COLUMNS, ...names.map(plainName)];
  let best: Candidate | undefined;
  for (const delimiter of declared ? [declared] : Object.keys(DELIMITERS)) {
    const splitter = new CsvSplitter(file, delimiter);
    const rows = lines.slice(declared ? 1 : 0).flatMap((line) => splitter.push(line));
    const nonBlank = [...rows, ...splitter.end()].filter((row) => !isBlank(row));
    const candidate = candidateOf(delimiter, nonBlank, expected);
    if (candidate && (!best || candidate.score > best.score)) best = candidate;
  }
  return best;
}

const HEAD_LINES = 200;

async function headOf(source: ByteSource): Promise<Line[]> {
  const lines: Line[] = [];
  let length = 0;
  for await (const line of readLines(source)) {
    length += line.text.length + 1;
    if (lines.length === HEAD_LINES || (length > MAX_QUOTED_LENGTH && lines.length > 0)) break;
    lines.push(line);
  }
  return lines;
}

/** Every column gets a name of its own. */
function namesOf({ row, isData }: CsvHeader): string[] {
  const uses = new Map<string, number>();
  return row.cells.map((cell, index) => {
    const name = (!isData && cell.trim()) || `column ${index + 1}`;
    const use = (uses.get(name.toLowerCase()) ?? 0) + 1;
    uses.set(name.toLowerCase(), use);
    return use === 1 ? name : `${name} (${use})`;
  });
}

async function* rowsFrom(source: ByteSource, header: CsvHeader, onProgress?: ProgressListener): AsyncGenerator<CsvRow> {
  const splitter = new CsvSplitter(source.name, header.delimiter);
  for await (const line of readLines(source, onProgress)) {
    if (line.number >= header.row.line) for (const row of splitter.push(line)) yield row;
  }
  yield* splitter.end();
}

/**
 * A quote that opens a line and an inch mark further down pair up by chance. Text seldom has tabs, so between tabs such lines
 * are rows. Between commas they may as well be verse, and stay one cell.
 */
async function* withChanceQuotes(
  rows: AsyncIterable<CsvRow>,
  areRows: boolean,
  onNotice: ScanOptions['onNotice'],
): AsyncGenerator<CsvRow> {
  let isSaid = false;
  for await (const row of rows) {
    if (row.apart && !isSaid && (areRows || row.apart.length > 2)) {
      isSaid = true;
      const [first, last] = [row.line, row.apart.at(-1)!.line];
      onNotice?.(
        areRows
          ? `the quotes on lines ${first} and ${last} are taken as text, since each line between them is a whole row.`
          : `the quote on line ${first} closes on line ${last}, so those lines are one row. If they are not, double the quotes and quote their cells.`,
      );
    }
    if (row.apart && areRows) yield* row.apart;
    else yield row;
  }
}

async function* recordsOf(
  source: ByteSource,
  header: CsvHeader,
  trustsQuotes: boolean,
  options: ScanOptions = {},
): AsyncGenerator<FileRecord> {
  const names = namesOf(header);
  const headerCells = header.row.cells.map((cell) => cell.trim());
  const width = header.isData ? names.length : headerCells.findLastIndex((cell) => cell !== '') + 1;
  let hasShortRows = false;
  const rows = rowsFrom(source, header, options.onProgress);
  for await (const row of withChanceQuotes(rows, header.delimiter === '\t' && !trustsQuotes, options.onNotice)) {
    const cells = row.cells.map((cell) => cell.trim());
    // Joining files repeats the header.
    const isHeader = !header.isData && headerCells.every((name, index) => name === cells[index]);
    if (isHeader || isBlank(row)) continue;
    const place = `line ${row.line}`;
    // Tab-separated files often quote nothing, so a text may start with a quote that is only punctuation.
    if (row.hasStrayQuote && (header.delimiter !== '\t' || cells.length !== names.length)) {
      yield faulty(place, 'a quote is not closed, or is not doubled inside a quoted cell.');
    } else if (cells.slice(width).some((cell) => cell !== '')) {
      const advice = `Put quotes around a cell that has ${DELIMITERS[header.delimiter]} in it.`;
      yield faulty(place, `has ${cells.length} cells, and the table has ${width} columns. ${advice}`);
    } else {
      if (cells.length < width && !hasShortRows) {
        hasShortRows = true;
        options.onNotice?.(`${place} is the first with fewer than ${width} cells. The last ones are taken as empty.`);
      }
      const fields = Object.fromEntries(names.slice(0, width).map((name, index) => [name, cells.at(index) ?? '']));
      yield { place, fields, length: row.length };
    }
  }
}

/** `expected` names columns that mark the header. */
export async function openCsv(
  source: ByteSource,
  expected: readonly string[],
  trustsQuotes: boolean,
): Promise<FileTable> {
  const head = await headOf(source);
  const header = findHeader(source.name, head, expected);
  if (!header) throw new InputError(`${source.name}: the file has no rows.`);
  const { delimiter, row, isData } = header;
  if (row.cells.length > MAX_COLUMNS) {
    throw new InputError(`${source.name}, line ${row.line}: more than ${inWords(MAX_COLUMNS)} columns.`);
  }
  const notices: string[] = [];
  const above = head.slice(0, row.line - 1).filter(({ text }) => /[^\s,;|"]/.test(text) && !isCodeFence(text));
  if (above.length > 0) {
    notices.push(`the table starts on line ${row.line}. What is above it is not read: ${quote(above[0].text)}.`);
  }
  if (isData) notices.push(`line ${row.line} looks like data, not a header. Columns are named "column 1" and so on.`);
  return {
    format: 'csv',
    description: `CSV, separated by ${DELIMITERS[delimiter]}, ${isData ? 'no header' : `header on line ${row.line}`}`,
    notices,
    mayHaveDecimalCommas: delimiter !== ',',
    header: namesOf(header),
    records: (options) => recordsOf(source, header, trustsQuotes, options),
  };
}
