/** Where a device's time goes: on WebGPU, by timestamp queries around every dispatch. */
import type { Gpu } from '../src/gpu/device.ts';
import type { Kernel } from '../src/gpu/kernel.ts';
import { WebGpu } from '../src/gpu/webgpu.ts';
import type { KernelTime } from './report.ts';

/** WebGPU's most for one query set. */
const QUERIES = 4096;

interface Stamped {
  readonly querySet: GPUQuerySet;
  readonly kernels: Kernel[];
}

export function canProfile(gpu: Gpu): boolean {
  return !(gpu instanceof WebGpu) || gpu.device.features.has('timestamp-query');
}

/** Slowest first. Chrome rounds each timestamp to 0.1 ms, which evens out over many dispatches. */
export async function profiled(gpu: Gpu, work: () => Promise<unknown>): Promise<KernelTime[]> {
  const totals = new Map<string, { dispatches: number; ms: number; flops: number }>();
  const totalOf = ({ operation }: Kernel): NonNullable<ReturnType<typeof totals.get>> =>
    totals.get(operation) ?? totals.set(operation, { dispatches: 0, ms: 0, flops: 0 }).get(operation)!;
  const sets: Stamped[] = [];
  gpu.watch({
    dispatched(kernel, { cost, parameters }) {
      totalOf(kernel).dispatches++;
      totalOf(kernel).flops += cost?.(parameters).flops ?? 0;
    },
    took: (kernel, ms) => (totalOf(kernel).ms += ms),
    timestamps(kernel) {
      if ((sets.at(-1)?.kernels.length ?? Infinity) >= QUERIES / 2) {
        sets.push({
          querySet: (gpu as WebGpu).device.createQuerySet({ type: 'timestamp', count: QUERIES }),
          kernels: [],
        });
      }
      const { querySet, kernels } = sets[sets.length - 1];
      const end = 2 * kernels.push(kernel) - 1;
      return { querySet, beginningOfPassWriteIndex: end - 1, endOfPassWriteIndex: end };
    },
  });
  await work().finally(() => gpu.watch(undefined));

  if (gpu instanceof WebGpu) await readStamps(gpu, sets, (kernel, ms) => (totalOf(kernel).ms += ms));
  return Array.from(totals, ([kernel, total]) => ({ kernel, ...total })).sort((a, b) => b.ms - a.ms);
}

async function readStamps(
  gpu: WebGpu,
  sets: readonly Stamped[],
  took: (kernel: Kernel, ms: number) => void,
): Promise<void> {
  const stamps = gpu.device.createBuffer({
    size: 8 * QUERIES,
    usage: GPUBufferUsage.QUERY_RESOLVE | GPUBufferUsage.COPY_SRC,
  });
  for (const { querySet, kernels } of sets) {
    gpu.encode((encoder) => encoder.resolveQuerySet(querySet, 0, 2 * kernels.length, stamps, 0));
    const nanoseconds = new BigInt64Array(await gpu.read(stamps));
    kernels.forEach((kernel, i) => {
      // A GPU's clock may be reset between two stamps.
      took(kernel, Math.max(0, Number(nanoseconds[2 * i + 1] - nanoseconds[2 * i])) / 1e6);
    });
    querySet.destroy();
  }
  stamps.destroy();
}
