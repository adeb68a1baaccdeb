/**
 * A column of a Parquet row group, a page at a time, through hyparquet's page decoder. Its public `parquetScan` holds a row
 * group's column whole, and pandas writes up to a million rows as one group with no page index: 250,000 rows of 600 bytes
 * then take 441 MiB, where 25,000 take 103. It also checks no page's checksum.
 */
import type { ColumnChunk, FileMetaData, RowGroup, SchemaTree } from 'hyparquet';
import {
  decompressBrotli,
  decompressGzip,
  decompressLz4,
  decompressLz4Raw,
  decompressZstd,
} from 'hyparquet-compressors';
import { assembleColumn } from 'hyparquet/src/assemble.js';
import { parquetHeader, readPage } from 'hyparquet/src/column.js';
import { convert, DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import { getMaxDefinitionLevel, getSchemaPath, isFlatColumn } from 'hyparquet/src/schema.js';
import { crc32, type ByteSource } from '../base/bytes.ts';
import { inWords, MAX_PAGE_BYTES, MAX_PAGE_VALUES } from './limits.ts';
import { holdsBytes, type LeafReading } from './parquet-values.ts';

type PageHeader = ReturnType<typeof parquetHeader>;
type Decoder = Parameters<typeof readPage>[2];

/** Some rows of a leaf. A flat one has a value for each row, and no levels. */
interface LeafRows {
  readonly values: unknown[];
  readonly definitions: number[];
  readonly repetitions: number[];
}

/** Snappy is left to hyparquet's own JavaScript: the other is WebAssembly, which a strict content policy forbids. */
const compressors = {
  GZIP: decompressGzip,
  BROTLI: decompressBrotli,
  ZSTD: (input: Uint8Array): Uint8Array => decompressZstd(input),
  LZ4: decompressLz4,
  LZ4_RAW: decompressLz4Raw,
};

/** A page's header has no stated length, and holds the page's least and greatest value. */
const HEADER_GUESSES = [2 ** 13, 2 ** 24];

const readerOf = (bytes: Uint8Array): { view: DataView; offset: number } => ({
  view: new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength),
  offset: 0,
});

/** INT96 is known by its physical type, so only a parser can leave it a count of nanoseconds. */
const RAW_PARSERS = { ...DEFAULT_PARSERS, timestampFromNanoseconds: (ticks: bigint): bigint => ticks };

function checkPage(header: PageHeader, bytesLeft: number): void {
  const { compressed_page_size: packed, uncompressed_page_size: unpacked } = header;
  const values = (header.data_page_header ?? header.data_page_header_v2 ?? header.dictionary_page_header)?.num_values;
  if (!(packed >= 0 && packed <= bytesLeft)) throw new Error('a page runs past the end of its column');
  if (!(Math.max(packed, unpacked) <= MAX_PAGE_BYTES)) throw new Error(`a page is over ${MAX_PAGE_BYTES >> 20} MiB`);
  if (!((values ?? 0) <= MAX_PAGE_VALUES)) throw new Error(`a page has over ${inWords(MAX_PAGE_VALUES)} values`);
}

class LeafReader {
  private readonly decoder: Decoder;
  private readonly convert: LeafReading['convert'];
  readonly isFlat: boolean;
  private readonly fullyDefined: number;
  private readonly end: number;
  private offset: number;
  private dictionary?: Parameters<typeof readPage>[3];
  private page: ReturnType<typeof readPage> = { skipped: 0 };
  private pageLength = 0;
  private level = 0;
  private value = 0;

  constructor(
    private readonly source: ByteSource,
    chunk: NonNullable<ColumnChunk['meta_data']>,
    schemaPath: SchemaTree[],
    reading?: LeafReading,
  ) {
    const { element } = schemaPath[schemaPath.length - 1];
    this.decoder = {
      ...chunk,
      pathInSchema: chunk.path_in_schema,
      element: reading?.isRaw ? { ...element, converted_type: undefined, logical_type: undefined } : element,
      schemaPath,
      compressors,
      parsers: reading?.isRaw ? RAW_PARSERS : DEFAULT_PARSERS,
      utf8: !reading?.isRaw && !holdsBytes(element),
    };
    this.convert = reading?.convert ?? ((value) => value);
    this.isFlat = isFlatColumn(schemaPath);
    this.fullyDefined = getMaxDefinitionLevel(schemaPath);
    this.offset = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
    this.end = this.offset + Number(chunk.total_compressed_size);
    if (!(this.offset >= 0 && this.end >= this.offset && this.end <= source.size)) {
      throw new Error('the footer points outside the file');
    }
  }

  async hasMore(): Promise<boolean> {
    while (this.level >= this.pageLength) {
      if (this.offset >= this.end - 1) return false;
      await this.nextPage();
    }
    return true;
  }

  async take(count: number): Promise<LeafRows> {
    const taken: LeafRows = { values: [], definitions: [], repetitions: [] };
    let rows = 0;
    // A row's list can go on in the next page, so it ends only where the next row starts.
    while (await this.hasMore()) {
      const { data = [], definitionLevels, repetitionLevels } = this.page;
      for (; this.level < this.pageLength; this.level++) {
        const repetition = repetitionLevels?.[this.level] ?? 0;
        if (repetition === 0 && rows++ === count) return taken;
        const definition = definitionLevels?.[this.level] ?? this.fullyDefined;
        if (definition === this.fullyDefined) taken.values.push(this.convert(data[this.value++]));
        if (this.isFlat) continue;
        taken.definitions.push(definition);
        taken.repetitions.push(repetition);
      }
    }
    if (rows < count) throw new Error('a column has fewer rows than the footer says');
    return taken;
  }

  private async nextHeader(): Promise<PageHeader> {
    for (const guess of HEADER_GUESSES) {
      const reader = readerOf(await this.source.read(this.offset, Math.min(this.offset + guess, this.end)));
      try {
        const header = parquetHeader(reader);
        this.offset += reader.offset;
        return header;
      } catch {
        // It may be longer.
      }
    }
    throw new Error("a page's header cannot be read");
  }

  private async nextPage(): Promise<void> {
    const header = await this.nextHeader();
    checkPage(header, this.end - this.offset);
    const bytes = await this.source.read(this.offset, (this.offset += header.compressed_page_size));
    if (header.crc !== undefined && header.crc >>> 0 !== crc32(bytes)) throw new Error("a page's checksum is wrong");
    const page = readPage(readerOf(bytes), header, this.decoder, this.dictionary, 0);
    if (header.type === 'DICTIONARY_PAGE') {
      this.dictionary = convert(page.data ?? [], this.decoder);
      return;
    }
    this.page = page;
    this.pageLength = page.definitionLevels?.length || (page.data?.length ?? 0);
    this.level = this.value = 0;
  }
}

interface ColumnReader {
  readonly name: string;
  take(count: number): Promise<unknown[]>;
  hasMore(): Promise<boolean>;
}

export interface Footer {
  readonly metadata: FileMetaData;
  /** By the path of each leaf. */
  readonly readings: ReadonlyMap<string, LeafReading | undefined>;
}

export function leavesOf(node: SchemaTree): SchemaTree[] {
  return node.children.length > 0 ? node.children.flatMap(leavesOf) : [node];
}

export function openColumn(
  source: ByteSource,
  { metadata, readings }: Footer,
  group: RowGroup,
  node: SchemaTree,
): ColumnReader {
  const leaves = leavesOf(node).map(({ path }) => {
    const key = path.join('.');
    const chunk = group.columns.find((column) => column.meta_data?.path_in_schema.join('.') === key)?.meta_data;
    if (!chunk) throw new Error(`a row group lacks the column ${key}`);
    return { key, reader: new LeafReader(source, chunk, getSchemaPath(metadata.schema, path), readings.get(key)) };
  });
  return {
    name: node.element.name,
    hasMore: () => leaves[0].reader.hasMore(),
    async take(count) {
      const parts: Parameters<typeof assembleColumn>[1] = new Map();
      for (const { key, reader } of leaves) {
        const { values, definitions, repetitions } = await reader.take(count);
        if (reader.isFlat) return values;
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
