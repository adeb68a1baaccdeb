import { beforeAll, expect, it } from 'vitest';
import { openDawn } from '../src/cli/dawn.ts';
import { COUNTED_STEPS, countStep } from './counts.ts';
import type { Counts } from './report.ts';

const counts: Counts[] = [];
beforeAll(async () => {
  await openDawn();
  const steps = COUNTED_STEPS.filter(({ size }, index) => index === 0 || size.completionTokens === 512);
  for (const step of steps) counts.push(await countStep(step));
});

function longStepIn(gibibytes: number): Counts {
  return counts.find(({ shape, budgetBytes }) => shape.includes('256+512') && budgetBytes === gibibytes * 2 ** 30)!;
}

it('the reference step wastes no arithmetic, load, dispatch, read-back or allocation', () => {
  const [reference] = counts;
  expect(reference.flopRatio).toBeGreaterThan(1);
  expect(reference.flopRatio).toBeLessThanOrEqual(1.2);
  expect(reference.dispatchesPerLayer).toBeLessThanOrEqual(7.5);
  expect(reference.dispatchesBeforeWork).toBeLessThanOrEqual(64);
  expect(reference.attentionLoadedBytes).toBeLessThanOrEqual(200e9);
  expect(reference.decodeMatmulLoadedBytes).toBeLessThanOrEqual(250e9);
  expect(reference).toMatchObject({ decodePasses: 96, prefilledTokens: 8 * 255, tokensPerReadBack: 8 });
  expect(reference).toMatchObject({ newBuffers: 0, newPipelines: 0, newBindGroups: 0 });
});

it.each([
  [2, 6000, 20_688],
  [6, 800, 15_151],
])('long completions in %d GiB take at most %d passes, and prefill at most %d tokens', (gibibytes, passes, tokens) => {
  const { decodePasses, prefilledTokens, attentionBackwardFlops } = longStepIn(gibibytes);
  expect(decodePasses).toBeLessThanOrEqual(passes);
  expect(prefilledTokens).toBeLessThanOrEqual(tokens);
  expect(attentionBackwardFlops).toBeLessThanOrEqual(15e12);
});
