import { expect, test } from 'vitest';
import { toolCall } from '../base/chat.ts';
import { callsScore } from './tool-calls.ts';

const oslo = toolCall('weather', { city: 'Oslo', when: { day: 1, hour: 2 } });
const rome = toolCall('weather', { city: 'Rome', when: { day: 1, hour: 2 } });

test.each([
  ['the same calls in another order', [rome, oslo], [oslo, rome], 1],
  [
    'keys in another order, and null for none',
    [toolCall('weather', { when: { hour: 2, day: 1 }, city: 'Oslo', unit: null })],
    [oslo],
    1,
  ],
  ['one argument of two wrong', [rome], [oslo], 0.75],
  ['text for a number', [toolCall('add', { a: '1' })], [toolCall('add', { a: 1 })], 0.5],
  ['another tool', [toolCall('time', oslo.function.arguments)], [oslo], 0],
  ['a right call twice', [oslo, oslo], [oslo], 0.5],
  ['a right call beside an unreadable one', [oslo, { fault: '' }], [oslo], 0.5],
  ['a missing call', [rome], [oslo, rome], 0.5],
  ['no call where none is wanted', [], [], 1],
  ['a call where none is wanted', [oslo], [], 0],
])('scores %s', (_, given, wanted, score) => {
  expect(callsScore(given, wanted)).toBe(score);
});
