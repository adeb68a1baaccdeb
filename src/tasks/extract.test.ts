import { expect, it } from 'vitest';
import { extractAnswer, EXTRACTORS, replyWith, type Extractor } from './extract.ts';

it.each<[Extractor, string, string | undefined]>([
  ['auto', 'So \\boxed{\\frac{1}{2}}.\n#### 3', '\\frac{1}{2}'],
  ['auto', 'Twice 36.\n#### 72\n', '72'],
  ['auto', '#### Step one\nAdd. <answer> 5 </answer>', '5'],
  ['auto', '<think>\\boxed{1}</think> Paris ', 'Paris'],
  ['auto', '<think>It is \\boxed{1}', undefined],
  ['boxed', '\\boxed{1}, or rather \\boxed{2}', '2'],
  ['boxed', '\\boxed{1}, or rather \\boxed{2', undefined],
  ['boxed', '72', undefined],
  ['hashes', '\\boxed{72}', undefined],
  ['tag', '<answer>1</answer> <answer>2</answer>', '2'],
  ['tag', '<answer>1', undefined],
  ['whole', ' a b\n', 'a b'],
  ['last_number', 'It costs $1,234.50.', '1,234.50'],
  ['last_number', 'Of 1,2,3', '3'],
  ['last_number', 'He loses -$5', '-5'],
  ['last_number', 'It takes 3-5', '5'],
  ['last_number', 'It is 12 cm^2', '12'],
  ['last_number', 'About 3/4 of it, or .75', '.75'],
  ['last_number', 'So $\\frac{3}{4}$ of it', '\\frac{3}{4}'],
  ['last_number', '\\boxed{10{,}000}', '10,000'],
  ['last_number', 'None.', undefined],
])('%s reads %j', (extractor, reply, expected) => {
  expect(extractAnswer(reply, extractor)).toBe(expected);
});

it.each(EXTRACTORS)('%s finds the answer in the reply that a warm-up teaches', (extractor) => {
  for (const answer of ['0', '-7', '1,250', '3.5', '2/3'])
    expect(extractAnswer(replyWith(answer, extractor), extractor)).toBe(answer);
});

it.each([
  ['It is \\boxed{', '72}.', '72'],
  ['So\n#### ', '72', '72'],
  ['<answer>', '72</answer>', '72'],
  ['The answer is', ' 72', '72'],
  ['<think>\n', 'It may be 72', undefined],
])('goes on from the prefill %j', (prefill, reply, answer) => {
  expect(extractAnswer(reply, 'auto', prefill)).toBe(answer);
});
