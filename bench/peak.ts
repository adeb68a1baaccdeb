/** The adapter's own peak: a shader that does nothing but f32 multiply-adds on its registers. */
import { defineKernel, lines } from '../src/gpu/kernel.ts';
import { stopwatchOf } from '../src/gpu/stopwatch.ts';
import type { WebGpu } from '../src/gpu/webgpu.ts';

const THREADS = 64;
/** Of quads that do not wait for each other. */
const CHAINS = 6;
const UNROLLED = 8;
const STEPS = 128;
const ROUNDS = 5;
/** Long enough for a card's clock to rise. */
const LEAST_SAMPLE_MILLISECONDS = 50;
const MOST_REPEATS = 2 ** 12;

// The factors are parameters, and every chain starts from another value, so that a compiler can leave nothing out.
const kernel = defineKernel('peak', () => ({
  threads: THREADS,
  reads: {},
  writes: { sums: 'f32' },
  integers: ['steps'],
  floats: ['factor', 'term'],
  body: `${lines(CHAINS, (i) => `var x${i} = vec4f(0, 1, 2, 3) + f32(thread + ${4 * i}u);`)}
    for (var step = 0u; step < p.steps; step++) {
      ${lines(CHAINS * UNROLLED, (i) => `x${i % CHAINS} = fma(x${i % CHAINS}, vec4f(p.factor), vec4f(p.term));`)}
    }
    sums[group * ${THREADS}u + thread] = dot(vec4f(1), vec4f() ${lines(CHAINS, (i) => `+ x${i}`)});`,
}));

/** In GFLOP/s: the best of a few samples. */
export async function peakOf(gpu: WebGpu): Promise<number> {
  const groups = gpu.adapter.software ? 64 : 8192;
  const values = 4 * CHAINS;
  const flops = 2 * groups * THREADS * values * UNROLLED * STEPS;
  const sums = gpu.buffer('peak', 4 * groups * THREADS);
  const job = { buffers: { sums }, parameters: { steps: STEPS, factor: 1, term: 1 }, groups, work: flops };
  let repeats = 1;
  const sample = (): void => {
    for (let i = 0; i < repeats; i++) gpu.dispatch(kernel(), job);
  };
  try {
    sample();
    const first = values * (UNROLLED * STEPS + (values - 1) / 2);
    const found = new Float32Array(await gpu.read(sums));
    if (found.some((sum, i) => sum !== first + values * (i % THREADS))) throw new Error('its sums are wrong');

    const watch = await stopwatchOf(gpu);
    const leastMs = Math.max(LEAST_SAMPLE_MILLISECONDS, watch.leastMs);
    while (!((await watch.time([sample]))[0] >= leastMs)) {
      if ((repeats *= 2) > MOST_REPEATS) throw new Error("the adapter's clock stands still");
    }
    const times = await watch.time(new Array<() => void>(ROUNDS).fill(sample));
    return (repeats * flops) / Math.min(...times.filter((ms) => ms > 0)) / 1e6;
  } finally {
    gpu.free(sums);
  }
}
