/**
 * The device on WebAssembly. A buffer is a range of one shared memory, and a dispatch runs at once: its parameters and the
 * addresses of its buffers are written into the fields of the operation of that name in kernels/, which threads then share.
 */
import { messageOf } from '../base/errors.ts';
import type { Watcher } from '../gpu/commands.ts';
import { Gpu, GpuError, OutOfMemoryError, type AdapterSummary } from '../gpu/device.ts';
import type { Dispatch, Kernel } from '../gpu/kernel.ts';
import type { DeviceBuffer } from '../gpu/view.ts';
import { FUSED, OPERATIONS, PLAIN } from './compiled.ts';
import { Heap } from './heap.ts';
import { MOST_THREADS, type Helper, type HelperSetUp } from './helper.ts';

export interface CpuOptions {
  /** With the one that dispatches. */
  readonly threads: number;
  readonly startHelper: (setUp: HelperSetUp) => Helper;
  /** False keeps to instructions that every engine has, and that round alike on all. */
  readonly mayFuse?: boolean;
}

interface CpuBuffer extends DeviceBuffer {
  readonly address: number;
}

/** See kernels/index.ts. */
type Exports = Readonly<Record<string, (work: number) => number>> & {
  readonly FIELDS: WebAssembly.Global;
  join(thread: number, threads: number): number;
  clear(at: number, bytes: number): void;
  copy(from: number, to: number, bytes: number): void;
  multipliesRightly(two: number): number;
};

interface Machine {
  readonly memory: WebAssembly.Memory;
  readonly kernels: Exports;
  readonly fields: DataView;
}

const PAGE_BYTES = 2 ** 16;
/** All that 32 bits can address. */
const MOST_PAGES = 2 ** 16;
const FEWEST_PAGES = 2 ** 12;
const CACHE_LINE = 64;
/** Where the views of a dispatch are described, from the start of its fields. */
const VIEWS_OFFSET = 256;
const VIEW_BYTES = 16;
const MILLISECONDS_BETWEEN_TURNS = 25;

const modules = new Map<string, Promise<WebAssembly.Module>>();

/** Compiled once, so that every device has the engine's optimised code. */
function moduleOf(base64: string): Promise<WebAssembly.Module> {
  const module =
    modules.get(base64) ?? WebAssembly.compile(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)));
  modules.set(base64, module);
  return module;
}

/** A shared memory reserves addresses for its largest size at once, and a phone or a 32-bit browser may not have 4 GiB of them. */
function reserve(pages = MOST_PAGES): { memory: WebAssembly.Memory; pages: number } {
  try {
    return { memory: new WebAssembly.Memory({ initial: 2, maximum: pages, shared: true }), pages };
  } catch (error) {
    if (pages > FEWEST_PAGES) return reserve(pages / 2);
    throw new GpuError(`WebAssembly could not reserve memory for the CPU's kernels: ${messageOf(error)}`);
  }
}

export async function openCpu({ threads: wanted, startHelper, mayFuse = true }: CpuOptions): Promise<Cpu> {
  const threads = Math.min(wanted, MOST_THREADS);
  const { memory, pages } = reserve();
  const start = async (base64: string): Promise<{ module: WebAssembly.Module; kernels: Exports }> => {
    const module = await moduleOf(base64);
    return { module, kernels: (await WebAssembly.instantiate(module, { env: { memory } })).exports as Exports };
  };
  // An engine without relaxed SIMD refuses to compile it.
  const fused = mayFuse ? await start(FUSED).catch(() => undefined) : undefined;
  const { module, kernels } = fused?.kernels.multipliesRightly(2) ? fused : await start(PLAIN);
  const firstFree = kernels.join(0, threads);
  memory.grow(firstFree / PAGE_BYTES - 2);
  const helpers = Array.from({ length: threads - 1 }, (_, i) =>
    startHelper({ module, memory, thread: i + 1, threads }),
  );
  const name = `WebAssembly SIMD${kernels === fused?.kernels ? ' with FMA' : ''}`;
  const cpu = new Cpu({ name, software: true }, memory, kernels, firstFree, pages, helpers);
  try {
    await Promise.all(helpers.map(({ ready }) => ready));
  } catch (error) {
    cpu.destroy();
    throw new GpuError(`A thread for the CPU's kernels did not start: ${messageOf(error)}`);
  }
  return cpu;
}

/** Lets this thread's messages and signals in. A timer would wait a millisecond or more. */
function nextTurn(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}

/**
 * Only the garbage collector frees a shared memory, and V8 does not count its bytes when it decides whether to run, so
 * those of destroyed devices would pile up. It does count an ordinary buffer's, which cost nothing while untouched.
 */
function promptCollection(bytes: number): void {
  try {
    new ArrayBuffer(Math.min(bytes, 2 ** 30));
  } catch {
    // An engine collects before it refuses.
  }
}

export class Cpu extends Gpu {
  readonly kind = 'cpu';
  readonly tuning = 'software';
  readonly maxBufferBytes = 2 ** 30;
  readonly addressableBytes: number;
  readonly threads: number;
  readonly lost: Promise<{ readonly message: string }>;

  private onLost?: (news: { message: string }) => void;
  private lostReason?: string;
  private readonly heap: Heap;
  /** Until it is lost. A memory cannot shrink, so it is let go of: a run that has ended still refers to its device. */
  private machine?: Machine;
  /** No buffer has reached past this address, so from there the memory is still zeros. */
  private touched: number;
  private lastTurn = performance.now();
  private watcher?: Watcher;

  constructor(
    readonly adapter: AdapterSummary,
    memory: WebAssembly.Memory,
    kernels: Exports,
    firstFree: number,
    pages: number,
    private readonly helpers: readonly Helper[],
  ) {
    super();
    this.lost = new Promise((resolve) => (this.onLost = resolve));
    // Not to the very end, where the address that follows a buffer would wrap round to 0.
    const limit = (pages - 1) * PAGE_BYTES;
    this.heap = new Heap(firstFree, limit);
    this.touched = firstFree;
    // As if there were the most threads, so that a memory plan does not depend on how many there are.
    this.addressableBytes = limit - 2 * MOST_THREADS * 2 ** 20;
    this.threads = helpers.length + 1;
    const fields = new DataView(memory.buffer, kernels.FIELDS.value as number, PAGE_BYTES / 2);
    this.machine = { memory, kernels, fields };
  }

  buffer(label: string, bytes: number): CpuBuffer {
    const { memory, kernels } = this.live();
    const size = Math.max(16, Math.ceil(bytes / 16) * 16);
    const address = this.heap.take(reservedFor(size));
    if (address === undefined) throw new OutOfMemoryError(`WebAssembly's memory has no room for "${label}".`);
    try {
      const lacking = Math.ceil((address + size - memory.buffer.byteLength) / PAGE_BYTES);
      if (lacking > 0) memory.grow(lacking);
    } catch (error) {
      this.heap.release(address, reservedFor(size));
      throw new OutOfMemoryError(`This machine has no memory for "${label}": ${messageOf(error)}`);
    }
    if (address < this.touched) kernels.clear(address, Math.min(size, this.touched - address));
    this.touched = Math.max(this.touched, address + size);
    this.allocatedBytes += size;
    return { label, size, address };
  }

  free({ address, size }: CpuBuffer): void {
    this.allocatedBytes -= size;
    this.heap.release(address, reservedFor(size));
  }

  write(buffer: CpuBuffer, data: ArrayBufferView, byteOffset = 0): void {
    this.bytesOf(buffer, byteOffset, data.byteLength).set(
      new Uint8Array(data.buffer, data.byteOffset, data.byteLength),
    );
  }

  clear(buffer: CpuBuffer, byteOffset = 0, bytes = buffer.size - byteOffset): void {
    this.live().kernels.clear(this.bytesOf(buffer, byteOffset, bytes).byteOffset, bytes);
  }

  copy(from: CpuBuffer, to: CpuBuffer): void {
    this.live().kernels.copy(from.address, this.bytesOf(to, 0, from.size).byteOffset, from.size);
  }

  dispatch(kernel: Kernel, job: Dispatch): void {
    if (!this.machine) return;
    this.watcher?.dispatched?.(kernel, job);
    // What follows a dot names one of the shaders that do the same.
    const [operation] = kernel.operation.split('.');
    this.writeFields(operation, job);
    const start = this.watcher?.took && performance.now();
    try {
      if (!this.machine.kernels[operation](job.work)) throw new Error('one of its threads trapped');
    } catch (error) {
      this.destroy(`${operation} failed: ${messageOf(error)}`);
    }
    if (start) this.watcher?.took?.(kernel, performance.now() - start);
  }

  async pace(): Promise<void> {
    if (performance.now() - this.lastTurn < MILLISECONDS_BETWEEN_TURNS) return;
    await nextTurn();
    this.lastTurn = performance.now();
  }

  watch(watcher: Watcher | undefined): void {
    this.watcher = watcher;
  }

  async read(buffer: CpuBuffer, byteOffset = 0, bytes = buffer.size - byteOffset): Promise<ArrayBuffer> {
    const copy = this.bytesOf(buffer, byteOffset, bytes).slice();
    await this.finish();
    return copy.buffer;
  }

  async finish(): Promise<void> {
    this.live();
    await this.pace();
  }

  destroy(reason = 'it was destroyed'): void {
    this.lostReason ??= reason;
    if (this.machine) promptCollection(this.touched);
    this.machine = undefined;
    for (const helper of this.helpers) helper.terminate();
    this.onLost?.({ message: this.lostReason });
  }

  private live(): Machine {
    if (!this.machine) throw new GpuError(`The device was lost: ${this.lostReason}`);
    return this.machine;
  }

  /** Nothing else keeps a write within its buffer. */
  private bytesOf({ label, address, size }: CpuBuffer, byteOffset: number, bytes: number): Uint8Array {
    if (byteOffset + bytes > size) throw new GpuError(`"${label}" has ${size} bytes, not ${byteOffset + bytes}.`);
    return new Uint8Array(this.live().memory.buffer, address + byteOffset, bytes);
  }

  private writeFields(operation: string, { buffers, parameters }: Dispatch): void {
    const { fields } = this.live();
    let view = VIEWS_OFFSET;
    for (const [name, kind, offset] of OPERATIONS[operation]) {
      const isNumber = kind === 'integer' || kind === 'float';
      const value = isNumber ? parameters[name] : (buffers[name] as CpuBuffer | undefined)?.address;
      if (value === undefined && kind !== 'optional view') throw new Error(`${operation} was given no "${name}"`);
      if (kind === 'float') fields.setFloat32(offset, value!, true);
      else if (isNumber || kind === 'buffer' || value === undefined) fields.setUint32(offset, value ?? 0, true);
      else {
        fields.setUint32(offset, fields.byteOffset + view, true);
        const matrix = [
          value,
          parameters[`${name}Start`],
          parameters[`${name}Stride`],
          parameters[`${name}Encoding`] ?? 0,
        ];
        matrix.forEach((word, i) => fields.setUint32(view + 4 * i, word, true));
        view += VIEW_BYTES;
      }
    }
  }
}

function reservedFor(size: number): number {
  return Math.ceil(size / CACHE_LINE) * CACHE_LINE;
}
