/** How fast an adapter runs our kernels, from a probe that takes a fraction of a second and needs no weights. */
import type { Gpu } from '../../gpu/device.ts';
import { matmul } from '../../gpu/kernels/matmul.ts';
import { view } from '../../gpu/view.ts';
import { budgetCeiling } from '../../model/engine/budget.ts';

export interface Speed {
  /** Of a matmul with many rows. */
  readonly secondsPerFlop: number;
  /** What a pass costs for each weight however few its rows, as when decoding. */
  readonly secondsPerWeight: number;
  readonly secondsPerDispatch: number;
  /** For one pipeline. */
  readonly compileSeconds: number;
  /** The most that an unset `gpu_memory_gib` can come to. */
  readonly budgetBytes?: number;
}

type Shape = readonly [rows: number, depth: number, columns: number];

/** A software adapter is busy at any size, and gets shapes that share one pipeline. A card needs large ones. */
const SHAPES: Readonly<Record<Gpu['tuning'], Record<'many' | 'few' | 'tiny', Shape>>> = {
  software: { many: [64, 576, 192], few: [32, 576, 192], tiny: [20, 4, 4] },
  card: { many: [1024, 576, 1536], few: [32, 576, 1536], tiny: [20, 4, 4] },
};

/** Waiting for the GPU costs a millisecond or two, and a browser's clock may be no finer. */
const LEAST_SAMPLE_SECONDS = 0.02;
const MOST_REPEATS = 1024;
const ROUNDS = 2;

export async function measureSpeed(gpu: Gpu, seconds = (): number => performance.now() / 1000): Promise<Speed> {
  const { many, few, tiny } = SHAPES[gpu.tuning];
  const [mostRows, mostDepth, mostColumns] = many;
  const x = gpu.buffer('probe input', 4 * mostRows * mostDepth);
  const w = gpu.buffer('probe weight', 4 * mostColumns * mostDepth);
  const y = gpu.buffer('probe output', 4 * mostRows * mostColumns);

  async function elapsed([rows, depth, columns]: Shape, repeats: number): Promise<number> {
    const operands = { a: view(x, depth), b: view(w, depth), c: view(y, columns) };
    const start = seconds();
    for (let i = 0; i < repeats; i++) matmul(gpu, { layout: 'nt', rows, depth, columns, ...operands });
    await gpu.finish();
    return seconds() - start;
  }

  /** The best of a few samples, since other programs can only add time. */
  async function timeOf(shape: Shape): Promise<number> {
    let repeats = 1;
    let best = await elapsed(shape, repeats);
    while (best < LEAST_SAMPLE_SECONDS && repeats < MOST_REPEATS) best = await elapsed(shape, (repeats *= 4));
    for (let round = 1; round < ROUNDS; round++) best = Math.min(best, await elapsed(shape, repeats));
    return best / repeats;
  }

  try {
    await gpu.finish();
    const compileSeconds = await elapsed(tiny, 1);
    // On a card the other shapes have a pipeline of their own.
    await elapsed(few, 1);
    const secondsPerDispatch = await timeOf(tiny);
    const weights = mostDepth * mostColumns;
    const secondsPerFlop = (await timeOf(many)) / (2 * mostRows * weights);
    const beyondFlops = (await timeOf(few)) - secondsPerDispatch - 2 * few[0] * weights * secondsPerFlop;
    const secondsPerWeight = Math.max(0, beyondFlops) / weights;
    return { secondsPerFlop, secondsPerWeight, secondsPerDispatch, compileSeconds, budgetBytes: budgetCeiling(gpu) };
  } finally {
    for (const buffer of [x, w, y]) gpu.free(buffer);
  }
}
