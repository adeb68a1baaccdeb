/** WebGPU's commands as the engine gives them, to a device that only counts them. It holds no memory, and compiles nothing. */
import { Random } from '../src/base/random.ts';
import type { Dispatch, Kernel } from '../src/gpu/kernel.ts';
import { WebGpu } from '../src/gpu/webgpu.ts';

class Tally {
  buffers = 0;
  pipelines = 0;
  bindGroups = 0;
  flops = 0;
  attentionBackwardFlops = 0;
  attentionLoadedBytes = 0;
  /** The most that were recorded while the device had nothing to do. */
  dispatchesBeforeWork = 0;
  /** These are of sampling. A pass draws a token for every rollout of its wave. */
  decodePasses = 0;
  decodeDispatches = 0;
  decodeMatmulLoadedBytes = 0;
  prefilledTokens = 0;
  decodeReadBacks = 0;
}

const nothing = (): undefined => undefined;
const LIMITS = { maxStorageBufferBindingSize: 2 ** 30, maxBufferSize: 2 ** 30 };

class Counter {
  tally = new Tally();
  bytes = 0;
  /** Since the device fell idle. NaN while it has work. */
  waiting = NaN;
  /** Since the last embedding, which starts a pass of any kind. */
  private pass = { dispatches: 0, matmulBytes: 0, rows: 0 };
  /** Rows of the passes that drew nothing, since the last that did. */
  private undrawn = 0;

  readonly device = {
    limits: LIMITS,
    features: new Set(),
    lost: new Promise(nothing),
    queue: { submit: () => this.submitted(), writeBuffer: nothing, onSubmittedWorkDone: () => Promise.resolve() },
    ...{ pushErrorScope: nothing, popErrorScope: () => Promise.resolve(null), destroy: nothing },
    ...{ createBindGroupLayout: nothing, createPipelineLayout: nothing, createShaderModule: nothing },
    createBuffer: ({ label, size }: GPUBufferDescriptor) => (
      this.tally.buffers++,
      (this.bytes += size),
      { label, size, destroy: nothing }
    ),
    createComputePipelineAsync: () => (this.tally.pipelines++, Promise.resolve({})),
    createBindGroup: () => (this.tally.bindGroups++, {}),
    createCommandEncoder: () => ({
      ...{ clearBuffer: nothing, copyBufferToBuffer: nothing, finish: nothing },
      beginComputePass: () => ({
        ...{ setPipeline: nothing, setBindGroup: nothing, end: nothing },
        dispatchWorkgroups: () => this.waiting++,
      }),
    }),
  } as unknown as GPUDevice;

  startAgain(): void {
    [this.tally, this.undrawn, this.pass.rows] = [new Tally(), 0, 0];
  }

  dispatched({ operation }: Kernel, { cost, parameters }: Dispatch): void {
    const { tally } = this;
    const { flops = 0, loadedBytes = 0 } = cost?.(parameters) ?? {};
    if (operation === 'gatherRows' && parameters.firstRow === 0) {
      this.undrawn += this.pass.rows;
      this.pass = { dispatches: 0, matmulBytes: 0, rows: parameters.rows };
    }
    this.pass.dispatches++;
    tally.flops += flops;
    if (operation.startsWith('matmul')) this.pass.matmulBytes += loadedBytes;
    if (operation.startsWith('attention')) tally.attentionLoadedBytes += loadedBytes;
    if (operation.startsWith('attentionBackward')) tally.attentionBackwardFlops += flops;
    if (operation !== 'sample') return;
    tally.decodePasses += Number(parameters.firstRow === 0);
    tally.decodeDispatches += this.pass.dispatches;
    tally.decodeMatmulLoadedBytes += this.pass.matmulBytes;
    tally.prefilledTokens += this.undrawn;
    [this.pass, this.undrawn] = [{ dispatches: 0, matmulBytes: 0, rows: 0 }, 0];
  }

  private submitted(): void {
    if (!(this.waiting > 0)) return;
    this.tally.dispatchesBeforeWork = Math.max(this.tally.dispatchesBeforeWork, this.waiting);
    this.waiting = NaN;
  }
}

export class CountingGpu extends WebGpu {
  private readonly random = new Random(0);

  constructor(readonly counter = new Counter()) {
    super(counter.device, { name: 'a card that only counts', software: false }, 'card');
    this.watch({ dispatched: (kernel, job) => counter.dispatched(kernel, job) });
  }

  /** Every word is random below 2^15. As an id it is in any real vocabulary, and as a float it is finite. */
  override async read(buffer: GPUBuffer, byteOffset = 0, bytes = buffer.size - byteOffset): Promise<ArrayBuffer> {
    await this.finish();
    this.counter.waiting = 0;
    if (buffer.label === 'draws') this.counter.tally.decodeReadBacks++;
    return new Uint32Array(bytes / 4).map(() => this.random.integer(2 ** 15)).buffer;
  }
}
