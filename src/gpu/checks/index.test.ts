import { describe, expect, it } from 'vitest';
import { DEVICES, testGpu } from '../testing.ts';
import { WIDE_HEAD_CHECKS } from './attention.ts';
import { KERNEL_CHECKS } from './index.ts';

describe.each(DEVICES)('the kernels for %s match their references', (device) => {
  for (const { name, run } of KERNEL_CHECKS.filter((check) => device === 'cpu' || !WIDE_HEAD_CHECKS.includes(check))) {
    it(name, async () => {
      await expect(run(await testGpu(device))).resolves.toBeUndefined();
    });
  }
});
