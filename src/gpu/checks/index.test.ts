import { describe, expect, it } from 'vitest';
import { DEVICES, testGpu } from '../testing.ts';
import { KERNEL_CHECKS } from './index.ts';

describe.each(DEVICES)('the kernels for %s match their references', (device) => {
  for (const { name, run } of KERNEL_CHECKS) {
    it(name, async () => {
      await expect(run(await testGpu(device))).resolves.toBeUndefined();
    });
  }
});
