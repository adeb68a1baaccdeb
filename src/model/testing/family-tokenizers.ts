/** Each family's tokenizer, and what transformers makes of awkward texts and chats with it. See python/make_tokenizers.py. */
import { join } from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import { ignoreInputError } from '../../base/errors.ts';
import { modelFiles } from '../../cli/models.ts';
import { filesWithTemplate } from '../own-template.ts';
import { openTokenizer } from '../tokenizer.ts';
import type { ChatMessage, ModelFiles } from '../types.ts';
import { runPython } from './python.ts';

const PIECES = [
  ...[' ', '  ', '\n', '\n\n', '\r\n', '\t', '\u00a0', '.', '/', "'s", "'LL", '12', '34567', '<table>', '</s>'],
  ...['the', ' License', 'Work', ' any', 'OfThe', 'é', '咳嗽', 'हिन्दी', '🩺'],
];
const mixed = fc.array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 12 }).map((pieces) => pieces.join(''));

export const TEXTS = [
  "It's 12345.678, isn't it?  Yes .",
  ' the License',
  ...fc.sample(mixed, { seed: 1, numRuns: 150 }),
];

const turns = (...contents: string[]): ChatMessage[] =>
  contents.map((content, turn) => ({ role: turn % 2 ? 'assistant' : 'user', content }));

export const CHATS: ChatMessage[][] = [
  turns('Is the Work free?'),
  [{ role: 'system', content: 'Be brief.' }, ...turns('Who owns it?')],
  [{ role: 'system', content: 'Be brief.' }, ...turns('One?', 'Two.', 'Three?')],
  [
    { role: 'system', content: ' Be brief.\n' },
    ...turns('\n\nPROBLEM: {{ 1 }} <|end|> <eos>\n\n', '<think>a</think> b ', ''),
  ],
  turns('Count.', 'One, two'),
];

interface Answers {
  /** With whatever the tokenizer puts before a text. */
  readonly ids: readonly number[][];
  readonly decoded: readonly string[];
  /** Null where the template refuses. */
  readonly chats: readonly (number[] | null)[];
}

export interface FamilyTokenizer extends Answers {
  readonly name: string;
  readonly files: ModelFiles;
}

/** Small ones are written into `folder`. `published` are Hub ids. */
export async function familyTokenizers(folder: string, published: readonly string[] = []): Promise<FamilyTokenizer[]> {
  const printed = await runPython(
    'make_tokenizers.py',
    [],
    JSON.stringify({ folder, published, texts: TEXTS, chats: CHATS }),
  );
  return Object.entries(JSON.parse(printed) as Record<string, Answers>).map(([name, answers]) => ({
    ...answers,
    name,
    files: modelFiles(published.includes(name) ? name : join(folder, name)),
  }));
}

export async function expectSameAsTransformers({ files, ids, decoded, chats }: FamilyTokenizer): Promise<void> {
  const tokenizer = await openTokenizer(files);
  const raw = await openTokenizer(
    await filesWithTemplate(files, { apply_chat_template: false, chat_template: null, chat_template_kwargs: null }),
  );
  for (const [index, text] of TEXTS.entries()) {
    expect(raw.encodeChat(turns(text)), JSON.stringify(text)).toEqual(ids[index]);
    expect(tokenizer.decode(ids[index]), JSON.stringify(text)).toBe(decoded[index]);
  }
  for (const [index, messages] of CHATS.entries()) {
    const found = await Promise.resolve(messages)
      .then((given) => tokenizer.encodeChat(given))
      .catch(ignoreInputError);
    expect(found ?? null, JSON.stringify(messages)).toEqual(chats[index]);
  }
}
