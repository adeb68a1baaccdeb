import Papa from 'papaparse';

/** NaN, infinity, null and undefined are written as an empty cell. */
export type Cell = string | number | boolean | null | undefined;

export interface CsvTable {
  readonly columns: readonly string[];
  readonly rows: readonly (readonly Cell[])[];
}

/** Spreadsheets skip leading blanks, and some read the full-width signs as the plain ones. */
const FORMULA = /^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;

/** The same, but for lone signs and signed numbers in any style, which hold no name and so can call nothing. */
const FORMULA_NOT_NUMBER = new RegExp(`^(?![+-]+$|[+-][\\d.,'’ \u00A0\u202F]+(?:[eE][+-]?\\d+)?%?$)${FORMULA.source}`);

interface CsvOptions {
  /** For cells that come from the user's own table, where `-007` and `+` have to come back as they were. */
  readonly keepsSigns?: boolean;
}

/** Rows as RFC 4180 has them, each with its line break. Text that a spreadsheet would run gets a leading apostrophe. */
export function csvLines(rows: CsvTable['rows'], { keepsSigns }: CsvOptions = {}): string {
  if (rows.length === 0) return '';
  const cells = rows.map((row) =>
    row.map((cell) => (typeof cell === 'number' && !Number.isFinite(cell) ? null : cell)),
  );
  // Where the list separator is a semicolon or a tab, one of those would start a new cell.
  const quotes = (cell: unknown): boolean => typeof cell === 'string' && /[;\t]/.test(cell);
  return `${Papa.unparse(cells, { escapeFormulae: keepsSigns ? FORMULA_NOT_NUMBER : FORMULA, quotes })}\r\n`;
}

export function csvText({ columns, rows }: CsvTable, options?: CsvOptions): string {
  return csvLines([columns, ...rows], options);
}
