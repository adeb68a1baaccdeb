import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';

/** For `decodeImage` and `encodeImages`: Node cannot fetch the JPEG decoder's WebAssembly as a browser does. */
export async function jpegWasm(): Promise<ArrayBuffer> {
  const path = createRequire(import.meta.url).resolve('@jsquash/jpeg/codec/dec/mozjpeg_dec.wasm');
  return new Uint8Array(await readFile(path)).buffer;
}
