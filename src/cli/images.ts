/** Images on the command line: the files beside a table, the JPEG decoder, and the cache of their features. */
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import type { ImageAccess } from '../data/images.ts';
import type { FeatureCache } from '../model/vision/sight.ts';
import { statOf, writeFiles } from './folder.ts';
import { cachePath } from './paths.ts';

export const JPEG_WASM = '@jsquash/jpeg/codec/dec/mozjpeg_dec.wasm';

/** Node cannot fetch the decoder's WebAssembly as a browser does. A bundle has a copy beside it. */
export async function jpegWasm(): Promise<ArrayBuffer> {
  const copy = new URL('mozjpeg_dec.wasm', import.meta.url);
  const path = existsSync(copy) ? copy : createRequire(import.meta.url).resolve(JPEG_WASM);
  return new Uint8Array(await readFile(path)).buffer;
}

/** A path is from the table's folder, or from an `images` folder in it. */
export function imagesBeside(table: string): ImageAccess['open'] {
  return async (path) => {
    for (const file of [resolve(dirname(table), path), resolve(dirname(table), 'images', path)]) {
      if ((await statOf(file).catch(() => undefined))?.isFile()) return readFile(file);
    }
    return undefined;
  };
}

/** An entry is little-endian f32. */
export function featureCache(folder = cachePath('image-features')): FeatureCache {
  return {
    async get(image, encoder) {
      const bytes = await readFile(join(folder, encoder, image)).catch(() => undefined);
      return bytes && bytes.length % 4 === 0 ? new Float32Array(new Uint8Array(bytes).buffer) : undefined;
    },
    put: (image, encoder, { buffer, byteOffset, byteLength }) =>
      writeFiles(join(folder, encoder), [
        { path: image, chunks: () => [new Uint8Array(buffer, byteOffset, byteLength)] },
      ]),
  };
}
