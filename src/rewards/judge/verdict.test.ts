import { expect, it } from 'vitest';
import { Random } from '../../base/random.ts';
import type { PromptMessage, Tokenizer } from '../../model/types.ts';
import { judgePrompt } from './local.ts';
import { verdictIn, yesIn } from './verdict.ts';

it.each<[string, boolean | undefined]>([
  ['YES 2', true],
  ['**Yes**, it does.', true],
  ['Final answer: yes', true],
  ['Both name the flu.\n\n**YES** (1)', true],
  ['<think>No, wait.</think>\nYes', true],
  ['NO. Dyes are not listed.', false],
  ['No, though one might say yes.', false],
  ['Yes, at first sight.</think> No.', false],
  ['<think>Yes, it seems', undefined],
  ['<think>Yes</think>', undefined],
  ['Yesterday', undefined],
  ['Nothing matches', undefined],
  ['No-one can say', undefined],
  ['Yes or no? It depends.', undefined],
  ['Yes/No', undefined],
  ['I cannot say yes.', undefined],
  ['Let me see.\nYes, if it were the flu', undefined],
  ['', undefined],
])('reads %j as %s', (reply, isYes) => {
  expect(verdictIn(reply)?.isYes).toBe(isYes);
});

it('finds a verdict only after the reasoning, wherever a reply is cut', () => {
  const random = new Random(3);
  const words = ['yes', 'Yes.', '\nYES\n', 'eyes', 'no', 'so'];
  for (let trial = 0; trial < 100; trial++) {
    const reply = `<think>${Array.from({ length: 6 }, () => words[random.integer(words.length)]).join(' ')}</think>No`;
    expect(verdictIn(reply)?.isYes).toBe(false);
    expect(verdictIn(reply.slice(0, random.integer(reply.length)), true)).toBeUndefined();
  }
});

it('grades by log-probabilities only where the model was about to give its verdict', () => {
  const candidates = (mass: number) => [{ token: 'Yes', logprob: Math.log(mass) }];
  expect(yesIn('The', true, candidates(0.3))).toBe(1);
  expect(yesIn('Okay, so', true, candidates(1e-6))).toBeUndefined();
  expect(yesIn('<think>Hm</think>No', false, candidates(0.3))).toBe(0);
});

it.each([
  ['has no reasoning', '', '', 'Q>'],
  ['opens the reasoning', '<think>\n', '', 'Q><think>\n\n</think>\n\n'],
  ['leaves it to the model', '', '<think></think>', 'Q><think>\n\n</think>\n\n'],
  ['closes it itself', '<think></think>', '<think></think>', 'Q><think></think>'],
])('has a local judge answer at once, under a template that %s', (_, opening, turn, expected) => {
  const encode = (text: string): number[] => Array.from(text, (letter) => letter.charCodeAt(0));
  const chatText = (messages: readonly PromptMessage[]): string => `Q>${messages.length > 1 ? turn : opening}`;
  const tokenizer = { encode, chatText, encodeChat: (messages) => encode(chatText(messages)) } as Tokenizer;
  expect(judgePrompt(tokenizer, [{ role: 'user', content: 'Q' }])).toEqual(encode(expected));
});
