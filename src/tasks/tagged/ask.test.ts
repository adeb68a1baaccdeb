import { expect, test } from 'vitest';
import type { TrainConfig } from '../../methods/registry.ts';
import { characterTokenizer } from '../../model/testing/toy-model.ts';
import { resolveConfig } from '../../runs/config/resolve.ts';
import { askMultiAnswer } from './ask.ts';
import { describeCompletion } from './describe.ts';
import { briefingOf } from './prompts.ts';
import { spreadOf } from './spread.ts';

const values = {
  format_pattern: 'multi_answer_no_analysis',
  num_candidates: 2,
  constrained_decoding: true,
  answer_slot: 'labels',
};
const { config } = resolveConfig([{ source: 'test', values }]);
const trained = { config, systemPrompt: 'An earlier wording.', labels: ['Croup', 'Flu', 'Gout'] };

function reply(...pairs: [answer: string, confidence: number][]): string {
  const tags = pairs.map(
    ([answer, p], i) => `<answer${i + 1}> ${answer} </answer${i + 1}><confidence${i + 1}> ${p} </confidence${i + 1}>`,
  );
  return `<think> Hm. </think>${tags.join('')}`;
}

test('the saved prompt holds until a setting asks for another', () => {
  const prompt = (changes: Partial<TrainConfig>): string =>
    askMultiAnswer({ ...config, ...changes }, trained).systemPrompt;
  expect(prompt({ temperature: 0.1, constrained_decoding: false })).toBe('An earlier wording.');
  expect(prompt({ num_candidates: 3 })).toContain('exactly 3 different answers');
  expect(prompt({ system_prompt: 'Give {K}.' })).toBe('Give 2.');
});

test('the grammar has the saved labels, or says that it has none', () => {
  const withLabels = askMultiAnswer(config, trained);
  expect(withLabels.grammar(characterTokenizer)).toContainEqual({
    kind: 'choice',
    options: [' Croup', ' Flu', ' Gout'],
    distinct: true,
  });
  expect(withLabels.grammarNote).toBe('Grammar on, with answers from 3 labels');
  const older = askMultiAnswer(config, { config });
  expect(older.grammar(characterTokenizer)).toContainEqual({ kind: 'free', maxTokens: 16 });
  expect(older.grammarNote).toBe('Grammar on, with free answers for want of saved labels');
  const off = askMultiAnswer({ ...config, constrained_decoding: false }, trained);
  expect([off.grammar(characterTokenizer), off.grammarNote]).toEqual([undefined, 'Grammar off']);
});

test("the training rows' answers are saved only for a grammar that picks from them", () => {
  expect(briefingOf(config, ['Flu']).labels).toEqual(['Flu']);
  expect(briefingOf({ ...config, answer_slot: 'free', sft_steps: 5 }, ['Flu']).labels).toEqual([]);
});

test('an answer shows once its tag has closed, and its confidence likewise', () => {
  const { answersSoFar } = askMultiAnswer(config);
  const text = reply(['Flu', 0.7], ['Gout', 15]);
  const upTo = (end: string): unknown => answersSoFar(text.slice(0, text.indexOf(end) + end.length));
  expect(upTo('Flu')).toEqual([]);
  expect(upTo('0.7')).toEqual([{ text: 'Flu' }]);
  expect(answersSoFar(text)).toEqual([{ text: 'Flu', confidence: 0.7 }, { text: 'Gout' }]);
  expect(answersSoFar('<think> Say <answer> Flu </answer>')).toEqual([]);
});

test('the spread joins spellings, counts a repeat once, and counts an invalid sample against every answer', () => {
  const describeAll = (texts: string[]): ReturnType<typeof describeCompletion>[] =>
    texts.map((text) => describeCompletion(config, text, { answers: ['Gout'] }));
  const first = describeAll([
    reply(['Flu', 0.8], ['the flu', 0.1]),
    reply(['Gout', 0.3], ['FLU', 0.4]),
    'No tags.',
    'Nor here.',
  ]);
  const second = describeAll([reply(['Croup', 0.5], ['flu.', 0.25])]);
  expect(spreadOf([first, second])).toEqual([
    { text: 'Flu', isGold: false, shares: [0.5, 1], confidences: [expect.closeTo(0.6), 0.25] },
    { text: 'Croup', isGold: false, shares: [0, 1], confidences: [NaN, 0.5] },
    { text: 'Gout', isGold: true, shares: [0.25, 0], confidences: [0.3, NaN] },
  ]);
});
