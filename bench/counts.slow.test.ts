import { expect, it } from 'vitest';
import { testWebGpu } from '../src/gpu/testing.ts';
import { COUNTED_STEPS, countStep } from './counts.ts';

it.each(COUNTED_STEPS.slice(1))('a step of $size.model fits $gibibytes GiB, as planned', async (step) => {
  const { budgetBytes, plannedBytes, allocatedBytes } = await countStep(await testWebGpu(), step, 'card');
  expect(allocatedBytes).toBeLessThanOrEqual(budgetBytes);
  expect(plannedBytes / allocatedBytes).toBeCloseTo(1, 1);
});
