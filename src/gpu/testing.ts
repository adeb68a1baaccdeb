import { openDawn } from '../cli/dawn.ts';
import type { Gpu } from './device.ts';
import type { Tuning } from './kernels/matmul/choices.ts';
import { requestWebGpu } from './webgpu.ts';

export const TUNINGS: readonly Tuning[] = ['card', 'software'];

const opened = new Map<Tuning | undefined, Promise<Gpu>>();

/** A device with WebGPU's default limits, shared by the tests of one file. With no tuning named, it has the adapter's own. */
export function testGpu(tuning?: Tuning): Promise<Gpu> {
  const gpu = opened.get(tuning) ?? openDawn().then((entry) => requestWebGpu(entry, { defaultLimits: true, tuning }));
  opened.set(tuning, gpu);
  return gpu;
}
