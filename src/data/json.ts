/** JSON Lines, and one JSON document that holds a table in any of the shapes that people and pandas give it. */
import type { ByteSource } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { JsonCursor, type Position } from './json-cursor.ts';
import { MAX_COLUMNS } from './limits.ts';
import { jsonOrNothing, parseLooseJson } from './literals.ts';
import { plainName, TEXT_COLUMNS } from './paths.ts';
import {
  faulty,
  isList,
  quote,
  RowFault,
  type Fields,
  type FileRecord,
  type FileTable,
  type ProgressListener,
  type ScanOptions,
} from './table.ts';
import { isCodeFence, readLines } from './text.ts';

function jsonRecord(place: string, text: string): FileRecord {
  if (!text.startsWith('{')) return faulty(place, `expected a JSON object, {...}, and found ${quote(text, 40)}.`);
  try {
    return { place, fields: parseLooseJson(text) as Fields, length: text.length };
  } catch (error) {
    if (error instanceof RowFault) return faulty(place, error.message);
    throw error;
  }
}

export function isComment(line: string): boolean {
  return line.startsWith('//') || line.startsWith('#') || isCodeFence(line);
}

export async function* jsonlRecords(source: ByteSource, onProgress?: ProgressListener): AsyncGenerator<FileRecord> {
  for await (const line of readLines(source, onProgress)) {
    // trim() also takes off the BOMs that joining files leaves in the middle.
    const text = line.text.trim();
    if (text === '' || isComment(text)) continue;
    yield jsonRecord(`line ${line.number}`, text.endsWith('},') ? text.slice(0, -1) : text);
  }
}

/** For files that are not data sets: stops at the first bad line, and each place includes the file's name. */
export async function* readJsonl(source: ByteSource): AsyncGenerator<FileRecord> {
  for await (const { place, fields, fault } of jsonlRecords(source)) {
    if (fault) throw new InputError(`${source.name}, ${place}: ${fault}`);
    yield { place: `${source.name}, ${place}`, fields };
  }
}

/** A key of the outermost object. */
interface Member extends Position {
  readonly key: string;
  /** How its value starts. */
  readonly start: string;
}

const START_LENGTH = 200;
const USUAL_WRAPPERS = ['data', 'rows', 'records', 'items', 'examples', 'instances', 'cases', 'questions'];

const holdsRows = ({ start }: Member): boolean => /^\[\s*\{/.test(start);
const holdsChat = ({ start }: Member): boolean => /^\[\s*\{\s*"(role|content)"/.test(start);

/** Undefined if more follows the object, which is then the first of a run of rows. */
async function membersOf(cursor: JsonCursor): Promise<Member[] | undefined> {
  const members: Member[] = [];
  for await (const key of cursor.items()) {
    members.push({ key: key ?? '', ...cursor.position, start: await cursor.skip(START_LENGTH) });
    if (members.length > MAX_COLUMNS) return members;
  }
  return (await cursor.peek()) === '' ? members : undefined;
}

function isHeader(value: unknown): value is readonly string[] {
  return isList(value) && value.every((name) => typeof name === 'string');
}

function listRecord(place: string, text: string, header: readonly string[]): FileRecord {
  const cells = jsonOrNothing(text);
  if (!isList(cells) || cells.length !== header.length) {
    return faulty(place, `expected a list of ${header.length} cells, and found ${quote(text, 40)}.`);
  }
  return { place, fields: Object.fromEntries(header.map((name, index) => [name, cells[index]])), length: text.length };
}

/** Rows that are objects, or lists under a header. */
async function* rowsIn(cursor: JsonCursor, given?: readonly string[]): AsyncGenerator<FileRecord> {
  let header = given;
  let row = 0;
  let lastLine = cursor.position.line;
  for await (const key of cursor.items()) {
    const { line } = cursor.position;
    const text = await cursor.take();
    const first = row === 0 && !header && text.startsWith('[') ? jsonOrNothing(text) : undefined;
    if (isHeader(first)) {
      header = first;
      continue;
    }
    row++;
    // A line is no help where all the rows share it.
    const place = line > lastLine ? `line ${line}` : `row ${key === undefined ? row : quote(key)}`;
    lastLine = line;
    yield header ? listRecord(place, text, header) : jsonRecord(place, text);
  }
}

/** Lists of rows and single rows, one after another to the end of the file. */
async function* looseRows(cursor: JsonCursor): AsyncGenerator<FileRecord> {
  for (let next = await cursor.peek(); next !== ''; next = await cursor.peek()) {
    if (next === '[') yield* rowsIn(cursor);
    else yield jsonRecord(`line ${cursor.position.line}`, await cursor.take());
  }
}

async function cursorAt(source: ByteSource, position: Position, options?: ScanOptions): Promise<JsonCursor> {
  const cursor = new JsonCursor(source, options?.onProgress);
  await cursor.seek(position);
  return cursor;
}

/** Reads the columns side by side, each from its own place in the file. */
async function* rowsAcross(source: ByteSource, all: Member[], options?: ScanOptions): AsyncGenerator<FileRecord> {
  const wanted = all.filter(({ key }) => options?.wants?.(key) ?? true);
  const columns = [];
  for (const [index, member] of wanted.entries()) {
    const end = wanted.at(index + 1)?.offset;
    const cursor = await cursorAt(source, member);
    columns.push({ ...member, end, cursor, items: cursor.items() });
  }
  const [first] = columns;
  for (let row = 1; columns.length > 0; row++) {
    const cells: [string, string][] = [];
    let label: IteratorResult<string | undefined> | undefined;
    for (const { key, cursor, items } of columns) {
      const item = await items.next();
      label ??= item;
      if (item.done !== label.done || item.value !== label.value) {
        throw new InputError(`${source.name}, row ${row}: ${quote(key)} and ${quote(first.key)} do not line up.`);
      }
      if (!item.done) cells.push([key, await cursor.take()]);
    }
    if (label?.done) return;
    if (first.end) options?.onProgress?.((first.cursor.position.offset - first.offset) / (first.end - first.offset));
    try {
      const fields = Object.fromEntries(cells.map(([key, text]) => [key, parseLooseJson(text)]));
      yield { place: `row ${row}`, fields };
    } catch (error) {
      if (!(error instanceof RowFault)) throw error;
      yield faulty(`row ${row}`, error.message);
    }
  }
}

function wrapperOf(source: ByteSource, lists: readonly Member[]): Member {
  const usual = lists.length === 1 ? lists : lists.filter(({ key }) => USUAL_WRAPPERS.includes(plainName(key)));
  if (usual.length === 1) return usual[0];
  const names = lists.slice(0, 10).map(({ key }) => quote(key));
  throw new InputError(`${source.name}: holds several lists of rows (${names.join(', ')}). Save each as its own file.`);
}

export async function openJson(source: ByteSource): Promise<FileTable> {
  const table = (description: string, records: FileTable['records']): FileTable => ({
    format: 'json',
    description,
    records,
  });
  const loose = table('JSON', (options) => looseRows(new JsonCursor(source, options?.onProgress)));
  const under = (description: string, position: Position, header?: readonly string[]): FileTable =>
    table(description, async function* (options) {
      yield* rowsIn(await cursorAt(source, position, options), header);
    });

  const cursor = new JsonCursor(source);
  if ((await cursor.peek()) !== '{') return loose;
  const start = cursor.position;
  const members = await membersOf(cursor);
  if (!members?.length) return loose;

  const byColumn = table('JSON, column by column', (options) => rowsAcross(source, members, options));
  const allStart = (pattern: RegExp): boolean => members.every((member) => pattern.test(member.start));
  const text = members.find(({ key }) => TEXT_COLUMNS.includes(plainName(key)));
  const [columns, data] = ['columns', 'data'].map((name) => members.find(({ key }) => key === name));
  const header = columns && data ? jsonOrNothing(await (await cursorAt(source, columns)).take()) : undefined;
  if (data && isHeader(header) && !holdsRows(data)) return under('JSON, columns and data', data, header);

  if (allStart(/^\{/)) {
    const isNumbered = allStart(/^\{\s*"\d+"/) && members.length <= MAX_COLUMNS;
    if (isNumbered || (text && /^\{\s*"[^"]*"\s*:\s*["[]/.test(text.start))) return byColumn;
    if (!text) return under('JSON, rows by key', start);
  }
  if (text && holdsChat(text)) return loose;
  const lists = members.filter((member) => holdsRows(member) && !holdsChat(member));
  if (lists.length > 0 && !text) {
    const wrapper = wrapperOf(source, lists);
    const others = lists.filter((list) => list !== wrapper).map(({ key }) => quote(key));
    const notices = others.length > 0 ? [`read the rows under ${quote(wrapper.key)}, not ${others.join(', ')}.`] : [];
    return { ...under(`JSON, rows under ${quote(wrapper.key)}`, wrapper), notices };
  }
  return allStart(/^\[/) && members.length <= MAX_COLUMNS ? byColumn : loose;
}
