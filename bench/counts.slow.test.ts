import { expect, it } from 'vitest';
import { openDawn } from '../src/cli/dawn.ts';
import { COUNTED_STEPS, countStep } from './counts.ts';

it.each(COUNTED_STEPS)('a step of $size.model fits $gibibytes GiB, as planned', async (step) => {
  await openDawn();
  const { budgetBytes, plannedBytes, allocatedBytes } = await countStep(step);
  expect(allocatedBytes).toBeLessThanOrEqual(budgetBytes);
  expect(plannedBytes / allocatedBytes).toBeCloseTo(1, 1);
});
