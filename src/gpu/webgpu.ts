/**
 * The device on WebGPU. Dispatches are recorded synchronously and run in order. WebGPU reports faults late and quietly, so
 * every `read` and `finish` throws whatever went wrong since the last one.
 */
import { messageOf } from '../base/errors.ts';
import { Commands, PARAMETER_BUFFER_BYTES, type Repeatable, type Watcher } from './commands.ts';
import {
  findAdapter,
  Gpu,
  GpuError,
  NoAdapterError,
  OutOfMemoryError,
  summariseAdapter,
  type AdapterSummary,
} from './device.ts';
import { EXTENSIONS, type Dispatch, type Kernel } from './kernel.ts';
import type { Tuning } from './kernels/matmul/choices.ts';

export interface GpuOptions {
  /** Takes a software adapter for none. */
  readonly onlyCard?: boolean;
  /** Keeps WebGPU's default limits instead of asking for the adapter's. */
  readonly defaultLimits?: boolean;
  readonly tuning?: Tuning;
}

const OPTIONAL_FEATURES = ['timestamp-query', ...Object.keys(EXTENSIONS)] as GPUFeatureName[];
const STAGING_BYTES = 4 * 2 ** 20;
/** What a device holds for itself. `allocatedBytes` leaves it out. */
export const DEVICE_BYTES = STAGING_BYTES + PARAMETER_BUFFER_BYTES;

export async function requestWebGpu(entry: GPU, options: GpuOptions = {}): Promise<WebGpu> {
  const adapter = await findAdapter(entry);
  if (!adapter) throw new NoAdapterError('WebGPU found no adapter.');
  const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
  const requiredLimits = options.defaultLimits ? {} : { maxBufferSize, maxStorageBufferBindingSize };
  const summary = summariseAdapter(adapter.info);
  if (options.onlyCard && summary.software) throw new NoAdapterError(`${summary.name} is a software adapter.`);
  const tuning = options.tuning ?? (summary.software ? 'software' : 'card');
  const requiredFeatures = OPTIONAL_FEATURES.filter((feature) => adapter.features.has(feature));
  return new WebGpu(await adapter.requestDevice({ requiredLimits, requiredFeatures }), summary, tuning);
}

export class WebGpu extends Gpu {
  readonly kind = 'webgpu';
  readonly addressableBytes = Infinity;
  readonly lost: Promise<{ readonly message: string }>;
  readonly maxBufferBytes: number;
  override readonly features: ReadonlySet<string>;

  private readonly commands: Commands;
  private readonly staging: GPUBuffer;
  private lastRead: Promise<unknown> = Promise.resolve();
  private lostReason?: string;

  constructor(
    readonly device: GPUDevice,
    readonly adapter: AdapterSummary,
    readonly tuning: Tuning,
  ) {
    super();
    // Shaders index with 32 bits, and some drivers count bytes with 31.
    this.maxBufferBytes = Math.min(device.limits.maxStorageBufferBindingSize, device.limits.maxBufferSize, 2 ** 30);
    this.features = new Set(device.features);
    this.watchForErrors();
    this.commands = new Commands(device, adapter.software);
    const usage = GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST;
    this.staging = device.createBuffer({ size: STAGING_BYTES, usage });
    this.lost = device.lost;
    void device.lost.then(({ message }) => (this.lostReason = message));
  }

  buffer(label: string, bytes: number): GPUBuffer {
    const size = Math.max(16, Math.ceil(bytes / 16) * 16);
    if (size > this.maxBufferBytes) {
      throw new GpuError(`"${label}" needs ${size} bytes, but this adapter binds at most ${this.maxBufferBytes}.`);
    }
    const { COPY_DST, COPY_SRC, STORAGE } = GPUBufferUsage;
    this.allocatedBytes += size;
    return this.device.createBuffer({ label, size, usage: STORAGE | COPY_SRC | COPY_DST });
  }

  free(buffer: GPUBuffer): void {
    this.allocatedBytes -= buffer.size;
    this.afterSubmit(() => buffer.destroy());
  }

  write(buffer: GPUBuffer, data: ArrayBufferView, byteOffset = 0): void {
    if (data.byteLength === 0) return;
    const given = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    // The caller may change its array before a write that is held up takes place.
    const bytes = this.commands.isHeldUp ? given.slice() : given;
    this.afterSubmit(() =>
      this.device.queue.writeBuffer(buffer, byteOffset, bytes.buffer, bytes.byteOffset, bytes.length),
    );
  }

  clear(buffer: GPUBuffer, byteOffset = 0, bytes = buffer.size - byteOffset): void {
    this.encode((encoder) => encoder.clearBuffer(buffer, byteOffset, bytes));
  }

  copy(from: GPUBuffer, to: GPUBuffer): void {
    this.encode((encoder) => encoder.copyBufferToBuffer(from, 0, to, 0, from.size));
  }

  /** Records any command that is not a dispatch. */
  encode(command: (encoder: GPUCommandEncoder) => void): void {
    this.commands.inOrder(() => command(this.commands.outsidePass()));
  }

  dispatch(kernel: Kernel, job: Dispatch): void {
    if (!this.rehearsed) this.commands.dispatch(kernel, job);
  }

  override repeatable(work: Repeatable): Repeatable {
    return this.commands.repeatable(work);
  }

  pace(): Promise<void> {
    return this.commands.pace();
  }

  watch(watcher: Watcher | undefined): void {
    this.commands.watcher = watcher;
  }

  read(buffer: GPUBuffer, byteOffset = 0, bytes = buffer.size - byteOffset): Promise<ArrayBuffer> {
    // There is one staging buffer, so readers take turns.
    const result = this.lastRead.then(() => this.readThroughStaging(buffer, byteOffset, bytes));
    this.lastRead = result.catch(() => undefined);
    return result;
  }

  async finish(): Promise<void> {
    await this.commands.catchUp();
    this.commands.submit();
    await this.checked(this.device.queue.onSubmittedWorkDone());
  }

  destroy(): void {
    this.device.destroy();
  }

  private afterSubmit(action: () => void): void {
    this.commands.inOrder(() => {
      this.commands.submit();
      action();
    });
  }

  private async readThroughStaging(buffer: GPUBuffer, byteOffset: number, bytes: number): Promise<ArrayBuffer> {
    const result = new Uint8Array(bytes);
    for (let done = 0; done < bytes; done += STAGING_BYTES) {
      const size = Math.min(STAGING_BYTES, bytes - done);
      this.encode((encoder) => encoder.copyBufferToBuffer(buffer, byteOffset + done, this.staging, 0, size));
      await this.commands.catchUp();
      this.commands.submit();
      try {
        await this.checked(this.staging.mapAsync(GPUMapMode.READ, 0, size));
        result.set(new Uint8Array(this.staging.getMappedRange(0, size)), done);
      } finally {
        this.staging.unmap();
      }
    }
    return result.buffer;
  }

  private watchForErrors(): void {
    for (const filter of ['internal', 'validation', 'out-of-memory'] as const) this.device.pushErrorScope(filter);
  }

  /** Awaits `operation`, and throws the first cause of any failure up to now. */
  private async checked(operation: Promise<unknown>): Promise<void> {
    const scopes = [this.device.popErrorScope(), this.device.popErrorScope(), this.device.popErrorScope()];
    this.watchForErrors();
    const [outcome, ...caught] = await Promise.allSettled([operation, ...scopes]);
    const [memory, validation, internal] = caught.map((scope) => (scope.status === 'fulfilled' ? scope.value : null));
    const { failure } = this.commands;
    this.commands.failure = undefined;
    if (this.lostReason !== undefined) throw new GpuError(`The GPU device was lost: ${this.lostReason}`);
    if (memory) throw new OutOfMemoryError(`The GPU ran out of memory: ${memory.message}`);
    const refusal = internal ?? validation;
    if (refusal) throw new GpuError(`The GPU refused a command: ${refusal.message}`);
    if (failure) throw new GpuError(`The GPU could not compile a kernel: ${messageOf(failure)}`);
    if (outcome.status === 'rejected') throw new GpuError(`The GPU stopped answering: ${String(outcome.reason)}`);
  }
}
