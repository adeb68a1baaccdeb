import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TextStream } from './completion-text.ts';
import { fixtureModel } from './testing/folders.ts';

test('streamed text only ever grows, and ends as the whole text', async () => {
  const { tokenizer } = (await fixtureModel('llama')).model;
  const texts = fc.string({ unit: fc.constantFrom('a', ' ', '\n', 'é', '流', '🙂') });
  const property = fc.property(texts, (text) => {
    const stream = new TextStream(tokenizer);
    for (const id of [...tokenizer.encode(text), tokenizer.stopIds[0]]) {
      expect(stream.hasStopped).toBe(false);
      const before = stream.text;
      stream.add([id]);
      expect(stream.text.startsWith(before) && text.startsWith(stream.text)).toBe(true);
    }
    expect([stream.text, stream.hasStopped]).toEqual([text, true]);
  });
  fc.assert(property, { seed: 1 });
});
