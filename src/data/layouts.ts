/**
 * The columns that a table's first records show, and which of them hold the prompt and its answers: known for the usual
 * layouts, and guessed for the rest.
 */
import { afterHashes, lastBox } from '../base/answers/marks.ts';
import { mean, sum } from '../base/statistics.ts';
import { askedIn, messagesOf } from './cells.ts';
import { PROTOQA_LAYOUTS } from './clusters.ts';
import { DDXPLUS_ANSWERS, DDXPLUS_PATIENT } from './ddxplus.ts';
import { MAX_COLUMNS } from './limits.ts';
import { parseWritten } from './literals.ts';
import { ANSWER_COLUMNS, isEmpty, plainName, TEXT_COLUMNS, valueAt } from './paths.ts';
import { isList, isObject, RowFault, type Fields, type FileRecord, type FileTable } from './table.ts';
import type { ColumnPreview, LayoutName } from './types.ts';

const SAMPLE_ROWS = 1000;
const SAMPLE_LENGTH = 4_000_000;
/** A column's kind and nested columns are told from fewer cells, since those that are text must be parsed for it. */
const FIRST_CELLS = 50;
const DEEPEST_PATH = 4;
/** An object with more keys than this, over those rows, is keyed by its data. */
const MOST_NAMED_KEYS = 24;
const SHOWN_LENGTH = 300;

export async function sampleOf(table: FileTable): Promise<FileRecord[]> {
  const records: FileRecord[] = [];
  let length = 0;
  for await (const record of table.records()) {
    length += record.length ?? 0;
    if (records.push(record) === SAMPLE_ROWS || length > SAMPLE_LENGTH) break;
  }
  return records;
}

/** Whether the file has no other records. */
export function isWhole(sample: readonly FileRecord[]): boolean {
  return sample.length < SAMPLE_ROWS && sum(sample.map(({ length = 0 }) => length)) <= SAMPLE_LENGTH;
}

/** The first cells of a column that are filled. */
function firstCells(rows: readonly Fields[], path: string): unknown[] {
  const cells: unknown[] = [];
  for (const fields of rows) {
    const cell = valueAt(fields, path);
    if (!isEmpty(cell) && cells.push(cell) === FIRST_CELLS) break;
  }
  return cells;
}

function unwritten(value: unknown): unknown {
  return (typeof value === 'string' && /^[[{]\s*[[{"']/.test(value) ? parseWritten(value) : undefined) ?? value;
}

function chatIn(value: unknown): string | undefined {
  try {
    const messages = messagesOf('', value);
    return messages && askedIn(messages);
  } catch (error) {
    if (error instanceof RowFault) return '';
    throw error;
  }
}

function namesIn(objects: readonly Fields[]): string[] {
  const keys = new Map<string, string>();
  for (const object of objects) {
    for (const key of Object.keys(object)) if (!keys.has(plainName(key))) keys.set(plainName(key), key.trim());
    if (keys.size > MAX_COLUMNS) break;
  }
  return [...keys.values()];
}

/** The paths to plain values and lists under `path`. */
function pathsUnder(path: string, cells: readonly unknown[], depth: number): string[] {
  const values = cells.map(unwritten);
  if (depth === DEEPEST_PATH || values.some((value) => chatIn(value) !== undefined)) return [path];
  const items = values.filter(isList).flat().filter(isObject);
  if (items.length > 0) return pathsUnder(`${path}.*`, items, depth + 1);
  const objects = values.filter(isObject);
  const keys = namesIn(objects);
  if (keys.length === 0) return [path];
  if (keys.length > MOST_NAMED_KEYS) return pathsUnder(`${path}.*`, objects.flatMap(Object.values), depth + 1);
  const cellsUnder = (key: string): unknown[] => objects.map((object) => valueAt(object, key));
  const nested = keys.flatMap((key) => pathsUnder(`${path}.${key}`, cellsUnder(key), depth + 1));
  return objects.length < values.filter((value) => !isEmpty(value)).length ? [path, ...nested] : nested;
}

function columnPaths(rows: readonly Fields[]): string[] {
  return namesIn(rows)
    .flatMap((key) => pathsUnder(key, firstCells(rows, key), 0))
    .slice(0, MAX_COLUMNS);
}

function kindOf(cells: readonly unknown[]): ColumnPreview['kind'] {
  const values = cells.filter((cell) => !isEmpty(cell)).map(unwritten);
  if (values.some((value) => chatIn(value) !== undefined)) return 'chat';
  if (values.some(isList)) return 'list';
  if (values.every((value) => typeof value === 'object' && !(value instanceof Date))) return 'other';
  return values.every((value) => typeof value !== 'object' && Number.isFinite(Number(value))) ? 'number' : 'text';
}

export function shownCell(value: unknown): string {
  if (value == null) return '';
  if (value instanceof Uint8Array) return '(a file)';
  const plain = (_key: string, item: unknown): unknown => (typeof item === 'bigint' ? Number(item) : item);
  const isScalar = typeof value === 'string' || typeof value === 'bigint';
  const text = chatIn(value) ?? (isScalar ? String(value) : JSON.stringify(value, plain));
  return text.length > SHOWN_LENGTH ? `${text.slice(0, SHOWN_LENGTH)}…` : text;
}

const VERL_ANSWERS = 'reward_model.ground_truth';
/** For guesses, likeliest first. */
const TEXT_HINTS = [/question|problem|prompt/, /query|instruction|input|messages|conversation/, /case|text|body/];
const ANSWER_HINTS = [
  /answer/,
  /truth|gold|target|label|diagnos|reference/,
  /solution|output|response|completion|class/,
];
const ID_COLUMN = /(^|[._ ])(id|idx|index)$|^unnamed/;

/** The columns of some of a table's rows. */
export class Columns {
  readonly paths: readonly string[];

  constructor(private readonly rows: readonly Fields[]) {
    this.paths = columnPaths(rows);
  }

  /** The column as the file spells it. */
  find(name: string): string | undefined {
    return this.paths.find((path) => plainName(path) === plainName(name));
  }

  has(path: string): boolean {
    return this.rows.some((fields) => valueAt(fields, path) !== undefined);
  }

  filledCells(path: string): unknown[] {
    return this.rows.map((fields) => valueAt(fields, path)).filter((value) => !isEmpty(value));
  }

  kind(path: string): ColumnPreview['kind'] {
    return kindOf(firstCells(this.rows, path));
  }
}

interface ColumnLayout {
  readonly name?: LayoutName;
  readonly problem?: readonly string[];
  readonly answers?: readonly string[];
}

/** A column that is empty throughout gives way to one that is not. One that is there twice is not recognised. */
function firstOf(columns: Columns, names: readonly string[]): string | undefined {
  const present = names.flatMap((name) => columns.find(name) ?? []);
  const found = present.find((path) => columns.filledCells(path).length > 0) ?? present.at(0);
  return found !== undefined && columns.find(`${found} (2)`) ? undefined : found;
}

function nameOf(columns: Columns, problem: string, answers: string): LayoutName {
  if (plainName(answers) === VERL_ANSWERS) return 'verl';
  if (columns.kind(problem) === 'chat') return 'chat';
  if (plainName(problem) === 'prompt') return 'prompt';
  return plainName(problem) === 'question' ? 'question/answer' : 'problem/answers';
}

const LONGEST_BARE_SOLUTION = 60;

/** TRL's column for the answers, unless it holds prose in which none is marked. */
function solutionsIn(columns: Columns): string | undefined {
  const cells = columns.filledCells('solution').map(String);
  const plain = cells.filter((text) => text.length <= LONGEST_BARE_SOLUTION || (lastBox(text) ?? afterHashes(text)));
  return plain.length > cells.length / 2 ? firstOf(columns, ['solution']) : undefined;
}

/** It has a name only when both parts were recognised. `asInTrl` puts `prompt` first, and knows `solution`. */
export function recognise(columns: Columns, asInTrl = false): ColumnLayout {
  const survey = PROTOQA_LAYOUTS.find(
    ({ problem, answers }) => columns.filledCells(problem).length > 0 && columns.has(answers),
  );
  if (survey) return { name: 'ProtoQA', problem: [survey.problem], answers: [survey.answers] };

  const chat = columns.find('messages');
  const texts = asInTrl ? ['prompt', ...TEXT_COLUMNS] : TEXT_COLUMNS;
  const problem = firstOf(columns, texts) ?? (chat && columns.kind(chat) === 'chat' ? chat : undefined);
  const answers = firstOf(columns, [...ANSWER_COLUMNS, VERL_ANSWERS]) ?? (asInTrl ? solutionsIn(columns) : undefined);
  if (problem && answers) return { name: nameOf(columns, problem, answers), problem: [problem], answers: [answers] };

  const differential = columns.find(DDXPLUS_ANSWERS);
  if (differential && ['AGE', 'SEX', 'EVIDENCES'].every((name) => columns.find(name))) {
    const patient = DDXPLUS_PATIENT.flatMap((name) => columns.find(name) ?? []);
    return { name: 'DDXPlus', problem: patient, answers: [differential] };
  }
  return { problem: problem ? [problem] : undefined, answers: answers ? [answers] : undefined };
}

function hinted(paths: readonly string[], hints: readonly RegExp[]): string[] {
  return hints.flatMap((hint) => paths.filter((path) => hint.test(plainName(path))));
}

export function isNamedLikeAnswers(path: string): boolean {
  return hinted([path], ANSWER_HINTS).length > 0;
}

function candidates(columns: Columns, taken: readonly string[]): string[] {
  const isFree = (path: string): boolean => !taken.some((other) => plainName(other) === plainName(path));
  return columns.paths.filter(
    (path) => isFree(path) && !ID_COLUMN.test(plainName(path)) && columns.kind(path) !== 'other',
  );
}

/** The column with the likeliest name, or else the last, with its numbered fellows: `answer1`, `answer2`. */
export function guessAnswers(columns: Columns, problem: readonly string[]): string[] {
  const paths = candidates(columns, problem);
  const isCounts = (path: string): boolean => /(^|\.)(num|count)/.test(path) || /\*$/.test(path);
  const uncounted = paths.filter((path) => !isCounts(path));
  const best = hinted(uncounted, ANSWER_HINTS).at(0) ?? paths.at(-1);
  if (best === undefined) return [];
  const stem = (path: string): string => plainName(path).replace(/[ _(]*\d+\)?$/, '');
  return stem(best) === 'column' || stem(best) === '' ? [best] : paths.filter((path) => stem(path) === stem(best));
}

/** The column with the likeliest name, or else the longest text. In a table of numbers, every column. */
export function guessProblem(columns: Columns, answers: readonly string[]): string[] {
  const paths = candidates(columns, answers);
  const texts = paths.filter((path) => ['text', 'chat'].includes(columns.kind(path)));
  const length = (path: string): number => mean(columns.filledCells(path).map((cell) => shownCell(cell).length));
  const best = hinted(texts, TEXT_HINTS).at(0) ?? texts.sort((a, b) => length(b) - length(a)).at(0);
  return best !== undefined && (texts.length > paths.length / 2 || length(best) > 10) ? [best] : paths;
}
