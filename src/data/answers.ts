/** A cell as a list of answers. */
import { finalAnswer } from '../base/answers/marks.ts';
import { messagesOf, replyOf, textOf, tidy } from './cells.ts';
import { parseWritten } from './literals.ts';
import { isList, quote, RowFault } from './table.ts';

/** A table of text has no types, so its numbers are spelled however the spreadsheet liked. `unknown` leaves commas as they are. */
export type NumberStyle = 'point' | 'comma' | 'unknown';

const POINT = /^-?(\d+|[1-9]\d{0,2}([, ]\d{3})+)(\.\d+)?(e[+-]\d{1,3})?$/i;
const COMMA = /^-?(\d+|[1-9]\d{0,2}([. ]\d{3})+)(,\d+)?(e[+-]\d{1,3})?$/i;

export const NO_NUMBER = /^(nan|n\/a|na|null|-?inf(inity)?)$/i;
export const SPREADSHEET_ERROR = /^#(N\/A|DIV\/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!)$/;

/** Brackets are left alone: `(2)` is as often an option as a debt. */
function inAscii(text: string): string {
  return text
    .replace(/[\uFF0C-\uFF19\u202F]/g, (character) => character.normalize('NFKC'))
    .replace(/^\u2212(.*)$|^(.*\d)-$/, '-$1$2');
}

/** Undefined unless the whole column is numbers. */
export function numberStyleOf(cells: readonly string[], mayHaveDecimalCommas: boolean): NumberStyle | undefined {
  const numbers = cells.filter((cell) => !NO_NUMBER.test(cell) && !SPREADSHEET_ERROR.test(cell)).map(inAscii);
  const [point, comma] = [POINT, COMMA].map((style) => numbers.every((cell) => style.test(cell)));
  if (numbers.length === 0 || !(point || comma)) return undefined;
  if (point) return comma && mayHaveDecimalCommas ? 'unknown' : 'point';
  return mayHaveDecimalCommas ? 'comma' : 'unknown';
}

/** `1,250.0`, `1.250,0` and `1.25E+03` become `1250`. Digits that may be meant, as in `007` and `1.50`, stay. */
export function plainNumber(text: string, style: NumberStyle): string {
  const cell = inAscii(text);
  if (!(style === 'comma' ? COMMA : POINT).test(cell) || (style === 'unknown' && cell.includes(','))) return text;
  const bare = style === 'comma' ? cell.replace(/[. ]/g, '').replace(',', '.') : cell.replace(/[, ]/g, '');
  return /e/i.test(bare) && Number.isFinite(Number(bare)) ? String(Number(bare)) : bare.replace(/\.0$/, '');
}

export function numberNotice(column: string, cells: readonly string[], style: NumberStyle): string | undefined {
  const changed = cells.find((cell) => plainNumber(cell, style) !== cell);
  if (changed) return `${quote(column)} holds numbers: ${quote(changed)} is read as ${plainNumber(changed, style)}.`;
  const doubtful = style === 'unknown' ? cells.find((cell) => cell.includes(',')) : undefined;
  return doubtful && `the comma in ${quote(doubtful)} could mark decimals, thousands or a list. It is kept as written.`;
}

/** How a file writes its answers. */
export interface AnswerStyle {
  /** `none` says that a text is always one answer. Undefined is the same, but nobody has said so. */
  readonly separator?: string;
  readonly numbers?: NumberStyle;
  /** A worked solution gives its final answer. Where most cells are such, one that has none is a bad row. */
  readonly finals?: 'some' | 'most';
  /** What the first data rules have in place of `finals`: every cell ends in FINAL_ANSWER. */
  readonly hasWorking?: boolean;
}

export const FINAL_ANSWER = /\n#### *([^\n]+)$/;

const LONGEST_ANSWER = 100;

export function isProse(text: string): boolean {
  return text.length > LONGEST_ANSWER || text.includes('\n');
}

/** Whether a column's name promises lists. */
export function isPlural(column: string): boolean {
  return /([^isu]s|list)$|differential/i.test(column.trim());
}

/** A list that passed through a spreadsheet is text. Taken for one answer, it would match nothing, silently. */
function writtenList(column: string, text: string): readonly unknown[] | undefined {
  const hasQuotes = /^(\[\s*[[(]?|[({])\s*(u?["'“‘]|np\.)/.test(text);
  // Without quotes, [0, 1] may be an interval.
  if (!hasQuotes && !(/^\[.*\]$/s.test(text) && (isPlural(column) || text === '[]'))) return undefined;
  const list = parseWritten(text);
  if (isList(list)) return list;
  if (!hasQuotes && list === undefined) return text.slice(1, -1).split(',');
  if (!text.startsWith('[') && list === undefined) return undefined;
  throw new RowFault(`${quote(column)} is not a list that can be read: ${quote(text)}. Write it as ["one", "two"].`);
}

function answersInText(
  column: string,
  text: string,
  { separator, numbers, finals, hasWorking }: AnswerStyle,
): readonly unknown[] {
  if (SPREADSHEET_ERROR.test(text) || (numbers && NO_NUMBER.test(text))) {
    throw new RowFault(`${quote(column)} is ${text}, which stands for a missing value.`);
  }
  const isWorked = finals !== undefined && finalAnswer(text) !== undefined;
  // A solution may well open with a bracket, as one with a diagram does.
  const list = isWorked && !/^\[\s*["']/.test(text) ? undefined : writtenList(column, text);
  if (list) return list;
  if (isWorked && (separator ?? 'none') === 'none') return [text];
  if (finals === 'most' && isProse(text)) {
    throw new RowFault(`${quote(column)} has no \\boxed{} and no "####", unlike the other solutions: ${quote(text)}.`);
  }
  if (separator !== undefined && separator !== 'none') return text.split(separator);
  if (separator === undefined && isPlural(column) && /[;|]/.test(text)) {
    throw new RowFault(
      `${quote(column)} may be a list, unlike the other rows: ${quote(text)}. Choose a separator, or none.`,
    );
  }
  if (hasWorking) return [FINAL_ANSWER.exec(text)?.[1] ?? text];
  return [numbers ? plainNumber(text, numbers) : text];
}

/** `["Croup", 0.4]`, as a differential gives each answer its probability. */
function nameOf(item: unknown): unknown {
  return isList(item) && item.length === 2 && typeof item[0] === 'string' && typeof item[1] === 'number'
    ? item[0]
    : item;
}

export function answersIn(column: string, cell: unknown, style: AnswerStyle): string[] {
  const messages = messagesOf(column, cell);
  const value = messages ? replyOf(messages) : cell;
  const items =
    typeof value === 'string' ? answersInText(column, tidy(value).trim(), style) : isList(value) ? value : [value];
  return items
    .filter((item) => item != null)
    .map((item) => tidy(textOf(column, nameOf(item))).trim())
    .map((answer) => (style.finals && finalAnswer(answer)) ?? answer)
    .filter((answer) => answer !== '');
}
