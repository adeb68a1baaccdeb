/** A GPU that makes real buffers, pipelines and commands, counts them, and submits nothing. */
import { Random } from '../src/base/random.ts';
import type { Tuning } from '../src/gpu/kernels/matmul/choices.ts';
import { WebGpu } from '../src/gpu/webgpu.ts';

export interface Tally {
  bytes: number;
  buffers: number;
  pipelines: number;
  bindGroups: number;
  dispatches: number;
  readBacks: number;
  flops: number;
  /** Of decoding: each draws a token for every rollout of its wave. */
  passes: number;
}

/** `target`, with some members replaced. WebGPU's methods work only on their own objects. */
function replacing<Target extends object>(target: Target, members: Partial<Target>): Target {
  return new Proxy(target, {
    get(_, key) {
      if (key in members) return members[key as keyof Target];
      const member: unknown = Reflect.get(target, key);
      return typeof member === 'function' ? (member as () => unknown).bind(target) : member;
    },
  });
}

function dryDevice(device: GPUDevice, tally: Tally): GPUDevice {
  const countedPass = (pass: GPUComputePassEncoder): GPUComputePassEncoder =>
    replacing(pass, { dispatchWorkgroups: (...grid) => (tally.dispatches++, pass.dispatchWorkgroups(...grid)) });
  return replacing(device, {
    queue: replacing(device.queue, {
      submit: () => undefined,
      writeBuffer: () => undefined,
      onSubmittedWorkDone: () => Promise.resolve(undefined),
    }),
    createBuffer(descriptor) {
      tally.buffers++;
      tally.bytes += descriptor.size;
      return device.createBuffer(descriptor);
    },
    createComputePipelineAsync: (descriptor) => (tally.pipelines++, device.createComputePipelineAsync(descriptor)),
    createBindGroup: (descriptor) => (tally.bindGroups++, device.createBindGroup(descriptor)),
    createCommandEncoder() {
      const encoder = device.createCommandEncoder();
      return replacing(encoder, {
        beginComputePass: (descriptor) => countedPass(encoder.beginComputePass(descriptor)),
      });
    },
  });
}

export class DryGpu extends WebGpu {
  readonly tally: Tally;
  private readonly random = new Random(0);

  /** It borrows the device of `real`. */
  constructor(real: WebGpu, tuning: Tuning) {
    const tally = {
      bytes: 0,
      buffers: 0,
      pipelines: 0,
      bindGroups: 0,
      dispatches: 0,
      readBacks: 0,
      flops: 0,
      passes: 0,
    };
    super(dryDevice(real.device, tally), real.adapter, tuning);
    this.tally = tally;
    if (tuning === real.tuning) this.matmulChoices = real.matmulChoices;
    this.watch({
      dispatched({ operation }, { cost, parameters }) {
        tally.flops += cost?.(parameters).flops ?? 0;
        if (operation === 'sample' && parameters.firstRow === 0) tally.passes++;
      },
    });
  }

  /** Every word is random below 2^15. As an id it is in any real vocabulary, and as a float it is finite. */
  override async read(buffer: GPUBuffer, byteOffset = 0, bytes = buffer.size - byteOffset): Promise<ArrayBuffer> {
    await this.finish();
    this.tally.readBacks++;
    return new Uint32Array(bytes / 4).map(() => this.random.integer(2 ** 15)).buffer;
  }
}
