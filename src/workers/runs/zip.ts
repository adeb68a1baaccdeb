/** Writes a zip of any size, a piece at a time. */
import { ZipWriter } from '@zip.js/zip.js/lib/zip-core-custom.js';
import type { OutputFile } from '../../base/bytes.ts';
import { gathered } from '../../storage/files.ts';

/** Told how much has been written. It may throw, to give up. */
export type OnBytes = (bytes: number) => void;

const PIECE_BYTES = 2 ** 22;

export function blobFile(path: string, blob: Blob): OutputFile {
  async function* chunks(): AsyncGenerator<Uint8Array> {
    for (let start = 0; start < blob.size; start += PIECE_BYTES) {
      yield new Uint8Array(await blob.slice(start, start + PIECE_BYTES).arrayBuffer());
    }
  }
  return { path, chunks };
}

/** What `write` puts into a stream, as it comes. If either side gives up, so does the other. */
export async function* chunksWritten(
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
    const zip = new ZipWriter(stream, { level: 0, useWebWorkers: false });
    for (const file of files) await zip.add(file.path, streamOf(file));
    await zip.close();
  });
  return gathered(chunks, onProgress, 'application/zip');
}
