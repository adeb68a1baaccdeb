/** A program's own records as a data set, read as the lines of a JSON Lines file are. */
import { InputError } from '../base/errors.ts';
import { asAliases, datasetOf, type Dataset, type Row } from './dataset.ts';
import { ANSWERING_KEYS, mappingOf, type DataKeys } from './keys.ts';
import { BadRows, describeBadRow, MappingNeeded, readRows } from './read.ts';
import { faulty, isList, type FileRecord, type FileTable } from './table.ts';

function fileRecord(record: unknown, index: number): FileRecord {
  const place = `row ${index + 1}`;
  if (typeof record === 'object' && record !== null && !isList(record)) return { place, fields: { ...record } };
  return faulty(place, "expected an object, such as { prompt: '...' }.");
}

function tableOf(list: readonly object[]): FileTable {
  return { format: 'jsonl', description: 'records', records: () => list.map(fileRecord) };
}

/** The first bad row is an InputError that counts rows from 1, unless `keys` say to skip such rows. */
export async function datasetOfRecords(
  name: string,
  records: readonly object[],
  keys: Partial<DataKeys>,
  { needsAnswers = keys.needsAnswers, onNotice }: { needsAnswers?: boolean; onNotice?: (text: string) => void } = {},
): Promise<Dataset> {
  if (records.length === 0) throw new InputError(`${name}: the list has no rows.`);
  const rows: Row[] = [];
  const images = new Map<string, Uint8Array>();
  const bad = new BadRows();
  const options = {
    mapping: mappingOf(keys),
    needsAnswers,
    prefersPrompt: keys.prefersPrompt,
    images: keys.seesImages ? { keep: (id: string, bytes: Uint8Array) => void images.set(id, bytes) } : undefined,
    onBadRow: keys.dataset_skip_bad_rows ? bad.add : undefined,
    onNotice,
  };
  try {
    for await (const row of readRows({ name, table: tableOf(records) }, options)) rows.push(row);
  } catch (error) {
    if (!(error instanceof MappingNeeded)) throw error;
    const needed = error.questions.map(({ about }) => ANSWERING_KEYS[about]);
    throw new InputError(`${error.message}\nSet ${needed.join(' and ')} in the config.`);
  }
  if (rows.length === 0) throw new InputError(describeBadRow(bad.first[0]));
  if (bad.count > 0) onNotice?.(`${describeBadRow(bad.first[0])} Bad rows are skipped: ${bad.count} in all.`);
  const dataset = datasetOf(name, rows, images);
  return keys.dataset_answers_are === 'aliases' ? asAliases(dataset) : dataset;
}
