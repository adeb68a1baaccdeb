/** Files in memory, for the readers' tests. */
import { blobSource, type ByteSource } from '../base/bytes.ts';
import type { Row } from './dataset.ts';
import { readRows, type ReadOptions } from './read.ts';

export function memoryFile(name: string, content: string | Uint8Array | ArrayBuffer): ByteSource {
  return blobSource(name, new Blob([typeof content === 'string' ? content : new Uint8Array(content)]));
}

export async function wholeRows(source: ByteSource, options?: ReadOptions): Promise<Row[]> {
  const rows: Row[] = [];
  for await (const row of readRows(source, options)) rows.push(row);
  return rows;
}

/** What the mapping makes of each record, without the record itself. */
export async function allRows(source: ByteSource, options?: ReadOptions): Promise<Row[]> {
  const rows = await wholeRows(source, options);
  return rows.map((row) => ({ ...row, columns: undefined, mappedColumns: undefined, messages: undefined }));
}

/** Everything that a read reports. Bad rows are `place: cause`. */
export async function readFully(
  source: ByteSource,
  options?: ReadOptions,
): Promise<{ rows: Row[]; bad: string[]; notices: string[] }> {
  const bad: string[] = [];
  const notices: string[] = [];
  const rows = await allRows(source, {
    ...options,
    onBadRow: ({ place, cause }) => bad.push(`${place}: ${cause}`),
    onNotice: (text) => notices.push(text),
  });
  return { rows, bad, notices };
}
