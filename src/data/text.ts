/** A text file, a chunk or a line at a time: UTF-8 or UTF-16, with or without a BOM, gzipped or not, with every line end as \n. */
import type { ByteSource } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { inWords, MAX_ROW_LENGTH } from './limits.ts';
import type { ProgressListener } from './table.ts';

/** Small enough that a chunk's text dies young, which keeps the heap from growing with the file. */
const CHUNK_BYTES = 2 ** 16;
/** What one piece unpacks to is held whole, and can be 1,000 times its size. */
const GZIP_PIECE_BYTES = 2 ** 13;

async function* pieces(source: ByteSource, size: number, onProgress?: ProgressListener): AsyncGenerator<Uint8Array> {
  for (let start = 0; start < source.size; start += size) {
    const end = Math.min(start + size, source.size);
    yield await source.read(start, end);
    onProgress?.(end / source.size);
  }
}

export async function isGzip(source: ByteSource): Promise<boolean> {
  const [first, second] = await source.read(0, Math.min(2, source.size));
  return first === 0x1f && second === 0x8b;
}

/** The file's contents, unpacked if they are gzipped. */
export async function* byteChunks(source: ByteSource, onProgress?: ProgressListener): AsyncGenerator<Uint8Array> {
  if (!(await isGzip(source))) yield* pieces(source, CHUNK_BYTES, onProgress);
  else yield* (await import('./gzip.ts')).gunzipped(source, pieces(source, GZIP_PIECE_BYTES, onProgress));
}

/** With no BOM, a first character from ASCII still gives UTF-16 away by its zero byte. */
export function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first > 0 && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second > 0)) return 'utf-16be';
  return 'utf-8';
}

export function countOf(character: string, text: string): number {
  let count = 0;
  for (let at = text.indexOf(character); at >= 0; at = text.indexOf(character, at + 1)) count++;
  return count;
}

/** A strict decoder says that bytes are bad but not where. A lenient one marks the place. */
async function notText(source: ByteSource, encoding: string): Promise<InputError> {
  const lenient = new TextDecoder(encoding);
  let line = 1;
  for await (const bytes of byteChunks(source)) {
    const [before, ...after] = lenient.decode(bytes, { stream: true }).split('\uFFFD', 2);
    line += countOf('\n', before);
    if (after.length > 0) break;
  }
  return new InputError(`${source.name}, line ${line}: not ${encoding.toUpperCase()} text. Save the file as UTF-8.`);
}

export async function* textChunks(source: ByteSource, onProgress?: ProgressListener): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  const decode = async (bytes?: Uint8Array): Promise<string> => {
    decoder ??= new TextDecoder(encodingOf(bytes ?? new Uint8Array()), { fatal: true });
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      throw await notText(source, decoder.encoding);
    }
  };
  let endedInReturn = false;
  for await (const bytes of byteChunks(source, onProgress)) {
    const text = await decode(bytes);
    // The first half of a CRLF has already ended the line.
    const start: number = endedInReturn && text.startsWith('\n') ? 1 : 0;
    endedInReturn = text.endsWith('\r');
    yield text.slice(start).replace(/\r\n?/g, '\n');
  }
  await decode();
}

export interface Line {
  /** From 1, as editors count. */
  readonly number: number;
  readonly text: string;
}

export async function* readLines(source: ByteSource, onProgress?: ProgressListener): AsyncGenerator<Line> {
  let number = 1;
  let unfinished = '';
  for await (const chunk of textChunks(source, onProgress)) {
    const lines = chunk.split('\n');
    lines[0] = unfinished + lines[0];
    if (lines[0].length > MAX_ROW_LENGTH) {
      throw new InputError(`${source.name}, line ${number}: longer than ${inWords(MAX_ROW_LENGTH)} characters.`);
    }
    unfinished = lines.pop()!;
    for (const text of lines) yield { number: number++, text };
  }
  yield { number, text: unfinished };
}

/** The line of backticks that comes along when a file is copied from a chat or a README. */
export function isCodeFence(line: string): boolean {
  return /^```\w*\s*$/.test(line);
}

/** A small file that a person wrote, with line feeds between its lines. */
export async function readWholeText(source: ByteSource): Promise<string> {
  const lines: string[] = [];
  for await (const { text } of readLines(source)) lines.push(text);
  return lines.join('\n');
}
