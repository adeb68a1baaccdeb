import { expect, test } from 'vitest';
import { readDetail } from './detail.ts';

const REPLY = { prompt: 'p', reply: 'r', references: [], rewards: { mine: null }, reward: null };
const BIN = { lower: 0, upper: 0.1, count: 0, confidence: null, accuracy: null };

test('a part of another shape is left out, and the other is kept', () => {
  expect(readDetail({ replies: [REPLY], reliability: [{ ...BIN, count: '1' }] })).toEqual({
    replies: [REPLY],
    reliability: [],
  });
  expect(readDetail({ replies: [{ ...REPLY, reply: { type: 'img' } }], reliability: [BIN] })).toEqual({
    replies: [],
    reliability: [BIN],
  });
});

test.each([undefined, null, 'text', { cases: 3 }])('%j has nothing to show', (detail) => {
  expect(readDetail(detail)).toEqual({ replies: [], reliability: [] });
});
