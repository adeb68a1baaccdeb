/** For tests: a WebGPU device that compiles and computes nothing, and has a clock that its work moves on. Buffers read as zeros. */
import { EXTENSIONS } from './kernel.ts';
import type { Tuning } from './kernels/matmul/choices.ts';
import { WebGpu } from './webgpu.ts';

export interface Simulation {
  readonly name?: string;
  readonly tuning?: Tuning;
  /** Every optional one by default. */
  readonly features?: readonly string[];
  /** Of a dispatch, from its kernel's name. It may throw, as a driver does that rejects the kernel. */
  readonly milliseconds?: (kernel: string) => number;
  /** Of the CPU, to record a dispatch. */
  readonly recordingMs?: number;
  /** A wait ends only on a multiple of this. */
  readonly tickMs?: number;
  /** Timestamps are rounded down to a multiple of this. */
  readonly stampMs?: number;
}

export interface SimulatedCard {
  readonly gpu: WebGpu;
  readonly now: () => number;
  /** The code of every kernel that it has been given, by name. */
  readonly shaders: ReadonlyMap<string, string>;
}

/** What a buffer or a query set holds, if that is timestamps. */
interface Stamped {
  stamps?: BigInt64Array;
}

export function simulatedCard(simulation: Simulation = {}): SimulatedCard {
  const {
    name = 'simulated card',
    tuning = 'card',
    features = ['timestamp-query', ...Object.keys(EXTENSIONS)],
  } = simulation;
  const { milliseconds = () => 0.1, recordingMs = 0, tickMs = 0.5, stampMs = 0.1 } = simulation;
  const shaders = new Map<string, string>();
  let [clock, busyUntil] = [0, 0];
  const nothing = (): undefined => undefined;

  function wait(): Promise<void> {
    const due = (Math.floor(Math.max(clock, busyUntil) / tickMs) + 1) * tickMs;
    return new Promise((resolve) => setTimeout(() => ((clock = Math.max(clock, due)), resolve())));
  }

  function createCommandEncoder(): object {
    const commands: (() => unknown)[] = [];
    const copy = (from: Stamped, to: Stamped): number => commands.push(() => (to.stamps = from.stamps));
    function beginComputePass({ timestampWrites: writes }: GPUComputePassDescriptor): object {
      const stamp = (index = 0): void => {
        const nanoseconds = (): bigint => BigInt(Math.round(Math.floor(busyUntil / stampMs) * stampMs * 1e6));
        if (writes) commands.push(() => ((writes.querySet as Stamped).stamps![index] = nanoseconds()));
      };
      let bound = { ms: 0 };
      stamp(writes?.beginningOfPassWriteIndex);
      return {
        setPipeline: (pipeline: typeof bound) => (bound = pipeline),
        setBindGroup: nothing,
        dispatchWorkgroups() {
          const { ms } = bound;
          clock += recordingMs;
          commands.push(() => (busyUntil += ms));
        },
        end: () => stamp(writes?.endOfPassWriteIndex),
      };
    }
    return {
      beginComputePass,
      clearBuffer: nothing,
      copyBufferToBuffer: (from: Stamped, _offset: number, to: Stamped) => copy(from, to),
      resolveQuerySet: (from: Stamped, _first: number, _count: number, to: Stamped) => copy(from, to),
      finish: () => commands,
    };
  }

  const device = {
    features: new Set(features),
    limits: { maxStorageBufferBindingSize: 2 ** 30, maxBufferSize: 2 ** 30 },
    lost: new Promise(nothing),
    queue: {
      writeBuffer: nothing,
      submit([commands]: (() => unknown)[][]) {
        busyUntil = Math.max(clock, busyUntil);
        for (const command of commands) command();
      },
      onSubmittedWorkDone: wait,
    },
    createBuffer: ({ label, size }: GPUBufferDescriptor) => ({
      ...{ label, size, destroy: nothing, unmap: nothing, mapAsync: wait },
      getMappedRange(this: Stamped, _offset: number, bytes: number) {
        return this.stamps?.buffer ?? new ArrayBuffer(bytes);
      },
    }),
    createQuerySet: ({ count }: GPUQuerySetDescriptor) => ({ stamps: new BigInt64Array(count), destroy: nothing }),
    createShaderModule: ({ label = '', code }: GPUShaderModuleDescriptor) => void shaders.set(label, code),
    createComputePipelineAsync: ({ label = '' }: GPUComputePipelineDescriptor) =>
      Promise.resolve().then(() => ({ ms: milliseconds(label) })),
    createCommandEncoder,
    createBindGroup: () => ({}),
    createBindGroupLayout: nothing,
    createPipelineLayout: nothing,
    pushErrorScope: nothing,
    popErrorScope: () => Promise.resolve(null),
    destroy: nothing,
  };
  return {
    gpu: new WebGpu(device as unknown as GPUDevice, { name, software: false }, tuning),
    now: () => clock,
    shaders,
  };
}
