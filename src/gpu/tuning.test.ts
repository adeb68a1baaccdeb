import { afterEach, expect, it, vi } from 'vitest';
import { KINDS, softwareChoices } from './kernels/matmul/choices.ts';
import * as kernels from './kernels/matmul.ts';
import { testWebGpu } from './testing.ts';
import { parseVariants, timeVariants, tune, variantsText } from './tuning.ts';

afterEach(() => vi.restoreAllMocks());

/** Products are not run: each moves a clock on by its variant's cost, or by 1 ms. */
function pretendCosts(costs: Record<string, number>): () => number {
  let clock = 0;
  vi.spyOn(kernels, 'matmul').mockImplementation((_gpu, _job, variant) => void (clock += costs[variant!] ?? 1));
  return () => clock;
}

it('takes the fastest variant of each kind, but not over a default that is nearly as fast', async () => {
  const gpu = await testWebGpu('card');
  const choices = await timeVariants(gpu, pretendCosts({ tile128x64: 0.5, wideSplit1x4: 0.98, tile32x32: 2 }));
  expect(choices).toMatchObject({ one: 'split1x4', many: 'tile128x64', backward: 'tile128x64', deep: 'staged16x64' });
  expect(gpu.allocatedBytes).toBe(0);
});

it('leaves the remaining kinds to their defaults on an adapter that is slow', async () => {
  const choices = await timeVariants(await testWebGpu('card'), pretendCosts({ split1x4: 2000, wideSplit1x4: 500 }));
  expect(choices).toEqual({ one: 'wideSplit1x4' });
});

it('times an adapter once, and goes on if the cache fails', async () => {
  const gpu = await testWebGpu('card');
  const now = pretendCosts({ tile128x64: 0.5 });
  vi.spyOn(performance, 'now').mockImplementation(now);
  const stored = new Map<string, string>();
  const cache = {
    get: async (key: string) => stored.get(key),
    set: async (key: string, to: string) => stored.set(key, to),
  };
  await tune(gpu, cache);
  const timed = now();
  gpu.matmulChoices = {};
  await tune(gpu, cache);
  expect([now(), gpu.matmulChoices.many]).toEqual([timed, 'tile128x64']);

  gpu.matmulChoices = {};
  await tune(gpu, { get: () => Promise.reject(new Error('full')), set: () => Promise.reject(new Error('full')) });
  expect(gpu.matmulChoices.many).toBe('tile128x64');
});

it('keeps the defaults, and caches nothing, if timing fails', async () => {
  const gpu = await testWebGpu('card');
  vi.spyOn(kernels, 'matmul').mockImplementation(() => {
    throw new Error('rejected');
  });
  const set = vi.fn(async () => undefined);
  await tune(gpu, { get: async () => undefined, set });
  expect([gpu.matmulChoices, set.mock.calls]).toEqual([{}, []]);
});

it.each(['google swiftshader', 'mesa software llvmpipe'])('can pin, and so checks, what it picks for %s', (adapter) => {
  const matmulChoices = softwareChoices(adapter);
  expect(Object.keys(matmulChoices).length).toBeGreaterThan(0);
  const { choices, unknown } = parseVariants(variantsText({ tuning: 'software', matmulChoices }));
  expect(choices).toMatchObject(matmulChoices);
  expect(unknown).toEqual([]);
});

it('reads back the choices that it writes, and lists what it does not know', () => {
  const { choices, unknown } = parseVariants(variantsText({ tuning: 'card', matmulChoices: { few: 'split4x4' } }));
  expect([Object.keys(choices), choices.few, unknown]).toEqual([Object.keys(KINDS), 'split4x4', []]);
  expect(parseVariants('many=tile64x64, many=split1x4 fast').unknown).toEqual(['many=split1x4', 'fast']);
});
