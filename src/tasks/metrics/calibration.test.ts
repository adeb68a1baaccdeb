import fc from 'fast-check';
import { expect, it } from 'vitest';
import { mean } from '../../base/statistics.ts';
import * as calibration from './calibration.ts';
import { binOf, brierScore, constantBrier, setConfidence, type Forecast } from './calibration.ts';
import { once } from './statistic.ts';

const [areaUnderRoc, brierSkill, expectedCalibrationError] = [
  calibration.areaUnderRoc,
  calibration.brierSkill,
  calibration.expectedCalibrationError,
].map((measure) => (forecasts: readonly Forecast[]) => measure([forecasts])(once(1)));

const right = (confidence: number): Forecast => ({ confidence, correct: true });
const wrong = (confidence: number): Forecast => ({ confidence, correct: false });

const level = fc.integer({ min: 0, max: 20 }).map((step) => step / 20);
const mixed = fc
  .tuple(fc.array(level, { minLength: 1 }), fc.array(level, { minLength: 1 }))
  .map(([hits, misses]) => ({ hits, misses, forecasts: [...hits.map(right), ...misses.map(wrong)] }));

it('bins as numpy does, with 0.3, 0.6 and 0.7 one bin down', () => {
  expect([0, 0.1, 0.29, 0.3, 0.31, 0.6, 0.7, 0.8, 1].map(binOf)).toEqual([0, 1, 2, 2, 3, 5, 6, 8, 9]);
});

it('scores a small example as worked by hand', () => {
  const forecasts = [right(0.9), wrong(1), wrong(0.2), right(0.5)];
  expect(expectedCalibrationError(forecasts)).toBeCloseTo((2 * 0.45 + 0.2 + 0.5) / 4, 12);
  expect(brierScore(forecasts)).toBeCloseTo(0.325, 12);
  expect(brierSkill(forecasts)).toBeCloseTo(1 - 0.325 / 0.25, 12);
  const inStrata = [right(0), right(0), right(1), wrong(1)];
  expect(constantBrier([inStrata], 3, ({ confidence }) => 2 * confidence)(once(1))).toBe(0.125);
});

it('has no value where there is nothing to measure', () => {
  for (const measure of [expectedCalibrationError, brierScore, brierSkill, areaUnderRoc]) expect(measure([])).toBeNaN();
  for (const measure of [brierSkill, areaUnderRoc]) {
    expect(measure([right(0.2), right(0.7)])).toBeNaN();
    expect(measure([wrong(0.2)])).toBeNaN();
  }
});

it('gives the base rate a perfect ECE and no skill, and no other constant more', () => {
  fc.assert(
    fc.property(mixed, level, ({ hits, forecasts }, other) => {
      const always = (confidence: number): Forecast[] => forecasts.map((each) => ({ ...each, confidence }));
      expect(expectedCalibrationError(always(hits.length / forecasts.length))).toBeCloseTo(0, 12);
      expect(brierSkill(always(hits.length / forecasts.length))).toBeCloseTo(0, 12);
      expect(brierSkill(always(other))).toBeLessThan(1e-12);
    }),
    { seed: 1 },
  );
});

it('finds the AUROC that comparing every pair gives', () => {
  fc.assert(
    fc.property(mixed, ({ hits, misses, forecasts }) => {
      const wins = hits.flatMap((hit) => misses.map((miss) => (Math.sign(hit - miss) + 1) / 2));
      expect(areaUnderRoc(forecasts)).toBeCloseTo(mean(wins), 12);
    }),
    { seed: 2 },
  );
});

it('adds confidences for one reference answer, and treats them as independent for several', () => {
  expect([setConfidence([0.5, 0.25], 1), setConfidence([0.9, 0.9], 1), setConfidence([0.5, 0.25], 2)]).toEqual([
    0.75, 1, 0.625,
  ]);
});

it('counts a row of weight w as w copies of it', () => {
  const row = fc.tuple(fc.array(fc.record({ confidence: level, correct: fc.boolean() })), fc.nat(3));
  fc.assert(
    fc.property(fc.array(row), (weighted) => {
      const rows = weighted.map(([forecasts]) => forecasts);
      const weights = Float64Array.from(weighted, ([, weight]) => weight);
      const copies = weighted.flatMap(([forecasts, weight]) => Array.from({ length: weight }, () => forecasts).flat());
      for (const name of ['areaUnderRoc', 'brierSkill', 'expectedCalibrationError', 'pooledBrier'] as const) {
        const [actual, expected] = [calibration[name](rows)(weights), calibration[name]([copies])(once(1))];
        if (Number.isNaN(expected)) expect(actual, name).toBeNaN();
        else expect(actual, name).toBeCloseTo(expected, 9);
      }
    }),
    { seed: 3 },
  );
});
