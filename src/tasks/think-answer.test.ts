import { expect, it } from 'vitest';
import { hasFormat, leadIn } from './think-answer.ts';

it.each([
  ['R1', '<think></think>\nso<answer></answer> bye', true, '<think></think>\nso<answer> '],
  ['R1', ' <think>a</think><answer>\n\tb</answer>', false, ' <think>a</think><answer>\n\t'],
  ['R1', '<think>a</think><answer>', false, '<think>a</think><answer> '],
  ['R1', '<think>a</think><answer>b</answer><answer>', false, undefined],
  ['R1', '</think><think><answer>b</answer>', false, undefined],
  ['R1', 'a <answer>b</answer>', false, undefined],
  ['R1_nothink', 'a <answer>b</answer>', true, 'a <answer> '],
  ['R1_nothink', '</answer> a <answer>b', false, '</answer> a <answer> '],
] as const)('under %s, reads %j', (mode, text, isValid, reasoning) => {
  expect([hasFormat(mode, text), leadIn(mode, text)]).toEqual([isValid, reasoning]);
});
