import { expect, it } from 'vitest';
import { firstStarterStep, valuesIn } from './testing.ts';

it.each(['rlcr_multi', 'rlvr_multi'])('%s, switched to the starter, has a first gradient', async (name) => {
  const metrics = await firstStarterStep(valuesIn(`../shared/configs/${name}.yaml`));
  // The entropy bonus gives a gradient even where no group's rewards differ.
  expect(metrics.frac_reward_zero_std).toBeLessThan(1);
  expect(metrics.grad_norm * metrics.learning_rate).toBeGreaterThan(0);
});
