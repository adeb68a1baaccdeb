import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatNumber } from '../ui/format.ts';
import { heightAxis, stepAxis, valueAxis } from './axes.ts';

test('the step axis has a few whole ticks, holds the latest step and stops at the last', () => {
  fc.assert(
    fc.property(fc.nat(200_000), fc.nat(300), (latest, ahead) => {
      const { domain, ticks } = stepAxis(latest, latest + ahead);
      expect(ticks.every((tick) => Number.isInteger(tick) && tick <= domain[1])).toBe(true);
      expect(ticks.length).toBeLessThanOrEqual(7);
      expect(domain[1]).toBeGreaterThanOrEqual(latest);
      expect(domain[1]).toBeLessThanOrEqual(Math.max(1, latest + ahead));
    }),
    { seed: 1 },
  );
});

test('the value axis holds its values under a few different labels, at any magnitude', () => {
  const digits = fc.array(fc.integer({ min: -1000, max: 1000 }), { minLength: 1, maxLength: 3 });
  fc.assert(
    fc.property(digits, fc.integer({ min: -5, max: 2 }), (whole, exponent) => {
      const values = whole.map((value) => Number(`${value}e${exponent}`));
      const { domain, ticks } = valueAxis(values);
      expect(values.every((value) => value >= domain[0] && value <= domain[1])).toBe(true);
      expect(ticks.length).toBeLessThanOrEqual(7);
      expect(new Set(ticks.map(formatNumber)).size).toBe(ticks.length);
    }),
    { seed: 1 },
  );
});

test('a reward that tops out at 1 gets an axis that does', () => {
  expect(valueAxis([0.43, 1]).ticks).toEqual([0.4, 0.6, 0.8, 1]);
});

test('puts the ticks of small counts on whole numbers, and leaves those of shares', () => {
  expect(heightAxis([1, 2]).ticks).toEqual([0, 1, 2]);
  expect(heightAxis([0.25, 1]).ticks).toEqual([0, 0.2, 0.4, 0.6, 0.8, 1]);
});
