/** Reading the small files of a model or a run, and saying what a file is when it is not what its name claims. */
import { z } from 'zod';
import { textFile, type ByteSource, type OutputFile } from '../base/bytes.ts';
import { InputError, messageOf } from '../base/errors.ts';
import type { ModelFiles } from './types.ts';

/** How much of a file's start `refuseImpostor` looks at. */
export const SIGNATURE_BYTES = 64;

/** The largest tokenizer.json in use is about 35 MB, and a JavaScript string ends near 512 MB. */
export const MAX_TEXT_BYTES = 256 * 2 ** 20;

/** Throws on the two things that most often sit in a model file's place. */
export function refuseImpostor(start: Uint8Array, fileName: string): void {
  const text = new TextDecoder().decode(start.subarray(0, SIGNATURE_BYTES));
  if (text.startsWith('version https://git-lfs')) {
    throw new InputError(
      `${fileName}: this is a Git LFS pointer, not the file itself. Run "git lfs pull" to fetch it.`,
    );
  }
  if (/^\s*<(!doctype|html|head|body|\?xml)/i.test(text)) {
    throw new InputError(`${fileName}: this is a web page, not a model file. Check the address that it came from.`);
  }
}

export function parseJson(text: string, fileName: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InputError(`${fileName}: not valid JSON (${messageOf(error)})`);
  }
}

/** `value` as `schema` reads it, or an error that names the first key at fault. */
export function checked<T>(schema: z.ZodType<T>, value: unknown, place: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [{ path, message }] = result.error.issues;
  const parts = [place, path.map(String).join('.'), message.replace(/^Invalid input: /, '')];
  throw new InputError(parts.filter(Boolean).join(': '));
}

export async function readText(source: ByteSource): Promise<string> {
  if (source.size > MAX_TEXT_BYTES) {
    throw new InputError(`${source.name}: ${source.size} bytes is too large for a file of this kind`);
  }
  const bytes = await source.read(0, source.size);
  refuseImpostor(bytes, source.name);
  return new TextDecoder().decode(bytes);
}

export async function readJson<T>(source: ByteSource, schema: z.ZodType<T>): Promise<T> {
  return checked(schema, parseJson(await readText(source), source.name), source.name);
}

/** `why` completes the message. */
export async function neededFile(files: ModelFiles, path: string, why = '.'): Promise<ByteSource> {
  const source = await files.open(path);
  if (!source) throw new InputError(`${files.name}: there is no ${path}${why}`);
  return source;
}

export function requireFile(files: ModelFiles, path: string): Promise<ByteSource> {
  return neededFile(files, path, ', which a model in Hugging Face layout needs');
}

/** An absent file reads as an empty object. */
export async function readOptionalJson<T>(files: ModelFiles, path: string, schema: z.ZodType<T>): Promise<T> {
  const source = await files.open(path);
  return source ? readJson(source, schema) : schema.parse({});
}

// JSON files that carry a `format_version`, so that an older studio refuses a newer file instead of misreading it.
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
