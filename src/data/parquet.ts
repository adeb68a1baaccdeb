/** Parquet, a few hundred rows at a time, and only the columns that are asked for. */
import { parquetMetadata, parquetSchema, type SchemaTree } from 'hyparquet';
import type { ByteSource } from '../base/bytes.ts';
import { InputError, messageOf } from '../base/errors.ts';
import { sum } from '../base/statistics.ts';
import { inWords, MAX_COLUMNS, MAX_DEPTH, MAX_FOOTER_BYTES } from './limits.ts';
import { leavesOf, openColumn, type Footer } from './parquet-pages.ts';
import { holdsBytes, leafReadings, plainReading } from './parquet-values.ts';
import type { FileRecord, FileTable, ScanOptions } from './table.ts';

const BATCH_ROWS = 256;
const BATCH_ROWS_WITH_FILES = 8;
/** The footer's length, then `PAR1`. */
const TRAILER_BYTES = 8;

function holdsFiles(node: SchemaTree): boolean {
  return leavesOf(node).some(({ element }) => holdsBytes(element));
}

async function readFooter(source: ByteSource, asWritten: boolean): Promise<Footer> {
  const trailer = await source.read(Math.max(0, source.size - TRAILER_BYTES), source.size);
  if (String.fromCharCode(...trailer.subarray(4)) !== 'PAR1') throw new Error('it does not end in PAR1');
  const length = new DataView(trailer.buffer, trailer.byteOffset).getUint32(0, true) + TRAILER_BYTES;
  if (length > source.size) throw new Error('the footer claims to be longer than the file');
  if (length > MAX_FOOTER_BYTES) throw new Error(`the footer is over ${MAX_FOOTER_BYTES >> 20} MiB`);
  const metadata = parquetMetadata(await source.read(source.size - length, source.size));
  const counts = metadata.row_groups.map((group) => Number(group.num_rows));
  if (counts.some((count) => count < 0) || sum(counts) !== Number(metadata.num_rows)) {
    throw new Error("the footer's counts of rows disagree");
  }
  const leaves = leavesOf(parquetSchema(metadata));
  if (leaves.length > MAX_COLUMNS) throw new Error(`it has more than ${inWords(MAX_COLUMNS)} columns`);
  if (leaves.some(({ path }) => path.length > MAX_DEPTH)) throw new Error(`it nests more than ${MAX_DEPTH} levels`);
  const readings = asWritten ? leafReadings(metadata, leaves) : leaves.map(plainReading);
  return { metadata, readings: new Map(leaves.map(({ path }, leaf) => [path.join('.'), readings[leaf]])) };
}

function refusal(place: string, error: unknown): InputError {
  return new InputError(`${place}: the Parquet file is damaged, cut short or past a limit (${messageOf(error)}).`);
}

async function* recordsOf(source: ByteSource, footer: Footer, options?: ScanOptions): AsyncGenerator<FileRecord> {
  const { metadata } = footer;
  const wanted = parquetSchema(metadata).children.filter(({ element }) => options?.wants?.(element.name) ?? true);
  const isUnread = (node: SchemaTree): boolean => holdsFiles(node) && !options?.wantsFiles?.(node.element.name);
  const unread = wanted.filter(isUnread).map(({ element }): [string, unknown] => [element.name, new Uint8Array()]);
  const nodes = wanted.filter((node) => !isUnread(node));
  const batchRows = nodes.some(holdsFiles) ? BATCH_ROWS_WITH_FILES : BATCH_ROWS;
  let done = 0;
  try {
    for (const group of metadata.row_groups.filter(({ num_rows }) => num_rows > 0)) {
      const columns = nodes.map((node) => openColumn(source, footer, group, node));
      for (const end = done + Number(group.num_rows); done < end;) {
        const count = Math.min(batchRows, end - done);
        const batches: unknown[][] = [];
        for (const column of columns) batches.push(await column.take(count));
        for (let row = 0; row < count; row++) {
          const cells = columns.map(({ name }, column): [string, unknown] => [name, batches[column][row]]);
          yield { place: `row ${++done}`, fields: Object.fromEntries([...cells, ...unread]) };
        }
        options?.onProgress?.(done / Number(metadata.num_rows));
      }
      for (const column of columns) {
        if (await column.hasMore()) throw new Error('a column has more rows than the footer says');
      }
    }
  } catch (error) {
    throw refusal(`${source.name}, from row ${done + 1}`, error);
  }
}

export async function openParquet(source: ByteSource, asWritten: boolean): Promise<FileTable> {
  const footer = await readFooter(source, asWritten).catch((error: unknown) => {
    throw refusal(source.name, error);
  });
  const { metadata } = footer;
  const codec = metadata.row_groups.at(0)?.columns.at(0)?.meta_data?.codec;
  return {
    format: 'parquet',
    description: `Parquet${codec ? `, ${codec.toLowerCase()}` : ''}`,
    header: parquetSchema(metadata).children.map(({ element }) => element.name),
    records: (options) => recordsOf(source, footer, options),
  };
}
