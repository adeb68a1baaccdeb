/** Chooses each kind of matmul's variant by timing a model's own products on the user's adapter. */
import { GpuError, OutOfMemoryError, UNNAMED_ADAPTER, type Gpu, type TuningCache } from './device.ts';
import { kindOf, KINDS, softwareChoices } from './kernels/matmul/choices.ts';
import type { MatmulKind, MatmulVariant, Rehearsed } from './kernels/matmul/choices.ts';
import { stopwatchOf, type Stopwatch } from './stopwatch.ts';
import { canRun } from './variants.ts';
import { WebGpu } from './webgpu.ts';

/** Apart from compiling. Kinds that have not been reached by then keep their defaults, until the next start. */
const MOST_MILLISECONDS = 6000;
const MOST_PRODUCTS = 2 ** 18;
/** A sample that was too short is made at most so many times as long, since a clock can round it down to nothing. */
const MOST_GROWTH = 16;
const ROUNDS = 2;
/** A variant must beat the default by this much, so that noise decides nothing. */
const MARGIN = 0.95;
const MARGIN_TICKS = 1.5;

/** A card is timed when an engine starts on it. A software adapter would be slow to time, and what suits it is known. */
export function enableTuning(gpu: Gpu, cache: TuningCache): void {
  if (gpu.tuning === 'software') gpu.matmulChoices = softwareChoices(gpu.adapter.name);
  else gpu.tuningCache = cache;
}

/** The products that `work` asks for, by kind. None of its dispatches runs. */
function rehearse(gpu: Gpu, work: () => void): Map<MatmulKind, Rehearsed[]> {
  const products: Rehearsed[] = (gpu.rehearsed = []);
  try {
    work();
  } finally {
    gpu.rehearsed = undefined;
  }
  const kinds = new Set(products.map(kindOf));
  return new Map([...kinds].map((kind) => [kind, products.filter((product) => kindOf(product) === kind)]));
}

/** Rows are rounded, so that a small change of config is not timed anew. */
function nameOf({ layout, rows, depth, columns, traits }: Rehearsed): string {
  const rounded = (count: number): number => 2 ** Math.round(Math.log2(count));
  const sizes = layout === 'tn' ? [rows, rounded(depth), columns] : [rounded(rows), depth, columns];
  return `${layout} ${sizes.join('x')} ${traits}`;
}

/**
 * `runs` has each variant's products. A sample takes them in the engine's order, from the first layer on, so its weights come
 * from memory as they will in a run. Undefined if the stopwatch cannot tell.
 */
async function fastest(
  watch: Stopwatch,
  runs: readonly (() => void)[][],
  perLayer: number,
): Promise<number | undefined> {
  let count = perLayer;
  const samples = runs.map((products) => (): void => {
    for (let i = 0; i < count; i++) products[i % products.length]();
  });
  for (;;) {
    const [ms] = await watch.time(samples.slice(0, 1));
    if (!(ms < watch.leastMs)) break;
    count = perLayer * Math.ceil((count / perLayer) * Math.min(MOST_GROWTH, (1.25 * watch.leastMs) / ms));
    if (count > MOST_PRODUCTS) return undefined;
  }
  const times = await watch.time(Array.from({ length: ROUNDS }, () => samples).flat());
  // The best of a few samples, since other programs can only add time.
  const best = runs.map((_, i) => Math.min(...times.filter((ms, at) => ms > 0 && at % runs.length === i)));
  best[0] = Math.min(MARGIN * best[0], best[0] - MARGIN_TICKS * watch.tickMs);
  return best.every(Number.isFinite) ? best.indexOf(Math.min(...best)) : undefined;
}

/**
 * `work` makes an engine's dispatches, the most important first, and their products run many times on its buffers.
 * A cache that fails only costs the time again.
 */
export async function tune(gpu: Gpu, work: () => void, gate?: () => void | Promise<void>): Promise<void> {
  const { tuningCache, adapter } = gpu;
  if (!tuningCache || !(gpu instanceof WebGpu)) return;
  // Firefox names no adapter, so what it kept could not be told from another card's.
  const cache = adapter.name === UNNAMED_ADAPTER ? undefined : tuningCache;
  let watch: Stopwatch | undefined;
  let spent = 0;

  const timed = async (
    products: Rehearsed[],
    variants: MatmulVariant[],
    distinct: Rehearsed[],
  ): Promise<MatmulVariant | undefined> => {
    await gate?.();
    for (const variant of variants) for (const product of distinct) product.run(variant);
    await gpu.finish();
    const begun = performance.now();
    const replay = (product: Rehearsed, variant: MatmulVariant): (() => void) =>
      gpu.repeatable(() => product.run(variant)).bind(undefined, 0);
    const runs = variants.map((variant) => products.map((product) => replay(product, variant)));
    const index = await fastest((watch ??= await stopwatchOf(gpu)), runs, distinct.length);
    spent += performance.now() - begun;
    return index === undefined ? undefined : variants[index];
  };

  for (const [kind, products] of rehearse(gpu, work)) {
    const variants = [...KINDS[kind].card].filter((variant) => canRun(gpu, variant));
    const distinct = new Map(products.map((product) => [nameOf(product), product]));
    const key = JSON.stringify([adapter.name, variants, [...distinct.keys()]]);
    const cached = await cache?.get(key).catch(() => undefined);
    let choice: MatmulVariant | undefined = variants.find((variant) => variant === cached);
    if (!choice && spent < MOST_MILLISECONDS) {
      choice = await timed(products, variants, [...distinct.values()]).catch((error: unknown) => {
        // A driver that rejects one variant may still run the default.
        if (error instanceof GpuError && !(error instanceof OutOfMemoryError)) return undefined;
        throw error;
      });
      if (choice) await cache?.set(key, choice).catch(() => undefined);
    }
    gpu.matmulChoices = { ...gpu.matmulChoices, [kind]: choice };
  }
}
