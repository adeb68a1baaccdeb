import { expect, it } from 'vitest';
import { testWebGpu } from '../src/gpu/testing.ts';
import { COUNTED_STEPS, countStep } from './counts.ts';

it('the reference step wastes no arithmetic, dispatch, read-back or allocation', async () => {
  const counts = await countStep(await testWebGpu(), COUNTED_STEPS[0], 'card');
  expect(counts.flopRatio).toBeGreaterThan(1);
  expect(counts.flopRatio).toBeLessThanOrEqual(1.15);
  expect(counts.dispatchesPerLayer).toBeLessThanOrEqual(12);
  expect(counts).toMatchObject({ tokensPerReadBack: 8, newBuffers: 0, newPipelines: 0, newBindGroups: 0 });
});
