/** Parquet, a few hundred rows at a time, and only the columns that are asked for. */
import { parquetMetadata, parquetSchema, type FileMetaData, type RowGroup, type SchemaTree } from 'hyparquet';
import { assembleColumn } from 'hyparquet/src/assemble.js';
import { DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import { getSchemaPath, isFlatColumn } from 'hyparquet/src/schema.js';
import type { ByteSource } from '../base/bytes.ts';
import { InputError, messageOf } from '../base/errors.ts';
import { sum } from '../base/statistics.ts';
import { inWords, MAX_COLUMNS, MAX_DEPTH, MAX_FOOTER_BYTES } from './limits.ts';
import { LeafReader } from './parquet-leaf.ts';
import { holdsBytes, leafReadings, plainReading, type LeafReading } from './parquet-values.ts';
import type { FileRecord, ScanOptions, Table } from './table.ts';

const BATCH_ROWS = 256;
const BATCH_ROWS_WITH_FILES = 8;
/** The footer's length, then `PAR1`. */
const TRAILER_BYTES = 8;

interface Column {
  readonly name: string;
  take(count: number): Promise<unknown[]>;
  hasMore(): Promise<boolean>;
}

interface Footer {
  readonly metadata: FileMetaData;
  /** By the path of each leaf. */
  readonly readings: ReadonlyMap<string, LeafReading | undefined>;
}

function leavesOf(node: SchemaTree): SchemaTree[] {
  return node.children.length > 0 ? node.children.flatMap(leavesOf) : [node];
}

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

function openColumn(source: ByteSource, { metadata, readings }: Footer, group: RowGroup, node: SchemaTree): Column {
  const leaves = leavesOf(node).map(({ path }) => {
    const key = path.join('.');
    const chunk = group.columns.find((column) => column.meta_data?.path_in_schema.join('.') === key)?.meta_data;
    if (!chunk) throw new Error(`a row group lacks the column ${key}`);
    const schemaPath = getSchemaPath(metadata.schema, path);
    return {
      key,
      isFlat: isFlatColumn(schemaPath),
      reader: new LeafReader(source, chunk, schemaPath, readings.get(key)),
    };
  });
  return {
    name: node.element.name,
    hasMore: () => leaves[0].reader.hasMore(),
    async take(count) {
      const parts: Parameters<typeof assembleColumn>[1] = new Map();
      for (const { key, isFlat, reader } of leaves) {
        const { values, definitions, repetitions } = await reader.take(count);
        if (isFlat) return values;
        const levels = {
          definitionLevels: Uint8Array.from(definitions),
          repetitionLevels: Uint8Array.from(repetitions),
        };
        parts.set(key, { skipped: 0, data: [values], ...levels });
      }
      return assembleColumn(node, parts, DEFAULT_PARSERS, 0, count) as unknown[];
    },
  };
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

export async function openParquet(source: ByteSource, asWritten: boolean): Promise<Table> {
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
