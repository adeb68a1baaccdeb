import { expect, test } from 'vitest';
import { describeCompletion } from './describe.ts';
import { fillLayout, layoutOf } from './layout.ts';
import type { ReadingRules } from './reading.ts';

const RULES: ReadingRules = {
  format_pattern: 'multi_answer_no_analysis',
  num_candidates: 3,
  strict_scoring: true,
  confidences_sum_to_less_than_1: false,
};
const REFERENCES = { answers: ['Croup', 'The Flu'] };

function described(rules: ReadingRules, answers: string[], confidences: number[]): unknown {
  const layout = layoutOf(rules.format_pattern, rules.num_candidates);
  return describeCompletion(rules, fillLayout(layout, { think: 'Hm.', answers, confidences }).join(''), REFERENCES)
    .answers;
}

test('answers stay in written order, and the surer of two alike gets the credit', () => {
  expect(described(RULES, ['flu', 'Asthma', 'Flu!'], [0.2, 0.5, 0.9])).toEqual([
    { text: 'flu', confidence: 0.2, correct: false, gold: 1, repeats: true },
    { text: 'Asthma', confidence: 0.5, correct: false },
    { text: 'Flu!', confidence: 0.9, correct: true, gold: 1 },
  ]);
});

test('a confidence is shown wherever the pattern has one', () => {
  const single = { ...RULES, num_candidates: 1, strict_scoring: false };
  const croup = { text: 'croup', correct: true, gold: 0 };
  expect(described({ ...single, format_pattern: 'tac' }, ['croup'], [0.7])).toEqual([{ ...croup, confidence: 0.7 }]);
  expect(described({ ...single, format_pattern: 'ta' }, ['croup'], [])).toEqual([croup]);
});

test('a completion that breaks the format has no answers', () => {
  expect(describeCompletion(RULES, '<answer1> Croup', REFERENCES)).toEqual({ valid: false, answers: [] });
});
