import { describe, expect, test } from 'vitest';
import { Workspace } from '../cli/testing.ts';
import { readJson, requireFile } from './file-contents.ts';
import { expectSameAsTransformers, familyTokenizers } from './testing/family-tokenizers.ts';
import { openTokenizer } from './tokenizer.ts';
import { z } from 'zod';

const TURN_ENDS: Record<string, string> = {
  gemma3: '<end_of_turn>',
  phi3: '<|end|>',
  phi4: '<|end|>',
  mistral: '</s>',
  tekken: '</s>',
};

describe.each(await familyTokenizers(new Workspace().root))('$name', (family) => {
  test('has the ids and the texts of transformers', () => expectSameAsTransformers(family));

  test("stops where its template ends a turn, and has no id past the model's", async () => {
    const tokenizer = await openTokenizer(family.files);
    expect(tokenizer.stopIds.slice(0, 1)).toEqual(
      tokenizer.encode(TURN_ENDS[family.name.split('/')[0]] ?? '<|im_end|>'),
    );
    const config = await readJson(await requireFile(family.files, 'config.json'), z.object({ vocab_size: z.int() }));
    expect(tokenizer.size).toBe(config.vocab_size);
    expect(Math.max(...tokenizer.encode('<image_soft_token>'))).toBeLessThan(config.vocab_size);
  });

  test('adds no space between the pieces of a reply, as a grammar or a warm-up joins them', async () => {
    const tokenizer = await openTokenizer(family.files);
    const pieces = ['<think>', ' any', '</think>\n<answer>', '0.5', '', '\n', 'é'];
    expect(tokenizer.decode(pieces.flatMap((piece) => tokenizer.encode(piece)))).toBe(pieces.join(''));
  });
});
