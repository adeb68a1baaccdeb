/** What a whole file's answers look like, in one pass and bounded memory. No finding depends on the order of the rows. */
import { finalAnswer } from '../base/answers/marks.ts';
import { answersIn, isProse, NO_NUMBER, numberStyleOf, plainNumber, SPREADSHEET_ERROR } from './answers.ts';
import { tidy } from './cells.ts';
import { OPTION_FORMS, optionNamed, optionsIn, type OptionForm } from './options.ts';
import { isEmpty, plainName, valueAt } from './paths.ts';
import { isList, RowFault, type Fields } from './table.ts';

interface SurveyPlan {
  readonly answers: readonly string[];
  /** Tried in turn where `answers` are empty. */
  readonly standIns: readonly string[];
  readonly options: readonly string[];
  /** The columns that are known to be filled, by their plain names. */
  readonly filled: ReadonlySet<string>;
}

export interface CountedText {
  readonly text: string;
  /** How many rows it stands for. */
  readonly rows: number;
}

export interface Survey {
  /** The answers that are text: all, or some of every shape, which then stand for the others' rows too. */
  readonly texts: readonly CountedText[];
  /** The share of the answers that are lists, real or written out. */
  readonly listShare: number;
  /** For each form, the share of the rows with options in which it names one. */
  readonly fits: Readonly<Record<OptionForm, number>>;
  readonly hasOptions: boolean;
  /** For each column that was not known to be filled, the first row that fills it. */
  readonly lateRows: readonly Fields[];
}

/** What may part the answers in one text. */
export const MARKS = ['|', ';', '\n', ','];
/** A piece as long as this is prose. */
const LONGEST_LABEL = 100;
const KEPT_TEXTS = 1000;
const LONG_TEXT = 1000;
const KEPT_LONG_TEXTS = 20;
const MOST_LATE_ROWS = 100;

export function hasLongPiece(cell: string, mark: string): boolean {
  return cell.split(mark).some((piece) => piece.trim().length > LONGEST_LABEL);
}

/** Texts of one shape are alike in all that a guess asks of "any" or "every" cell. */
function shapeOf(text: string): string {
  const marks = MARKS.map((mark) => text.includes(mark) && [text.startsWith(mark), hasLongPiece(text, mark)]);
  const number = NO_NUMBER.test(text) || SPREADSHEET_ERROR.test(text) ? 'none' : numberStyleOf([text], true);
  const isRespelled = number && plainNumber(text, 'point') !== text;
  return JSON.stringify([
    marks,
    number,
    isRespelled,
    finalAnswer(text) !== undefined,
    isProse(text),
    /^[[(].*[\])]$/s.test(text),
  ]);
}

/** FNV-1a. */
function rankOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}

/** Keeps the texts with the least hashes, which are the same in whatever order they come. */
class TextSample {
  private rows = 0;
  private highestRank = Infinity;
  private kept = new Map<string, { readonly first: number; readonly rank: number; rows: number }>();

  constructor(private readonly size: number) {}

  add(text: string, row: number): void {
    this.rows++;
    const known = this.kept.get(text);
    if (known) return void known.rows++;
    const rank = rankOf(text);
    // A copy, since a piece of a string keeps the whole chunk that it was cut from alive.
    if (rank <= this.highestRank) this.kept.set(structuredClone(text), { first: row, rank, rows: 1 });
    if (this.kept.size > 2 * this.size) this.prune();
  }

  result(): (CountedText & { readonly first: number })[] {
    if (this.kept.size > this.size) this.prune();
    const keptRows = [...this.kept.values()].reduce((sum, { rows }) => sum + rows, 0);
    return Array.from(this.kept, ([text, { first, rows }]) => ({ text, first, rows: rows * (this.rows / keptRows) }));
  }

  private prune(): void {
    const least = [...this.kept].sort(([, a], [, b]) => a.rank - b.rank).slice(0, this.size);
    this.highestRank = least[least.length - 1][1].rank;
    this.kept = new Map(least);
  }
}

/** Undefined for a row with no options, or one that cannot be read. */
function formsThatFit(fields: Fields, cells: readonly unknown[], columns: readonly string[]): OptionForm[] | undefined {
  try {
    const options = columns.length > 0 && cells.length > 0 ? optionsIn(fields, columns) : [];
    if (options.length === 0) return undefined;
    const references = cells.flatMap((cell) => answersIn('', cell, { separator: 'none', finals: 'some' }));
    const pieces = references.flatMap((reference) => reference.split(/\s*[,;|]\s*/));
    // A number among options that are text counts them, even where those are digits.
    const mayBeText =
      cells.every((cell) => typeof cell !== 'number' && typeof cell !== 'bigint') || holdsNumbers(fields, columns);
    const fit = (form: OptionForm): boolean =>
      [references, pieces].some((texts) => texts.length > 0 && texts.every((text) => optionNamed(text, options, form)));
    return OPTION_FORMS.filter((form) => fit(form) && (form !== 'text' || mayBeText || !fit('from 0')));
  } catch (error) {
    if (error instanceof RowFault) return undefined;
    throw error;
  }
}

function holdsNumbers(fields: Fields, columns: readonly string[]): boolean {
  return columns
    .flatMap((column) => valueAt(fields, column))
    .some((item) => typeof item === 'number' || typeof item === 'bigint');
}

export async function surveyOf(rows: AsyncIterable<Fields> | Iterable<Fields>, plan: SurveyPlan): Promise<Survey> {
  const samples = new Map<string, TextSample>();
  const filled = new Set(plan.filled);
  const lateRows: Fields[] = [];
  const fits = { label: 0, text: 0, 'from 0': 0, 'from 1': 0 };
  let [count, lists, withOptions] = [0, 0, 0];
  for await (const fields of rows) {
    const late = Object.keys(fields).filter((name) => !filled.has(plainName(name)) && !isEmpty(fields[name]));
    if (late.length > 0 && lateRows.length < MOST_LATE_ROWS) {
      lateRows.push(fields);
      for (const name of late) filled.add(plainName(name));
    }
    const cellsOf = (paths: readonly string[]): unknown[] =>
      paths.map((path) => valueAt(fields, path)).filter((cell) => !isEmpty(cell));
    const mapped = cellsOf(plan.answers);
    const cells = mapped.length > 0 ? mapped : cellsOf(plan.standIns).slice(0, 1);
    for (const cell of cells) {
      count++;
      if (isList(cell) || (typeof cell === 'string' && /^\[\s*[[{"']/.test(cell))) lists++;
      if (typeof cell !== 'string') continue;
      const text = tidy(cell).trim();
      const isLong = text.length > LONG_TEXT;
      const shape = `${isLong}${shapeOf(text)}`;
      if (!samples.has(shape)) samples.set(shape, new TextSample(isLong ? KEPT_LONG_TEXTS : KEPT_TEXTS));
      samples.get(shape)!.add(text, count);
    }
    const forms = formsThatFit(fields, cells, plan.options);
    if (forms) withOptions++;
    for (const form of forms ?? []) fits[form]++;
  }
  for (const form of OPTION_FORMS) fits[form] /= withOptions || 1;
  const texts = [...samples.values()].flatMap((sample) => sample.result()).sort((a, b) => a.first - b.first);
  return { texts, listShare: lists / (count || 1), fits, hasOptions: withOptions > 0, lateRows };
}
