/** Checks a download as it passes, so that a cache is never handed the end of a file that is wrong. */
import { joinBytes } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { MAX_TEXT_BYTES, parseJson, refuseImpostor, SIGNATURE_BYTES } from './file-contents.ts';
import { checkFileSize, dataStartOf, parseHeader } from './safetensors.ts';

/** A wrong file fails at its header, not after a gigabyte. */
async function* checkedSafetensors(
  chunks: AsyncIterable<Uint8Array>,
  fileName: string,
  size?: number,
): AsyncGenerator<Uint8Array> {
  const held: Uint8Array[] = [];
  let received = 0;
  let dataStart: number | undefined;
  let fileSize: number | undefined;
  for await (const chunk of chunks) {
    received += chunk.length;
    if (fileSize !== undefined) {
      if (received > fileSize) checkFileSize(received, fileSize, fileName);
      yield chunk;
      continue;
    }
    held.push(chunk);
    if (received >= SIGNATURE_BYTES) dataStart ??= dataStartOf(await joinBytes(held), fileName);
    if (dataStart !== undefined && received >= dataStart) {
      const start = await joinBytes(held.splice(0));
      fileSize = parseHeader(start.subarray(0, dataStart), fileName).fileSize;
      if (size !== undefined) checkFileSize(size, fileSize, fileName);
      yield start;
    }
  }
  if (fileSize !== undefined) return checkFileSize(received, fileSize, fileName);
  refuseImpostor(await joinBytes(held), fileName);
  throw new InputError(`${fileName}: the file is cut short: it ends after ${received} bytes, inside its header`);
}

async function* checkedText(chunks: AsyncIterable<Uint8Array>, fileName: string): AsyncGenerator<Uint8Array> {
  const held: Uint8Array[] = [];
  let received = 0;
  for await (const chunk of chunks) {
    held.push(chunk);
    received += chunk.length;
    if (received > MAX_TEXT_BYTES) throw new InputError(`${fileName}: too large for a file of this kind`);
  }
  const bytes = await joinBytes(held);
  refuseImpostor(bytes, fileName);
  if (fileName.endsWith('.json')) parseJson(new TextDecoder().decode(bytes), fileName);
  yield bytes;
}

/** The same bytes, or an error before they end. A model's files are weights or text. `size` is the server's word. */
export function checkedDownload(
  chunks: AsyncIterable<Uint8Array>,
  fileName: string,
  size?: number,
): AsyncGenerator<Uint8Array> {
  return fileName.endsWith('.safetensors') ? checkedSafetensors(chunks, fileName, size) : checkedText(chunks, fileName);
}
