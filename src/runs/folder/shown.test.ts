import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { filesOf, fixtureFolder } from '../../model/testing/folders.ts';
import { openTokenizer } from '../../model/tokenizer.ts';
import type { Tokenizer } from '../../model/types.ts';
import { spansOf } from '../../ui/rollouts/TokenText.tsx';
import { shownGroup, type GroupToShow, type Tokens } from './shown.ts';

type Drawn = GroupToShow['rollouts'][number];

function tokensOf(tokenizer: Tokenizer, completionIds: number[], more: Partial<Drawn> = {}): Tokens {
  const logprobs = completionIds.map(() => Math.log(0.5));
  const text = tokenizer.decode(completionIds);
  const rollout = { completionIds, logprobs, text, truncated: false, rewards: {}, reward: 0, advantage: 0, ...more };
  return shownGroup({ row: { problem: '', answers: [] }, rollouts: [rollout] }, { tokenizer }).rollouts[0].tokens!;
}

describe.each(['llama', 'qwen2'])('with the %s tokenizer', async (name) => {
  const tokenizer = await openTokenizer(filesOf(fixtureFolder(`${name}/model`)));

  test('a character that takes several tokens is shown whole, with their joint probability', () => {
    const text = '日😀👩‍⚕️';
    const spans = spansOf(text, tokensOf(tokenizer, [...tokenizer.encode(text), tokenizer.stopIds[0]]));
    expect(spans.map((span) => span.text)).toEqual(['日', '😀', '👩‍⚕️', '']);
    expect(spans[1].tokens).toBe(4);
    expect(spans[1].probability).toBeCloseTo(0.5 ** 4, 4);
  });

  test('each span of any text is what its own tokens decode to', () => {
    fc.assert(
      fc.property(fc.string({ unit: 'grapheme', maxLength: 30 }), (written) => {
        const ids = tokenizer.encode(written);
        const text = tokenizer.decode(ids);
        let first = 0;
        for (const span of spansOf(text, tokensOf(tokenizer, ids))) {
          expect(span.text).toBe(tokenizer.decode(ids.slice(first, (first += span.tokens))));
        }
        expect(first).toBe(ids.length);
      }),
      { seed: 1 },
    );
  });

  test('no text is lost, even when the tokens are not valid UTF-8', () => {
    fc.assert(
      fc.property(fc.array(fc.nat(tokenizer.size - 1), { maxLength: 80, size: 'max' }), (ids) => {
        const text = tokenizer.decode(ids);
        const spans = spansOf(text, tokensOf(tokenizer, ids));
        expect(spans.map((span) => span.text).join('')).toBe(text);
      }),
      { seed: 1 },
    );
  });

  test('a forced token is told from one that was certain', () => {
    const ids = ['a', 'b', 'c'].flatMap(tokenizer.encode);
    const tokens = tokensOf(tokenizer, ids, { logprobs: [0, 0, 0], allowedIds: [[ids[0]], ids, null] });
    expect(spansOf('abc', tokens).map(({ probability }) => probability)).toEqual([undefined, 1, 1]);
  });
});
