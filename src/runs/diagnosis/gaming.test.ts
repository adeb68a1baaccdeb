import { expect, test } from 'vitest';
import { indices } from '../../base/lists.ts';
import { EMPTY_LOG, withSteps } from '../../base/metric-log.ts';
import { Random } from '../../base/random.ts';
import type { Metrics } from '../../tasks/task.ts';
import { gamedReward } from './gaming.ts';
import { starterRun } from './testing.ts';

const [FALLS, LENGTH] = ['The reward climbs while held-out accuracy falls', 'Length alone explains the reward'];

/** `ramp` is 0 until step 20, and 1 at step 60. Held-out scores are kept at every tenth step. */
function found(at: (ramp: number, noise: () => number) => Metrics, seed = 0): [string, number | undefined][] {
  const random = new Random(seed);
  const steps = indices(61).map((step) => {
    const all = Object.entries(at(Math.max(0, step - 20) / 40, () => random.normal()));
    return {
      step,
      metrics: Object.fromEntries(all.filter(([name]) => (name.startsWith('eval_') ? step % 10 === 0 : step > 0))),
    };
  });
  const run = { ...starterRun({}, 'starter-grpo'), metrics: withSteps(EMPTY_LOG, steps) };
  return gamedReward(run).map(({ title, soundUntil }) => [title, soundUntil]);
}

test('accuracy that falls under a rising reward is found, with its peak', () => {
  expect(found((ramp, noise) => ({ reward: ramp + noise() / 10, eval_accuracy: 0.6 - ramp / 2 }))).toEqual([
    [FALLS, 20],
  ]);
  expect(found((ramp, noise) => ({ reward: noise() / 10 - ramp, eval_accuracy: 0.6 - ramp / 2 }))).toEqual([]);
});

test("an environment's success counts as accuracy", () => {
  const playing = (ramp: number, noise: () => number): Metrics => ({
    reward: ramp + noise() / 10,
    success: 0.5,
    eval_success: 0.6 - ramp / 2,
  });
  expect(found(playing)).toEqual([[FALLS, 20]]);
});

test('held-out noise is not taken for a fall', () => {
  // The standard error of 400 rows.
  const noisy = (ramp: number, noise: () => number): Metrics => ({
    reward: ramp + noise() / 10,
    eval_accuracy: 0.5 + 0.025 * noise(),
  });
  expect(indices(200).filter((seed) => found(noisy, seed).length > 0).length).toBeLessThan(5);
});

test.each([40, -40])('a reward that follows a change of %d tokens is found, unless accuracy rises too', (change) => {
  const paid =
    (accuracy?: (ramp: number) => number) =>
    (ramp: number, noise: () => number): Metrics => {
      const length = 60 + change * ramp + noise();
      return {
        reward: length / change,
        'completions/mean_length': length,
        ...(accuracy && { accuracy: accuracy(ramp) }),
      };
    };
  const nearOnset: unknown = expect.toSatisfy((step: number) => step >= 19 && step <= 25);
  for (const accuracy of [undefined, () => 0.3]) expect(found(paid(accuracy))).toEqual([[LENGTH, nearOnset]]);
  expect(found(paid((ramp) => 0.3 + ramp / 2))).toEqual([]);
});

test('a length that only drifts beside the reward is not blamed', () => {
  expect(
    found((ramp, noise) => ({ reward: ramp + noise() / 20, 'completions/mean_length': 60 + 40 * ramp + 2 * noise() })),
  ).toEqual([]);
});
