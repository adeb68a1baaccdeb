/** JSON files that carry a `format_version`, so that an older studio refuses a newer file instead of misreading it. */
import { z } from 'zod';
import { textFile, type ByteSource, type OutputFile } from '../../base/bytes.ts';
import { InputError } from '../../base/errors.ts';
import { checked, readJson } from '../../model/file-contents.ts';

export class NewerFormatError extends InputError {
  override name = 'NewerFormatError';
}

export function versionedFile(path: string, version: number, contents: object): OutputFile {
  return textFile(path, `${JSON.stringify({ format_version: version, ...contents })}\n`);
}

export async function readVersioned<T>(source: ByteSource, version: number, schema: z.ZodType<T>): Promise<T> {
  const contents = await readJson(source, z.looseObject({ format_version: z.int().positive() }));
  if (contents.format_version > version) {
    throw new NewerFormatError(
      `${source.name}: written by a newer Rollout Studio (format ${contents.format_version}; this one reads up to ${version}). Update it.`,
    );
  }
  return checked(schema, contents, source.name);
}
