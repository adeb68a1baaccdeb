import { nodeCpu } from '../cli/cpu.ts';
import { openDawn } from '../cli/dawn.ts';
import type { Gpu } from './device.ts';
import type { Tuning } from './kernels/matmul/choices.ts';
import { requestWebGpu, type WebGpu } from './webgpu.ts';

/** The CPU, and WebGPU with each family of kernel variants. A tier of tests may take only some. */
export const DEVICES = (['cpu', 'card', 'software'] as const).filter(
  (device) => process.env.TEST_DEVICES?.includes(device) ?? true,
);

const opened = new Map<Tuning | undefined, Promise<WebGpu>>();
let cpu: Promise<Gpu> | undefined;

/** With WebGPU's default limits, and shared by the tests of one file. With no tuning named, it has the adapter's own. */
export function testWebGpu(tuning?: Tuning): Promise<WebGpu> {
  const gpu = opened.get(tuning) ?? openDawn().then((entry) => requestWebGpu(entry, { defaultLimits: true, tuning }));
  opened.set(tuning, gpu);
  return gpu;
}

/** Shared by the tests of one file. Those of logic take the CPU, which compiles nothing. */
export function testGpu(device: (typeof DEVICES)[number] = 'cpu'): Promise<Gpu> {
  return device === 'cpu' ? (cpu ??= nodeCpu()) : testWebGpu(device);
}
