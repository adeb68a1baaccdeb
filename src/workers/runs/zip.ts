/** Zips of any size, written and read a piece at a time. */
import * as zip from '@zip.js/zip.js/lib/zip-core-custom.js';
import type { OutputFile } from '../../base/bytes.ts';
import { InputError, messageOf } from '../../base/errors.ts';
import { sum } from '../../base/statistics.ts';
import { blobFile, gathered, type SizedFile } from '../../storage/files.ts';
import type { ModelFolder } from '../models/protocol.ts';

/** Told how much has been written. It may throw, to give up. */
export type OnBytes = (bytes: number) => void;

/** What `write` puts into a stream, as it comes. If either side gives up, so does the other. */
async function* chunksWritten(
  write: (stream: WritableStream<Uint8Array>) => Promise<unknown>,
): AsyncGenerator<Uint8Array> {
  let fail: (error: unknown) => void = () => undefined;
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>({
    start: (controller) => void (fail = (error) => controller.error(error)),
  });
  const writing = write(writable);
  writing.catch(fail);
  const reader = readable.getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
    await writing;
  } finally {
    await reader.cancel().catch(() => undefined);
  }
}

function streamOf(file: OutputFile): ReadableStream<Uint8Array> {
  const chunks = (async function* () {
    yield* file.chunks();
  })();
  return new ReadableStream({
    async pull(controller) {
      const next = await chunks.next();
      if (next.done) controller.close();
      // Copied, because a producer may reuse its buffer.
      else controller.enqueue(next.value.slice());
    },
  });
}

/** Uncompressed: weights barely shrink, and deflating them takes minutes. */
export function zipFiles(files: readonly OutputFile[], onProgress: OnBytes): Promise<Blob> {
  const chunks = chunksWritten(async (stream) => {
    const writer = new zip.ZipWriter(stream, { level: 0, useWebWorkers: false });
    for (const file of files) await writer.add(file.path, streamOf(file));
    await writer.close();
  });
  return gathered(chunks, onProgress, 'application/zip');
}

const MOST_FILES = 20_000;
/** The directory is read whole. At the most files, this is 800 bytes for each. */
const MOST_READ_BYTES = 16 * 2 ** 20;
/** Weights hardly shrink, and logs to about a twentieth. */
const MOST_GROWTH = 100;
const ALWAYS_ALLOWED_BYTES = 64 * 2 ** 20;

/** What macOS and Windows add, and what a killed process was still writing. */
const CLUTTER = /(^|\/)(__MACOSX\/|\.[^/]*(\/|$)|Thumbs\.db$|desktop\.ini$)/;

class BoundedReader extends zip.BlobReader {
  override readUint8Array(index: number, length: number): Promise<Uint8Array> | Uint8Array {
    if (length > MOST_READ_BYTES) throw new InputError(`its list of files is over ${MOST_READ_BYTES / 2 ** 20} MiB`);
    return super.readUint8Array(index, length);
  }
}

function refusal(name: string, error: unknown): InputError {
  const message = messageOf(error);
  if (error instanceof InputError) return new InputError(`${name}: ${message}.`);
  if (message === zip.ERR_UNSAFE_FILENAME) {
    return new InputError(`${name}: the path "${(error as { filename?: string }).filename}" leads out of the zip.`);
  }
  return new InputError(`${name}: the zip is cut short or damaged (${message}). Download or copy it again.`);
}

async function entriesOf(file: Blob): Promise<zip.FileEntry[]> {
  const reader = new zip.ZipReader(new BoundedReader(file), { useWebWorkers: false, checkCrc32: true });
  const entries: zip.Entry[] = [];
  for await (const entry of reader.getEntriesGenerator()) {
    if (entries.push(entry) > MOST_FILES) throw new InputError(`it holds over ${MOST_FILES} files`);
    if (entry.encrypted) throw new InputError('it has a password. Unpack it, and drop the folder');
  }
  const files = entries.filter((entry) => !entry.directory);
  const bytes = sum(files.map(({ uncompressedSize }) => uncompressedSize));
  if (bytes > Math.max(ALWAYS_ALLOWED_BYTES, MOST_GROWTH * file.size)) {
    const size = Math.round(bytes / 2 ** 20);
    throw new InputError(`it would unpack to ${size} MiB, over ${MOST_GROWTH} times its size, as no run or model does`);
  }
  return files;
}

function fileOf(zipName: string, entry: zip.FileEntry): SizedFile {
  // Windows PowerShell writes backslashes, and tar a leading dot.
  const path = entry.filename.replaceAll('\\', '/').replace(/^(\.\/)+/, '');
  const size = entry.uncompressedSize;
  async function* chunks(): AsyncGenerator<Uint8Array> {
    let bytes = 0;
    try {
      for await (const chunk of chunksWritten((stream) => entry.getData(stream))) {
        if ((bytes += chunk.length) > size) throw new InputError(`it holds more than the ${size} bytes that it claims`);
        yield chunk;
      }
    } catch (error) {
      throw refusal(`${zipName}, ${path}`, error);
    }
  }
  return { path, size, chunks };
}

/** A zip from anywhere, or a dropped folder, as a list of files. Only a zip's directory is read here. */
export async function incomingFiles(source: File | ModelFolder): Promise<SizedFile[]> {
  let files: SizedFile[];
  if (source instanceof Blob) {
    const entries = await entriesOf(source).catch((error: unknown) => {
      throw refusal(source.name, error);
    });
    files = entries.map((entry) => fileOf(source.name, entry));
  } else {
    files = [...source.files].map(([path, blob]) => blobFile(path, blob));
  }
  const wanted = files.filter(({ path }) => !CLUTTER.test(path) && !path.endsWith('/'));
  const seen = new Set<string>();
  for (const { path } of wanted) {
    if (seen.has(path)) throw new InputError(`${source.name}: it holds ${path} twice.`);
    seen.add(path);
  }
  return wanted;
}
