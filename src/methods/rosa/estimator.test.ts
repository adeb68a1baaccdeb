import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Random } from '../../base/random.ts';
import { mean, normalised, sum } from '../../base/statistics.ts';
import { SET_FUNCTIONS } from './config.ts';
import { advantagesOf, leaveOneOut, objectiveValue } from './estimator.ts';
import { sampled } from './hooks.ts';

const TABLE = {
  values: [
    [1, 0, 0, 0],
    [0, 1, 1, 0],
    [0.2, 0.9, 0.5, 0.1],
  ],
  weights: [0.5, 0.3, 0.2],
};
const near = (values, digits = 4) => values.map((value) => expect.closeTo(value, digits));

it.each([
  ['max', [0.5, 0.08, 0, 0]],
  ['softmax', [0.1883, 0.0422, -0.0058, -0.1022]],
  ['mean', [0.06, 0.04, 0.0133, -0.1133]],
])('gives each rollout what it adds to the set, under %s', (name, expected) => {
  expect(leaveOneOut(name, TABLE)).toEqual(near(expected));
});

/** Every way in which `size` draws from `actions` can fall. */
function groupsOf(actions, size) {
  if (size === 0) return [[]];
  return groupsOf(actions, size - 1).flatMap((group) => Array.from({ length: actions }, (_, a) => [...group, a]));
}

it.each(SET_FUNCTIONS)('is, in expectation, the exact gradient of the objective under %s', (name) => {
  const real = fc.integer({ min: -100, max: 100 }).map((value) => value / 50);
  const three = fc.array(real, { minLength: 3, maxLength: 3 });
  const rewardsOfActions = fc.array(three, { minLength: 1, maxLength: 3 });
  const property = fc.property(three, rewardsOfActions, fc.integer({ min: 2, max: 4 }), (logits, rewards, size) => {
    const weights = normalised(rewards.map((_, k) => k + 1));
    const tableOf = (group) => ({ weights, values: rewards.map((row) => group.map((action) => row[action])) });
    const expectation = (at, valueOf) => {
      const policy = normalised(at.map(Math.exp));
      const chanceOf = (group) => group.reduce((chance, action) => chance * policy[action], 1);
      return sum(groupsOf(3, size).map((group) => chanceOf(group) * valueOf(group, policy)));
    };
    logits.forEach((_, j) => {
      const objectiveAt = (shift) =>
        expectation(logits.with(j, logits[j] + shift), (group) => objectiveValue(name, tableOf(group), 1.5));
      const estimate = expectation(logits, (group, policy) =>
        sum(leaveOneOut(name, tableOf(group), 1.5).map((each, i) => each * (Number(group[i] === j) - policy[j]))),
      );
      expect(estimate).toBeCloseTo((objectiveAt(1e-5) - objectiveAt(-1e-5)) / 2e-5, 8);
    });
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

it.each(SET_FUNCTIONS)('gives a flat group exactly nothing under %s', (name) => {
  expect(leaveOneOut(name, { values: [[0.1, 0.1, 0.1]], weights: [1] })).toEqual([0, 0, 0]);
});

it('draws rewards by their weights, so that sampling is unbiased', () => {
  const random = new Random(1);
  const draws = Array.from({ length: 4000 }, () => leaveOneOut('max', sampled(TABLE, 2, random)));
  const means = TABLE.values[0].map((_, i) => mean(draws.map((draw) => draw[i])));
  means.forEach((value, i) => expect(Math.abs(value - [0.5, 0.08, 0, 0][i])).toBeLessThan(0.02));
});

describe('a baseline', () => {
  const table = {
    values: [
      [1, 1, 0],
      [1, 0, 0],
    ],
    weights: [0.5, 0.5],
  };

  it.each([
    ['multiplicative_diversity', [0.5, 0.25, 0]],
    ['additive_diversity', [2, 1.5, 2]],
    ['ensemble_min', [1, 0, 0]],
    ['mean_minus_std', [1, 0, 0]],
  ])('%s is plain policy gradient on its reshaped reward', (name, reshaped) => {
    const objective = { rosa_objective: name, rosa_inverse_temperature: 1, rosa_diversity_weight: 2 };
    const rloo = reshaped.map((reward) => (reward - (sum(reshaped) - reward) / 2) / 3);
    expect(advantagesOf(objective, table, ['a', 'a', 'b'])).toEqual(near(rloo, 10));
  });
});
