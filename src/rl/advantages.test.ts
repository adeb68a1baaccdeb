import fc from 'fast-check';
import { expect, it } from 'vitest';
import { groupAdvantages, type Rewards, type RewardScaling } from './advantages.ts';

const advantagesOf = (rewards: Rewards, scaling: RewardScaling) =>
  groupAdvantages({ scores: rewards.map((group) => group.map((reward) => ({ reward }))) }, scaling);
const near = (groups: number[][]) => groups.map((group) => group.map((value) => expect.closeTo(value, 9)));
const rewards = [
  [1, 2, 3],
  [0, 0, 6],
];

it('subtracts the group mean, and divides by the sample deviation plus 1e-4', () => {
  const centred = [
    [-1, 0, 1],
    [-2, -2, 4],
  ];
  const scaled = (deviations: number[]) =>
    centred.map((group, i) => group.map((value) => value / (deviations[i] + 1e-4)));
  expect(advantagesOf(rewards, 'none')).toEqual(centred);
  expect(advantagesOf(rewards, 'group')).toEqual(near(scaled([1, Math.sqrt(12)])));
  expect(advantagesOf(rewards, 'batch')).toEqual(near(scaled([Math.sqrt(5.2), Math.sqrt(5.2)])));
});

it('leaves a rollout with no reward out of its group', () => {
  expect(
    advantagesOf(
      [
        [1, NaN, 3],
        [NaN, NaN],
        [NaN, 5],
      ],
      'none',
    ),
  ).toEqual([
    [-1, 0, 1],
    [0, 0],
    [0, 0],
  ]);
});

it('gives a flat group exactly no advantage', () => {
  const cases = [
    fc.double({ min: 0, max: 9, noNaN: true }),
    fc.integer({ min: 2, max: 32 }),
    fc.constantFrom('none', 'group', 'batch'),
  ] as const;
  fc.assert(
    fc.property(...cases, (reward, size, scaling) => {
      expect(advantagesOf([Array(size).fill(reward)], scaling)).toEqual([Array(size).fill(0)]);
    }),
    { seed: 1 },
  );
});
