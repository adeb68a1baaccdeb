/**
 * The recording of GPU work, and its submits. A kernel's first dispatch starts its compilation. Commands then wait in a
 * *backlog*, in order, while recording goes on, so that all the pipelines that a pass needs compile side by side.
 */
import { shaderCode, type Kernel } from './kernel.ts';
import { Pacer } from './pacer.ts';
import type { DeviceBuffer } from './view.ts';

/** Bytes of parameters that a dispatch may have; also the alignment that WebGPU asks of a dynamic offset. */
const PARAMETER_BYTES = 256;

/** Compiles its kernel once, and makes each bind group once. */
class Pipeline {
  /** Set once `ready` has resolved. */
  compiled?: GPUComputePipeline;
  readonly ready: Promise<void>;
  private readonly layout: GPUBindGroupLayout;
  private readonly bufferNames: readonly string[];
  private readonly bindGroups: BindGroupTree = { next: new WeakMap() };

  constructor(
    private readonly device: GPUDevice,
    readonly kernel: Kernel,
    private readonly parameters: GPUBuffer,
  ) {
    this.bufferNames = [...Object.keys(kernel.reads), ...Object.keys(kernel.writes)];
    const layouts: GPUBufferBindingLayout[] = [
      { type: 'uniform', hasDynamicOffset: true },
      ...this.bufferNames.map((name) => ({ type: name in kernel.reads ? 'read-only-storage' : 'storage' }) as const),
    ];
    this.layout = device.createBindGroupLayout({
      entries: layouts.map((buffer, binding) => ({ binding, visibility: GPUShaderStage.COMPUTE, buffer })),
    });
    const compiling = device.createComputePipelineAsync({
      label: kernel.name,
      layout: device.createPipelineLayout({ bindGroupLayouts: [this.layout] }),
      compute: { module: device.createShaderModule({ label: kernel.name, code: shaderCode(kernel) }) },
    });
    this.ready = compiling.then((compiled) => void (this.compiled = compiled));
  }

  bindGroup(named: Dispatch['buffers']): GPUBindGroup {
    const buffers = this.bufferNames.map((name) => {
      const buffer = named[name];
      if (!buffer) throw new Error(`${this.kernel.name} was given no buffer for "${name}"`);
      return buffer as GPUBuffer;
    });
    let node = this.bindGroups;
    for (const buffer of buffers) {
      let next = node.next.get(buffer);
      if (!next) node.next.set(buffer, (next = { next: new WeakMap() }));
      node = next;
    }
    node.group ??= this.device.createBindGroup({
      label: this.kernel.name,
      layout: this.layout,
      entries: [
        { binding: 0, resource: { buffer: this.parameters, size: PARAMETER_BYTES } },
        ...buffers.map((buffer, i) => ({ binding: i + 1, resource: { buffer } })),
      ],
    });
    return node.group;
  }
}

/** One level a binding. The keys are weak, so a group goes when any of its buffers does. */
interface BindGroupTree {
  group?: GPUBindGroup;
  readonly next: WeakMap<GPUBuffer, BindGroupTree>;
}

export interface Dispatch {
  readonly buffers: Readonly<Record<string, DeviceBuffer | undefined>>;
  readonly parameters: Readonly<Record<string, number>>;
  readonly groups: number;
  /** A rough count of operations, by which submits are kept short. */
  readonly work: number;
  /** Twice the multiply-adds of its matrix products, with those that only fill a tile. */
  readonly flops?: number;
}

/** For the benchmark. */
export interface Watcher {
  dispatched?(kernel: Kernel, job: Dispatch): void;
  /** On the CPU. */
  took?(kernel: Kernel, milliseconds: number): void;
  /** On WebGPU. With it, every dispatch has a pass of its own. */
  timestamps?(kernel: Kernel): GPUComputePassTimestampWrites;
}

const DISPATCHES_PER_SUBMIT = 1024;
/** WebGPU's default limit. */
const MOST_GROUPS = 65_535;
/** A shorter dispatch would leave much of a card idle. */
const LEAST_GROUPS = 512;
const LONGEST_BACKLOG = 1024;
export const PARAMETER_BUFFER_BYTES = DISPATCHES_PER_SUBMIT * PARAMETER_BYTES;

export class Commands {
  watcher?: Watcher;
  /** Why a pipeline did not compile. Its dispatches are left out. */
  failure?: unknown;

  private readonly pipelines = new Map<string, Pipeline>();
  private readonly compiling = new Set<Promise<void>>();
  private readonly backlog: (() => void)[] = [];
  private readonly parameters: GPUBuffer;
  private readonly parameterData = new DataView(new ArrayBuffer(PARAMETER_BUFFER_BYTES));
  private readonly pacer: Pacer;
  private encoder?: GPUCommandEncoder;
  private pass?: GPUComputePassEncoder;
  private dispatches = 0;

  constructor(
    private readonly device: GPUDevice,
    software: boolean,
  ) {
    this.pacer = new Pacer(device.queue, software);
    const usage = GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST;
    this.parameters = device.createBuffer({ size: this.parameterData.byteLength, usage });
  }

  get isHeldUp(): boolean {
    return this.compiling.size > 0 || this.backlog.length > 0;
  }

  /** Runs `command` after everything that was recorded before it: now, if nothing is held up. */
  inOrder(command: () => void): void {
    if (this.isHeldUp) this.backlog.push(command);
    else command();
  }

  /** One that is too long for a submit runs as several, with the same result. */
  dispatch(kernel: Kernel, job: Dispatch): void {
    const pipeline = this.pipelines.get(kernel.name) ?? this.compile(kernel);
    this.watcher?.dispatched?.(kernel, job);
    this.inOrder(() => {
      const { groups, work } = job;
      const fitting = Math.max(LEAST_GROUPS, Math.floor((groups * this.pacer.workPerSubmit) / work));
      const each = Math.ceil(groups / Math.ceil(groups / Math.min(fitting, MOST_GROUPS)));
      for (let first = 0; first < groups; first += each) {
        this.record(pipeline, job, first, Math.min(each, groups - first));
      }
    });
  }

  /** Waits for the pipelines, and encodes the backlog. */
  async catchUp(): Promise<void> {
    while (this.isHeldUp) {
      if (this.compiling.size > 0) await Promise.all(this.compiling);
      else if (this.pacer.isAhead) await this.pacer.wait();
      else this.backlog.shift()?.();
    }
  }

  async pace(): Promise<void> {
    if (this.backlog.length > LONGEST_BACKLOG) await this.catchUp();
    await this.pacer.wait();
  }

  outsidePass(): GPUCommandEncoder {
    this.pass?.end();
    this.pass = undefined;
    return (this.encoder ??= this.device.createCommandEncoder());
  }

  submit(): void {
    if (!this.encoder) return;
    const { queue } = this.device;
    queue.writeBuffer(this.parameters, 0, this.parameterData.buffer, 0, this.dispatches * PARAMETER_BYTES);
    queue.submit([this.outsidePass().finish()]);
    this.encoder = undefined;
    this.dispatches = 0;
    this.pacer.submitted();
  }

  private compile(kernel: Kernel): Pipeline {
    const pipeline = new Pipeline(this.device, kernel, this.parameters);
    this.pipelines.set(kernel.name, pipeline);
    const settled: Promise<void> = pipeline.ready
      .catch((error: unknown) => {
        this.failure ??= error;
        // So that each later use fails aloud too.
        this.pipelines.delete(kernel.name);
      })
      .finally(() => this.compiling.delete(settled));
    this.compiling.add(settled);
    return pipeline;
  }

  private record(pipeline: Pipeline, job: Dispatch, firstGroup: number, count: number): void {
    const { kernel, compiled } = pipeline;
    const { buffers, parameters, groups, work } = job;
    if (!compiled) return;
    const start = this.dispatches * PARAMETER_BYTES;
    const valueOf = (name: string): number => {
      if (!(name in parameters)) throw new Error(`${kernel.name} was given no value for "${name}"`);
      return parameters[name];
    };
    let at = start;
    this.parameterData.setUint32(at, firstGroup, true);
    this.parameterData.setUint32((at += 4), groups, true);
    for (const name of kernel.integers) this.parameterData.setUint32((at += 4), valueOf(name), true);
    for (const name of kernel.floats ?? []) this.parameterData.setFloat32((at += 4), valueOf(name), true);

    const timestampWrites = this.watcher?.timestamps?.(kernel);
    const pass = (!timestampWrites && this.pass) || this.outsidePass().beginComputePass({ timestampWrites });
    this.pass = pass;
    pass.setPipeline(compiled);
    pass.setBindGroup(0, pipeline.bindGroup(buffers), [start]);
    pass.dispatchWorkgroups(count);
    this.pacer.record((work * count) / groups);
    if (++this.dispatches === DISPATCHES_PER_SUBMIT || this.pacer.submitIsFull) this.submit();
  }
}
