/**
 * How much memory a card can really give. WebGPU does not say, and a driver may grant more than it has and then page it
 * over the bus. So this takes a block at a time, until one is refused or clearing them all slows down.
 */
import { OutOfMemoryError, type Gpu } from './device.ts';
import type { DeviceBuffer } from './view.ts';

const STRIDE_BYTES = 2 ** 30;
/** WebGPU's default limit on a binding. */
const BLOCK_BYTES = 2 ** 27;
/** Firefox ends a wait only every 100 ms. */
const LEAST_SAMPLE_MILLISECONDS = 50;
const COARSE_WAIT = 4;
const MOST_SLOWDOWN = 2;

export async function freeBytes(gpu: Gpu, most: number, now = (): number => performance.now()): Promise<number> {
  const blocks: DeviceBuffer[] = [];
  async function elapsed(clears: number): Promise<number> {
    const start = now();
    for (let i = 0; i < clears; i++) gpu.clear(blocks[i % blocks.length]);
    await gpu.finish();
    return now() - start;
  }
  /** The first touch of a block costs more than any later one. */
  async function grow(): Promise<void> {
    for (let bytes = 0; bytes < STRIDE_BYTES; bytes += BLOCK_BYTES) blocks.push(gpu.buffer('probe', BLOCK_BYTES));
    await elapsed(blocks.length);
  }

  let found = 0;
  try {
    await grow();
    const wanted = Math.max(LEAST_SAMPLE_MILLISECONDS, COARSE_WAIT * (await elapsed(0)));
    let clears = most / BLOCK_BYTES;
    let usual = await elapsed(clears);
    // The bound is for a driver that skips a clear that changes nothing.
    while (usual < wanted && clears < 2 ** 13) usual = await elapsed((clears *= 2));
    for (found = STRIDE_BYTES; found + STRIDE_BYTES <= most; found += STRIDE_BYTES) {
      await grow();
      if ((await elapsed(clears)) > MOST_SLOWDOWN * Math.max(usual, wanted)) break;
    }
  } catch (error) {
    if (!(error instanceof OutOfMemoryError)) throw error;
  } finally {
    for (const block of blocks) gpu.free(block);
  }
  return found;
}
