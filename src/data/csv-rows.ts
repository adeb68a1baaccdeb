/**
 * Lines as rows of cells, each parsed by Papa Parse. Its own streaming makes one cell of a line such as `"Stop" he said,a` and
 * of every row down to the next quote, and cuts `x, "b, c"` into three. Here a stray quote spoils only its own line.
 */
import Papa from 'papaparse';
import { InputError } from '../base/errors.ts';
import { inWords, MAX_QUOTED_LENGTH } from './limits.ts';
import { countOf, type Line } from './text.ts';

export interface CsvRow {
  /** Where it starts. */
  readonly line: number;
  readonly cells: readonly string[];
  readonly length: number;
  /** Set when its quotes do not pair up. The cells are then its first line, cut at every delimiter. */
  readonly hasStrayQuote?: boolean;
  /** Set when one pair of quotes joins lines that each have as many cells as the whole row: those lines, as rows. */
  readonly apart?: readonly CsvRow[];
}

export class CsvSplitter {
  private readonly parser: Papa.Parser;
  private readonly spaceBeforeQuote: RegExp;
  /** The lines of a row whose quote is still open. */
  private held: Line[] = [];
  private heldLength = 0;

  constructor(
    private readonly name: string,
    private readonly delimiter: string,
  ) {
    this.parser = new Papa.Parser({ delimiter, newline: '\n' });
    this.spaceBeforeQuote = new RegExp(`(^|[${delimiter}]) *("[^"]*(?:""[^"]*)*"?)`, 'g');
  }

  /** The rows that this line completes. */
  push(line: Line): CsvRow[] {
    if (this.held.length === 0 && !line.text.includes('"')) return [this.unquoted(line)];
    this.held.push(line);
    this.heldLength += line.text.length + 1;
    // Only an odd number of quotes can close an open one.
    const cells = this.held.length === 1 || countOf('"', line.text) % 2 === 1 ? this.parseHeld() : 'open';
    if (cells === 'stray') return this.giveUpFirstLine();
    if (cells !== 'open') {
      const length = this.heldLength;
      const lines = this.release();
      return [{ line: lines[0].number, cells, length, apart: this.apart(lines, cells.length) }];
    }
    if (this.heldLength <= MAX_QUOTED_LENGTH) return [];
    throw new InputError(
      `${this.name}, line ${this.held[0].number}: a quote is not closed within ${inWords(MAX_QUOTED_LENGTH)} characters.`,
    );
  }

  end(): CsvRow[] {
    const rows: CsvRow[][] = [];
    while (this.held.length > 0) rows.push(this.giveUpFirstLine());
    return rows.flat();
  }

  private parseHeld(): string[] | 'open' | 'stray' {
    const text = this.held.map((line) => line.text).join('\n');
    // Papa Parse sees a quote only straight after a delimiter, and takes spaces after it only before a line end.
    const tight = text.includes(' "') ? text.replace(this.spaceBeforeQuote, '$1$2') : text;
    const { data, errors } = this.parser.parse(`${tight}\n`, 0, false) as Papa.ParseResult<string[]>;
    if (errors.length > 0) return errors.every(({ code }) => code === 'MissingQuotes') ? 'open' : 'stray';
    return data.length === 2 ? data[0] : 'stray';
  }

  private apart(lines: readonly Line[], width: number): CsvRow[] | undefined {
    if (lines.length === 1 || width === 1) return undefined;
    const rows = lines.filter(({ text }) => text.trim() !== '').map((line) => this.unquoted(line));
    const isOnePair = countOf('"', lines.map(({ text }) => text).join('')) === 2;
    return isOnePair && rows.every(({ cells }) => cells.length === width) ? rows : undefined;
  }

  private unquoted({ number, text }: Line): CsvRow {
    return { line: number, cells: text.split(this.delimiter), length: text.length };
  }

  private release(): Line[] {
    this.heldLength = 0;
    return this.held.splice(0);
  }

  private giveUpFirstLine(): CsvRow[] {
    const [first, ...rest] = this.release();
    return [{ ...this.unquoted(first), hasStrayQuote: true }, ...rest.flatMap((line) => this.push(line))];
  }
}
