/** Where a device's time goes: on WebGPU, by timestamp queries around every dispatch. */
import type { Gpu } from '../src/gpu/device.ts';
import { Timestamps } from '../src/gpu/timestamps.ts';
import { WebGpu } from '../src/gpu/webgpu.ts';
import type { KernelTime } from './report.ts';

export function canProfile(gpu: Gpu): boolean {
  return gpu.kind === 'cpu' || gpu.features.has('timestamp-query');
}

/** Slowest first. */
export async function profiled(gpu: Gpu, work: () => Promise<unknown>): Promise<KernelTime[]> {
  const totals = new Map<string, { dispatches: number; ms: number; flops: number }>();
  const totalOf = (operation: string): NonNullable<ReturnType<typeof totals.get>> =>
    totals.get(operation) ?? totals.set(operation, { dispatches: 0, ms: 0, flops: 0 }).get(operation)!;
  const stamps = gpu instanceof WebGpu ? new Timestamps<string>(gpu) : undefined;
  gpu.watch({
    dispatched({ operation }, { cost, parameters }) {
      totalOf(operation).dispatches++;
      totalOf(operation).flops += cost?.(parameters).flops ?? 0;
    },
    took: ({ operation }, ms) => (totalOf(operation).ms += ms),
    timestamps: ({ operation }) => stamps?.next(operation),
  });
  await work().finally(() => gpu.watch(undefined));

  for (const [operation, ms] of (await stamps?.totals()) ?? []) totalOf(operation).ms += ms;
  return Array.from(totals, ([kernel, total]) => ({ kernel, ...total })).sort((a, b) => b.ms - a.ms);
}
