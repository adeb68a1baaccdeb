/** What `gpu_memory_gib` comes to. Left unset, it is 2 GiB, or more on a card that proves to have it. */
import type { Gpu } from '../../gpu/device.ts';
import { freeBytes } from '../../gpu/free-memory.ts';
import type { Architecture } from '../types.ts';

const GIB = 2 ** 30;
export const DEFAULT_BUDGET_BYTES = 2 * GIB;
/** The rest is for a local judge, the browser and the desktop. */
const SHARE = 0.6;
const MOST_PROBED_BYTES = 12 * GIB;
/** Layers times width, which a token's memory goes by. A smaller model has no use for more than the default. */
const LEAST_SIZE = 2 ** 11;

/** What can be counted on, on any device. */
export function sureBudget(gibibytes: number | null): number {
  return gibibytes === null ? DEFAULT_BUDGET_BYTES : gibibytes * GIB;
}

/** A card may share the machine's memory, so no more than half of that is tried. */
function probedBytes({ adapter, machineBytes }: Gpu): number {
  return adapter.software ? 0 : Math.min(MOST_PROBED_BYTES, Math.floor(machineBytes / 2 / GIB) * GIB);
}

function shareOf(free: number): number {
  return Math.max(DEFAULT_BUDGET_BYTES, (Math.floor((2 * SHARE * free) / GIB) * GIB) / 2);
}

/** The most that an unset budget can come to on this device. It allocates nothing. */
export function budgetCeiling(gpu: Gpu): number {
  return shareOf(probedBytes(gpu));
}

const measured = new WeakMap<Gpu, Promise<number>>();

export async function budgetOn(gpu: Gpu, gibibytes: number | null, architecture: Architecture): Promise<number> {
  const isSettled = gibibytes !== null || budgetCeiling(gpu) === DEFAULT_BUDGET_BYTES;
  if (isSettled || architecture.layers * architecture.width < LEAST_SIZE) return sureBudget(gibibytes);
  if (!measured.has(gpu)) measured.set(gpu, freeBytes(gpu, probedBytes(gpu)).then(shareOf));
  return measured.get(gpu)!;
}
