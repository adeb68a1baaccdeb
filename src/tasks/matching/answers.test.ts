import { expect, it } from 'vitest';
import { answerOf, comparesByValue, indexOfReference, normalise, referenceIndex } from './answers.ts';
import { prepareToMatch } from './match.ts';

function earned(answer: string, references: string[], strict: boolean, source?: string): number {
  const read = (text: string) => answerOf(text, comparesByValue(strict, source));
  return indexOfReference(read(answer), references.map(read));
}

it("drops case, ASCII punctuation and whole articles under the paper's rule, and nothing else", () => {
  expect(['The  Sea-Lion, an OTTER!', 'Vitamin A', 'ça theory', 'l’eau'].map(normalise)).toEqual([
    'sealion otter',
    'vitamin',
    'ça theory',
    'l’eau',
  ]);
});

it("confuses 1.5 with 15 only under the paper's rule, and not on maths data", () => {
  expect([earned('1.5', ['15'], false), earned('1.5', ['15'], false, 'MATH'), earned('1.5', ['15'], true)]).toEqual([
    0, -1, -1,
  ]);
});

it('credits the reference answer that says the same before one that says less', () => {
  expect([earned('5 mg', ['5', '5 mg'], true), earned('5 g', ['5 mg', '5'], true)]).toEqual([1, 1]);
});

it("credits an option's letter with its text only if both are right", () => {
  const answers = ['B. E. coli', '(B) E. coli', '**B) e coli**', 'C. E. coli', 'B. Listeria', 'B. C. E. coli'];
  expect(answers.map((answer) => earned(answer, ['B', 'E. coli'], true))).toEqual([1, 1, 1, -1, -1, -1]);
});

it.each([
  ['1,000', ['7', '1000'], 1],
  ['The Moon.', ['moon'], 0],
  ['+', ['A'], -1],
  ['a', ['A'], 0],
  ['', [''], -1],
  ['seven', ['7'], -1],
  ['1,500 kg.', ['1.500 kg', '1500 kg'], 1],
  ['-5 m/s', ['5 m/s'], -1],
  ['x-1', ['x+1'], -1],
  ['C++', ['C'], -1],
])('marks %j against %j', async (answer, references, index) => {
  await prepareToMatch(references);
  expect(referenceIndex(answer, references)).toBe(index);
});
