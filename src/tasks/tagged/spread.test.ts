import { expect, test } from 'vitest';
import { describeCompletion } from './describe.ts';
import { spreadOf } from './spread.ts';
import { configWith, pairsText } from './testing.ts';

const config = configWith({ num_candidates: 2 });

test('the spread joins spellings, counts a repeat once, and counts an invalid sample against every answer', () => {
  const describeAll = (texts: string[]): ReturnType<typeof describeCompletion>[] =>
    texts.map((text) => describeCompletion(config, text, { answers: ['Gout'] }));
  const first = describeAll([
    pairsText(['Flu', 0.8], ['the flu', 0.1]),
    pairsText(['Gout', 0.3], ['FLU', 0.4]),
    'No tags.',
    'Nor here.',
  ]);
  const second = describeAll([pairsText(['Croup', 0.5], ['flu.', 0.25])]);
  expect(spreadOf([first, second])).toEqual([
    { text: 'Flu', isReference: false, shares: [0.5, 1], confidences: [expect.closeTo(0.6), 0.25] },
    { text: 'Croup', isReference: false, shares: [0, 1], confidences: [NaN, 0.5] },
    { text: 'Gout', isReference: true, shares: [0.25, 0], confidences: [0.3, NaN] },
  ]);
});
