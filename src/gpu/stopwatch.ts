/**
 * Times work on a card. A wait for the GPU ends only on a tick, every 100 ms in Firefox and about 16 ms on Node for Windows,
 * and a small product takes a fast card less time than the CPU takes to record it. The GPU's own clock knows of neither.
 */
import type { Gpu } from './device.ts';
import { Timestamps } from './timestamps.ts';
import type { WebGpu } from './webgpu.ts';

export interface Stopwatch {
  /** A shorter sample cannot show a difference of a fifth. */
  readonly leastMs: number;
  /** Two equal samples can differ by this much. */
  readonly tickMs: number;
  /** The milliseconds of each sample, or NaN where something other than the GPU was timed. Their kernels must have compiled. */
  time(samples: readonly (() => void)[]): Promise<number[]>;
}

const LEAST_MILLISECONDS = 8;
const LEAST_TICKS = 10;
/** If recording takes more of a sample than this, the GPU may have waited for it. */
const MOST_RECORDING = 0.5;
/** Chrome rounds timestamps to this. */
const STAMP_MILLISECONDS = 0.1;

function onGpuClock(gpu: WebGpu): Stopwatch {
  return {
    leastMs: LEAST_MILLISECONDS,
    tickMs: STAMP_MILLISECONDS,
    async time(samples) {
      const stamps = new Timestamps<number>(gpu);
      try {
        for (const [index, sample] of samples.entries()) {
          gpu.watch({ timestamps: (_, isInPass) => (isInPass ? undefined : stamps.next(index)) });
          // Ends the last sample's pass.
          gpu.encode(() => undefined);
          sample();
        }
      } finally {
        gpu.watch(undefined);
      }
      const totals = await stamps.totals();
      return samples.map((_, index) => totals.get(index) ?? NaN);
    },
  };
}

async function elapsed(gpu: Gpu, sample: () => void): Promise<{ recording: number; whole: number }> {
  const start = performance.now();
  sample();
  const recording = performance.now() - start;
  await gpu.finish();
  return { recording, whole: performance.now() - start };
}

/** How long a wait for next to no work takes. */
export async function waitMilliseconds(gpu: Gpu): Promise<number> {
  const spare = gpu.buffer('stopwatch', 4);
  const wait = async (): Promise<number> => (await elapsed(gpu, () => gpu.clear(spare))).whole;
  try {
    // The first wait ends on a tick, so the others take a whole one.
    await wait();
    return Math.min(await wait(), await wait());
  } finally {
    gpu.free(spare);
  }
}

function onWallClock(gpu: Gpu, tickMs: number): Stopwatch {
  const leastMs = Math.max(LEAST_MILLISECONDS, LEAST_TICKS * tickMs);
  return {
    leastMs,
    tickMs,
    async time(samples) {
      const times: number[] = [];
      for (const sample of samples) {
        const { recording, whole } = await elapsed(gpu, sample);
        times.push(recording > MOST_RECORDING * Math.max(whole, leastMs) ? NaN : whole);
      }
      return times;
    },
  };
}

export async function stopwatchOf(gpu: WebGpu): Promise<Stopwatch> {
  return gpu.features.has('timestamp-query') ? onGpuClock(gpu) : onWallClock(gpu, await waitMilliseconds(gpu));
}
