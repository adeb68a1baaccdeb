import type { ByteSource } from '../../base/bytes.ts';
import { InputError } from '../../base/errors.ts';
import { readLines } from '../../data/text.ts';
import { parseJson } from '../../model/file-contents.ts';
import { parsePrinciples, type GivenBank, type PrinciplesFile } from './principles.ts';

/** It is copied into the config, which has a limit of its own. */
const MOST_BYTES = 2 ** 19;

/** A `principles.json`, in any of the shapes that are accepted. */
export async function readPrinciples(source: ByteSource): Promise<PrinciplesFile<GivenBank>> {
  if (source.size > MOST_BYTES)
    throw new InputError(`${source.name}: over 512 KiB, which is too large for principles.`);
  const lines: string[] = [];
  for await (const { text } of readLines(source)) lines.push(text);
  return parsePrinciples(parseJson(lines.join('\n'), source.name), source.name);
}
