import fc from 'fast-check';
import { expect, it } from 'vitest';
import { sum } from '../base/statistics.ts';
import { numpySum, parseFinite, strip } from './python.ts';

it("reads the floats that Python's float() reads", () => {
  const texts = [' .25\n', '2.', '+25E-2', '1_0.0_1', '٠.٥', '𝟘.𝟡', '-0'];
  expect(texts.map(parseFinite)).toEqual([0.25, 2, 0.25, 10.01, 0.5, 0.9, -0]);
});

it.each([
  '',
  '.',
  '1e',
  '_1',
  '1__0',
  '1_.5',
  '0x1',
  '40%',
  '0,4',
  '0.4 maybe',
  '- 1',
  'nan',
  'Infinity',
  '1e999',
  '½',
])('refuses %j', (text) => {
  expect(parseFinite(text)).toBeUndefined();
});

it('reads back any finite number', () => {
  fc.assert(
    fc.property(fc.double({ noNaN: true, noDefaultInfinity: true }), (value) => parseFinite(String(value)) === value),
    { seed: 1 },
  );
});

it("strips Python's white space, not JavaScript's", () => {
  expect([strip('\x1f\x85 a \u00a0'), strip('\uFEFFa')]).toEqual(['a', '\uFEFFa']);
});

// The sums are numpy's own.
it.each([
  [[0.11, 0.07, 0.04, 0.02, 0.08, 0.01, 0.07, 0.07], 0.47],
  [[0.01, 0.04, 0.09, 0.09, 0.04, 0.07, 0.09, 0.06, 0.1, 0.06, 0.08], 0.7299999999999999],
  [
    [0.05, 0.11, 0.09, 0.1, 0.12, 0.01, 0.07, 0.12, 0.09, 0.03, 0.09, 0.09, 0.04, 0.07, 0.01, 0.08, 0.06, 0.1, 0.09],
    1.4200000000000002,
  ],
])('adds as numpy does, where left to right differs (%#)', (values, expected) => {
  expect(numpySum(values)).toBe(expected);
  expect(sum(values)).not.toBe(expected);
});
