import fc from 'fast-check';
import { expect, it } from 'vitest';
import { characterTokenizer } from '../testing/toy-model.ts';
import type { GrammarPart } from '../types.ts';
import { allowedAlong, compileGrammar, idsOf } from './grammar.ts';

const compile = (parts: GrammarPart[]) => compileGrammar(parts, characterTokenizer, 101);
const literal = (text: string): GrammarPart => ({ kind: 'literal', text });

/** Every text that the grammar accepts. */
function language(parts: GrammarPart[]): string[] {
  const grammar = compile(parts);
  const extend = (ids: number[]): string[] => {
    if (ids.at(-1) === 0) return [characterTokenizer.decode(ids)];
    const next = [...Array(101).keys()].filter((id) => accepts([...ids, id]));
    expect(next).toEqual(idsOf(allowedAlong(grammar, [...ids, next[0]])[ids.length]));
    return next.flatMap((id) => extend([...ids, id]));
  };
  const accepts = (ids: number[]) => {
    try {
      return allowedAlong(grammar, ids).length > 0;
    } catch {
      return false;
    }
  };
  return extend([]).sort();
}

it('accepts exactly the pairs of different options, when some are prefixes of others', () => {
  const option = fc.string({ unit: fc.constantFrom('a', 'b'), minLength: 1, maxLength: 3 });
  fc.assert(
    fc.property(fc.uniqueArray(option, { minLength: 2, maxLength: 4 }), (options) => {
      const slot: GrammarPart = { kind: 'choice', options, distinct: true };
      const pairs = options.flatMap((first) =>
        options.filter((second) => second !== first).map((second) => `(${first}<>${second}`),
      );
      expect(language([literal('('), slot, literal('<'), literal('>'), slot])).toEqual(pairs.sort());
    }),
    { seed: 1, numRuns: 12 },
  );
});

it('keeps free text non-blank, free of tags and within its cap', () => {
  const grammar = compile([{ kind: 'free', maxTokens: 2 }, literal('</>')]);
  const [first, second, third] = allowedAlong(grammar, characterTokenizer.encode('ab<')).map((set) =>
    characterTokenizer.decode(idsOf(set)),
  );
  const printable = characterTokenizer.decode([...Array(97).keys()]);
  expect([first, second, third]).toEqual([printable.replace('<', ''), printable, '<']);
});

it('lets free text begin with a space, if something visible follows within the cap', () => {
  const allowed = (maxTokens: number, text: string) =>
    allowedAlong(compile([{ kind: 'free', maxTokens }, literal('</>')]), characterTokenizer.encode(text)).map((set) =>
      characterTokenizer.decode(idsOf(set)),
    );
  const printable = characterTokenizer.decode([...Array(97).keys()]);
  expect(allowed(3, ' 42<').slice(1)).toEqual([printable.replace(/[ <]/g, ''), printable, '<']);
  expect(() => allowed(1, ' ')).toThrow('does not allow');
});

it('does not end free text at the white space that its closing tag begins with', () => {
  const grammar = compile([{ kind: 'free', maxTokens: 9 }, literal(' </>')]);
  for (const text of ['is 42 </>', 'is 42</>']) {
    const ids = [...characterTokenizer.encode(text), 0];
    expect(allowedAlong(grammar, ids)).toHaveLength(ids.length);
  }
});

it('knows how many tokens can come before a long forced run', () => {
  const grammar = compile([
    { kind: 'choice', options: ['ab long tail', 'ac', 'd'] },
    literal('</a>'),
    { kind: 'free', maxTokens: 3 },
  ]);
  expect(grammar.horizons[grammar.start]).toBe(2);
});

it('refuses more distinct slots than options', () => {
  const slot: GrammarPart = { kind: 'choice', options: ['a'], distinct: true };
  expect(() => compile([slot, literal(','), slot])).toThrow(/2 different choices, but at most 1/);
});
