import { parse } from 'yaml';
import { unzipped } from '../../src/base/testing.ts';
import type { ModelFiles } from '../../src/model/types.ts';

/** A downloaded zip, which can also be opened as a model's folder. */
export interface Export extends ModelFiles {
  readonly contents: Readonly<Record<string, Uint8Array>>;
  readonly config: Readonly<Record<string, unknown>>;
  readonly metrics: readonly Readonly<Record<string, number>>[];
}

export async function readExport(name: string, zip: Uint8Array): Promise<Export> {
  const contents = await unzipped(zip);
  const text = (path: string): string => new TextDecoder().decode(contents[path]);
  return {
    name,
    contents,
    config: parse(text('config.yaml')) as Export['config'],
    metrics: text('metrics.jsonl')
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line) as Record<string, number>),
    open(path) {
      if (!(path in contents)) return Promise.resolve(undefined);
      const bytes = contents[path];
      return Promise.resolve({
        name: path,
        size: bytes.length,
        read: (start, end) => Promise.resolve(bytes.slice(start, end)),
      });
    },
  };
}
