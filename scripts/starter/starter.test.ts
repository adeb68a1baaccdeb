/** The committed model, held to the scripts that make it and the presets that use it. */
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Random } from '../../src/base/random.ts';
import { starterFolder } from '../../src/base/starters.ts';
import { modelFiles } from '../../src/cli/models.ts';
import { packagePath } from '../../src/cli/paths.ts';
import { presets } from '../../src/methods/multi-answer/presets.ts';
import { openModel } from '../../src/model/pretrained.ts';
import type { ChatMessage } from '../../src/model/types.ts';
import { clinicCase } from '../../src/tasks/starters/clinic.ts';
import { FORMATS, lessonOn } from './lessons.ts';
import { END_ID } from './phrase-tokenizer.ts';
import { RECIPES } from './recipes.ts';

const { tokenizer } = await openModel(modelFiles('starter'));
const lessons = Array.from({ length: 300 }, (_, index) => lessonOn(clinicCase('train', index), new Random(index)));

function committed(file: string, name = 'starter'): Record<string, unknown> {
  return JSON.parse(readFileSync(packagePath(`public/${starterFolder(name)}/${file}`), 'utf8')) as Record<
    string,
    unknown
  >;
}

it.each(Object.entries(RECIPES))(
  '%s has its present vocabulary (if not: npm run make:starter)',
  async (name, recipe) => {
    for (const [file, wanted] of Object.entries(recipe.vocabulary.files)) expect(committed(file, name)).toEqual(wanted);
    expect((await openModel(modelFiles(name))).tokenizer.stopIds).toEqual([END_ID]);
  },
);

const starterPresets = Object.entries(presets).filter(([, { values }]) => values.model_name_or_path === 'starter');

it.each(starterPresets)('was taught the format that %s asks for', (_, { values }) => {
  const asked = { prompt: values.system_prompt, pattern: values.format_pattern, candidates: values.num_candidates };
  expect(FORMATS).toContainEqual(expect.objectContaining(asked));
});

it('spends one token on each piece of a completion, and about twenty at most on a prompt', () => {
  for (const { messages, pieces } of lessons) {
    expect(tokenizer.encode(pieces.join('')).map((id) => tokenizer.decode([id]))).toEqual(pieces);
    expect(tokenizer.encodeChat(messages).length).toBeLessThanOrEqual(19);
  }
});

it('can write any text, with the ids that transformers.js gives', async () => {
  const { PreTrainedTokenizer } = await import('@huggingface/transformers');
  const theirs = new PreTrainedTokenizer(committed('tokenizer.json'), committed('tokenizer_config.json'));
  const piece = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.constantFrom(...lessons[0].pieces, ' a fever', ' 1', '\n'),
  );
  const property = fc.property(fc.array(piece), (pieces) => {
    const text = pieces.join('');
    expect(tokenizer.decode(tokenizer.encode(text))).toBe(text);
    const messages: ChatMessage[] = [{ role: 'user', content: text }];
    const options = { add_generation_prompt: true, return_tensor: false, return_dict: false } as const;
    expect(tokenizer.encodeChat(messages)).toEqual(theirs.apply_chat_template(messages, options));
  });
  fc.assert(property, { seed: 1 });
});
