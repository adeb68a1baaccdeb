import { describe, expect, it } from 'vitest';
import { DEVICES, testGpu } from '../testing.ts';
import { attentionCheck, BRANCHING, WIDE_HEAD_CHECKS } from './attention.ts';

const asInGemma = attentionCheck({ heads: 4, kvHeads: 1, headWidth: 256, window: 7 }, BRANCHING);

describe.each(DEVICES)('wide heads with the kernels for %s', (device) => {
  it.for([...WIDE_HEAD_CHECKS, asInGemma])('$name', { timeout: 900_000 }, async ({ run }) => {
    await expect(run(await testGpu(device))).resolves.toBeUndefined();
  });
});
