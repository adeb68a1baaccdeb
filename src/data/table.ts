/** A file as named cells, whatever its format, before any column has a meaning. */

export type DataFormat = 'jsonl' | 'json' | 'csv' | 'parquet';

export type Fields = Readonly<Record<string, unknown>>;

export type ProgressListener = (fraction: number) => void;

export interface FileRecord {
  /** `line 12` or `row 7`. */
  readonly place: string;
  readonly fields: Fields;
  /** Why the record could not be parsed. It then has no fields. */
  readonly fault?: string;
  /** The characters that it took up, in a text file. */
  readonly length?: number;
}

export interface ScanOptions {
  /** Says which columns are needed, for the formats that can pass the others over. */
  readonly wants?: (column: string) => boolean;
  /** Says which columns of files, such as images, are to be read. The others come as empty bytes. */
  readonly wantsFiles?: (column: string) => boolean;
  readonly onProgress?: ProgressListener;
  readonly onNotice?: (text: string) => void;
}

export interface FileTable {
  readonly format: DataFormat;
  readonly description: string;
  readonly notices?: readonly string[];
  /** Set where the writer's numbers may be `1.234,5`. */
  readonly mayHaveDecimalCommas?: boolean;
  /** The names of the columns in the file's order, where it has one. `fields` put names such as `2024` first. */
  readonly header?: readonly string[];
  records(options?: ScanOptions): AsyncIterable<FileRecord> | Iterable<FileRecord>;
}

/** What is wrong with one row. Whoever catches it knows the place. */
export class RowFault extends Error {}

export function faulty(place: string, fault: string): FileRecord {
  return { place, fields: {}, fault };
}

export function isObject(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

export function isList(value: unknown): value is readonly unknown[] {
  return Array.isArray(value);
}

/** A user's text, as messages show it. */
export function quote(text: string, length = 60): string {
  return JSON.stringify(text.length > length ? `${text.slice(0, length)}…` : text);
}

/** The first `most` of them. */
export function quoteSome(texts: readonly string[], most: number): string {
  const shown = texts.slice(0, most).map((text) => quote(text));
  return shown.join(', ') + (texts.length > most ? ' and more' : '');
}
