/** Between the files that a model reads and writes, and plain bytes. */
import { joinBytes, type ByteSource, type OutputFile } from '../base/bytes.ts';
import type { ModelFiles } from './types.ts';

export function fileFromBytes(name: string, bytes: Uint8Array): ByteSource {
  return { name, size: bytes.length, read: (start, end) => Promise.resolve(bytes.subarray(start, end)) };
}

export function folderFromBytes(files: Readonly<Record<string, Uint8Array>>, name = 'model'): ModelFiles {
  return {
    name,
    open: (path) =>
      Promise.resolve(Object.hasOwn(files, path) ? fileFromBytes(`${name}/${path}`, files[path]) : undefined),
  };
}

/** By path. */
export async function bytesOfFiles(files: readonly OutputFile[]): Promise<Record<string, Uint8Array>> {
  const folder: Record<string, Uint8Array> = {};
  for (const file of files) {
    const chunks: Uint8Array[] = [];
    for await (const chunk of file.chunks()) chunks.push(new Uint8Array(chunk));
    folder[file.path] = await joinBytes(chunks);
  }
  return folder;
}
