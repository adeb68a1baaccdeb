import type { ByteSource } from '../../base/bytes.ts';
import { InputError } from '../../base/errors.ts';
import { LONGEST_REWARD_CODE } from '../../config/custom-rewards.ts';
import { readLines } from '../../data/text.ts';

export async function readCode(file: ByteSource): Promise<string> {
  if (file.size > LONGEST_REWARD_CODE) {
    throw new InputError(`${file.name}: over ${LONGEST_REWARD_CODE} bytes, which is too long for a reward.`);
  }
  const lines: string[] = [];
  for await (const { text } of readLines(file)) lines.push(text);
  return `${lines.join('\n').trimEnd()}\n`;
}
