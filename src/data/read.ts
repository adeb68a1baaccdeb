/** A data file as Rows: all of them in constant memory, or the first few as a preview. */
import type { ByteSource } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { IMAGE_MARK } from '../base/image-file.ts';
import { rowOf, type RowRules } from './columns.ts';
import type { Row } from './dataset.ts';
import { imagesOf, type ImageAccess } from './images.ts';
import { shownCell } from './layouts.ts';
import { liesIn, valueAt } from './paths.ts';
import { planReading, type PlanOptions, type RowSource } from './plan.ts';
import { quote, RowFault, type FileRecord, type FileTable, type ProgressListener } from './table.ts';
import type { BadRow, ColumnMapping, Inspection, OpenQuestion } from './types.ts';

export interface ReadOptions extends PlanOptions {
  readonly onProgress?: ProgressListener;
  /** Without it, the first bad row ends the read with an InputError. */
  readonly onBadRow?: (row: BadRow) => void;
  readonly onNotice?: (text: string) => void;
}

/** The file could be read in more than one way, and the user must choose. */
export class MappingNeeded extends InputError {
  constructor(
    file: string,
    readonly questions: readonly OpenQuestion[],
    readonly guess: ColumnMapping,
  ) {
    super(questions.map(({ text }) => `${file}: ${text}`).join('\n'));
  }
}

const KEPT_BAD_ROWS = 100;

/** Counts every bad row and keeps the first few. */
export class BadRows {
  count = 0;
  readonly first: BadRow[] = [];

  readonly add = (row: BadRow): void => {
    if (++this.count <= KEPT_BAD_ROWS) this.first.push(row);
  };
}

export function describeBadRow({ file, place, cause }: BadRow): string {
  return `${file}, ${place}: ${cause}`;
}

const TOTALS = /^(grand |sub)?totals?:?$/i;

async function interpret(
  file: string,
  { place, fields, fault }: FileRecord,
  rules: RowRules,
  access: ImageAccess = {},
): Promise<Row | BadRow> {
  if (fault !== undefined) return { file, place, cause: fault };
  try {
    const row = rowOf(fields, rules);
    if (rules.style.numbers && TOTALS.test(row.problem))
      throw new RowFault(`${quote(row.problem)} is a row of totals.`);
    if (!rules.image) return row;
    const images = await imagesOf(fields, rules.image, access);
    const marks = row.problem.split(IMAGE_MARK).length - 1;
    if (marks > 0 && marks !== images.length) {
      throw new RowFault(`the prompt says ${IMAGE_MARK} ${marks} time(s), but there are ${images.length} image(s).`);
    }
    return images.length > 0 ? { ...row, images } : row;
  } catch (error) {
    if (error instanceof RowFault) return { file, place, cause: error.message };
    throw error;
  }
}

/** A file with no rows, or one that cannot be read to its end, is an InputError. */
export async function* readRows(source: RowSource, options: ReadOptions = {}): AsyncGenerator<Row> {
  const { signal, onProgress, onBadRow } = options;
  try {
    const { table, rules, mapping, questions, notices } = await planReading(source, options);
    if (questions.length > 0) throw new MappingNeeded(source.name, questions, mapping);
    const onNotice = (text: string): void => options.onNotice?.(`${source.name}: ${text}`);
    notices.forEach(onNotice);

    const wantsFiles = (column: string): boolean => rules.image !== undefined && liesIn(rules.image, column);
    for await (const record of table.records({ wantsFiles, onProgress, onNotice })) {
      signal?.throwIfAborted();
      const outcome = await interpret(source.name, record, rules, options.images);
      if ('problem' in outcome) yield outcome;
      else if (onBadRow) onBadRow(outcome);
      else throw new InputError(describeBadRow(outcome));
    }
    onProgress?.(1);
  } catch (error) {
    // A reader takes a failed read for a damaged file.
    signal?.throwIfAborted();
    throw error;
  }
}

const PREVIEW_ROWS = 20;
const PREVIEW_IMAGES = 6;

/** A sample has no bytes of files in it. */
async function withFiles(table: FileTable, column: string): Promise<FileRecord[]> {
  const records: FileRecord[] = [];
  for await (const record of table.records({ wantsFiles: (name) => liesIn(column, name) })) {
    if (records.push(record) === PREVIEW_ROWS) break;
  }
  return records;
}

/** What the start of a file shows, for the user to check or to map. */
export async function inspectFile(source: ByteSource, options: PlanOptions = {}): Promise<Inspection> {
  const { table, sample, columns, layout, mapping, rules, questions, notices } = await planReading(source, options);
  const records = sample.slice(0, PREVIEW_ROWS);
  const shown = records.filter(({ fault }) => fault === undefined);
  const isMapped = rules.problem.length > 0 && (rules.answers.length > 0 || !rules.needsAnswers);
  const images = new Map<string, Uint8Array>();
  const keep = (id: string, bytes: Uint8Array): void =>
    void (images.size < PREVIEW_IMAGES && images.set(id, bytes.slice()));
  const outcomes: (Row | BadRow)[] = [];
  for (const record of !isMapped ? [] : rules.image ? await withFiles(table, rules.image) : records) {
    outcomes.push(await interpret(source.name, record, rules, { ...options.images, keep }));
  }
  return {
    format: table.format,
    description: table.description,
    places: shown.map(({ place }) => place),
    columns: columns.paths.map((path) => ({
      path,
      kind: columns.kind(path),
      cells: shown.map(({ fields }) => shownCell(valueAt(fields, path))),
    })),
    layout,
    mapping,
    questions: questions.map(({ about, text }) => ({ about, text: `${source.name}: ${text}` })),
    notices: notices.map((text) => `${source.name}: ${text}`),
    rows: outcomes.filter((outcome) => 'problem' in outcome),
    badRows: outcomes.filter((outcome) => 'cause' in outcome),
    images,
  };
}

/** Of a file that was inspected without `needsAnswers`. */
export function showsAnswers({ rows }: Inspection): boolean {
  return rows.some(({ answers }) => answers.length > 0);
}
