/** What the start of a file shows, for the user to check or to map. */
import type { ByteSource } from '../base/bytes.ts';
import type { Row } from './dataset.ts';
import { liesIn, valueAt } from './paths.ts';
import { planReading, type PlanOptions } from './plan.ts';
import { interpretWithImages } from './read.ts';
import { shownCell } from './sample.ts';
import type { FileRecord, Table } from './table.ts';
import type { BadRow, Inspection } from './types.ts';

const PREVIEW_ROWS = 20;
const PREVIEW_IMAGES = 6;

/** A sample has no bytes of files in it. */
async function withFiles(table: Table, column: string): Promise<FileRecord[]> {
  const records: FileRecord[] = [];
  for await (const record of table.records({ wantsFiles: (name) => liesIn(column, name) })) {
    if (records.push(record) === PREVIEW_ROWS) break;
  }
  return records;
}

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
    outcomes.push(await interpretWithImages(source.name, record, rules, { ...options.images, keep }));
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
