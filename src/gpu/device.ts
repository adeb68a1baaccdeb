/** What the engine computes on: buffers, and dispatches of kernels that take effect in order. It is WebGPU, or cpu/device.ts. */
import type { Repeatable, Watcher } from './commands.ts';
import type { Dispatch, Kernel } from './kernel.ts';
import type { MatmulChoices, Rehearsed, Tuning } from './kernels/matmul/choices.ts';
import type { DeviceBuffer } from './view.ts';

/** The device refused a command, or was lost. */
export class GpuError extends Error {
  override name = 'GpuError';
}

export class OutOfMemoryError extends GpuError {
  override name = 'OutOfMemoryError';
}

export class NoAdapterError extends GpuError {
  override name = 'NoAdapterError';
}

export interface AdapterSummary {
  readonly name: string;
  readonly software: boolean;
}

export const UNNAMED_ADAPTER = 'unnamed adapter';

/** Where the tuner's choices outlast a process or a page. */
export interface TuningCache {
  get(key: string): Promise<string | undefined>;
  set(key: string, choice: string): Promise<unknown>;
}

export function findAdapter(entry: GPU): Promise<GPUAdapter | null> {
  return entry.requestAdapter({ powerPreference: 'high-performance' });
}

export function summariseAdapter(info: GPUAdapterInfo): AdapterSummary {
  const { vendor, architecture, device, description } = info;
  const software = /swiftshader|llvmpipe|lavapipe|software|basic render|\bwarp\b/i;
  return {
    name: [vendor, architecture, device].filter(Boolean).join(' ') || description || UNNAMED_ADAPTER,
    software: info.isFallbackAdapter || software.test(`${vendor} ${architecture} ${device} ${description}`),
  };
}

/** The config's `device`. `auto` takes a graphics card, and otherwise the CPU. `webgpu` takes any adapter. */
export const DEVICE_CHOICES = ['auto', 'webgpu', 'cpu'] as const;
export type DeviceChoice = (typeof DEVICE_CHOICES)[number];

export abstract class Gpu {
  abstract readonly kind: 'webgpu' | 'cpu';
  abstract readonly adapter: AdapterSummary;
  abstract readonly tuning: Tuning;
  /** The largest buffer that a kernel can bind. */
  abstract readonly maxBufferBytes: number;
  /** The most that its buffers can add up to, whatever memory the machine has. */
  abstract readonly addressableBytes: number;
  /** Resolves if the device is lost or destroyed. */
  abstract readonly lost: Promise<{ readonly message: string }>;
  /** The machine's own memory, if the host knows it. */
  machineBytes = 8 * 2 ** 30;
  allocatedBytes = 0;
  /** What has been timed or pinned. Other kinds of matmul get the tuning's default. */
  matmulChoices: MatmulChoices = {};
  /** While it is set, an engine that starts here times its products, and changes those choices. */
  tuningCache?: TuningCache;
  /** While it is set, products are listed here, and nothing is dispatched. */
  rehearsed?: Rehearsed[];
  /** WebGPU's optional features that are on. */
  readonly features: ReadonlySet<string> = new Set();

  /** It starts as zeros. An OutOfMemoryError comes now, or from the next `read` or `finish`. */
  abstract buffer(label: string, bytes: number): DeviceBuffer;
  abstract free(buffer: DeviceBuffer): void;
  abstract write(buffer: DeviceBuffer, data: ArrayBufferView, byteOffset?: number): void;
  abstract clear(buffer: DeviceBuffer, byteOffset?: number, bytes?: number): void;
  abstract copy(from: DeviceBuffer, to: DeviceBuffer): void;
  abstract dispatch(kernel: Kernel, job: Dispatch): void;
  /** Long stretches of dispatches await it as they go, so that neither the machine nor this thread stops answering. */
  abstract pace(): Promise<void>;
  abstract watch(watcher: Watcher | undefined): void;
  abstract read(buffer: DeviceBuffer, byteOffset?: number, bytes?: number): Promise<ArrayBuffer>;
  /** Waits for all the work so far. */
  abstract finish(): Promise<void>;
  abstract destroy(): void;

  /** The same work, at less cost each time after the first. It may only dispatch, and its buffers must last. */
  repeatable(work: Repeatable): Repeatable {
    return work;
  }

  upload(label: string, data: ArrayBufferView): DeviceBuffer {
    const buffer = this.buffer(label, data.byteLength);
    this.write(buffer, data);
    return buffer;
  }
}

/** Frees the device when `work` ends. */
export async function usingGpu<Opened extends Gpu, Result>(
  opening: Promise<Opened>,
  work: (gpu: Opened) => Promise<Result>,
): Promise<Result> {
  const gpu = await opening;
  try {
    return await work(gpu);
  } finally {
    gpu.destroy();
  }
}

/** How a host opens each kind. `webGpu` throws a NoAdapterError if it has none to give. */
export interface Openers {
  webGpu(onlyCard: boolean): Promise<Gpu>;
  cpu(): Promise<Gpu>;
}

/** A software adapter runs on the CPU too, several times slower than our own kernels do there. */
export async function chooseDevice(choice: DeviceChoice, open: Openers): Promise<Gpu> {
  if (choice !== 'auto') return choice === 'cpu' ? open.cpu() : open.webGpu(false);
  return open.webGpu(true).catch((error: unknown) => {
    if (error instanceof NoAdapterError) return open.cpu();
    throw error;
  });
}
