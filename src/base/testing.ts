/** Zips in memory, for tests and for the scripts that make their fixtures. */
import * as zip from '@zip.js/zip.js/lib/zip-core-custom.js';

export async function unzipped(archive: Uint8Array | Blob): Promise<Record<string, Uint8Array>> {
  const blob = archive instanceof Blob ? archive : new Blob([new Uint8Array(archive)]);
  const reader = new zip.ZipReader(new zip.BlobReader(blob), { useWebWorkers: false, checkCrc32: true });
  const files: Record<string, Uint8Array> = {};
  for (const entry of await reader.getEntries()) {
    if (!entry.directory) files[entry.filename] = new Uint8Array(await entry.arrayBuffer());
  }
  return files;
}

/** The same files always give the same bytes. At level 0 they are stored as they are. */
export async function zipped(files: Readonly<Record<string, Uint8Array | string>>, level?: 0): Promise<Uint8Array> {
  const options = { useWebWorkers: false, level, lastModDate: new Date(2020, 0, 1), extendedTimestamp: false };
  const writer = new zip.ZipWriter(new zip.Uint8ArrayWriter(), options);
  for (const [path, contents] of Object.entries(files)) {
    const bytes = typeof contents === 'string' ? new TextEncoder().encode(contents) : contents;
    await writer.add(path, new zip.Uint8ArrayReader(bytes));
  }
  return writer.close();
}

export function decoded(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes);
}
