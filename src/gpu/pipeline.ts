/** A kernel on one WebGPU device. */
import { shaderCode, type Dispatch, type Kernel } from './kernel.ts';

/** Bytes of parameters that a dispatch may have; also the alignment that WebGPU asks of a dynamic offset. */
export const PARAMETER_BYTES = 256;

/** `firstGroup` and `groups`. */
const HEADER_WORDS = 2;

const ONE_FLOAT = new Float32Array(1);
const ITS_BITS = new Uint32Array(ONE_FLOAT.buffer);

function bitsOf(value: number): number {
  ONE_FLOAT[0] = value;
  return ITS_BITS[0];
}

/** Compiles its kernel once, and makes each bind group once. */
export class Pipeline {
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

  prepare(job: Dispatch): Prepared {
    const { name, integers, floats = [] } = this.kernel;
    const valueOf = (parameter: string): number => {
      if (!(parameter in job.parameters)) throw new Error(`${name} was given no value for "${parameter}"`);
      return job.parameters[parameter];
    };
    const words = new Uint32Array(HEADER_WORDS + integers.length + floats.length);
    let at = 1;
    words[at++] = job.groups;
    for (const parameter of integers) words[at++] = valueOf(parameter);
    for (const parameter of floats) words[at++] = bitsOf(valueOf(parameter));
    const token = integers.indexOf('firstToken');
    const tokenWord = token < 0 ? -1 : HEADER_WORDS + token;
    return { pipeline: this, job, bindGroup: this.bindGroup(job.buffers), words, tokenWord };
  }

  private bindGroup(named: Dispatch['buffers']): GPUBindGroup {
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

/** A dispatch with all its look-ups done, which can be encoded any number of times. */
export interface Prepared {
  readonly pipeline: Pipeline;
  readonly job: Dispatch;
  readonly bindGroup: GPUBindGroup;
  /** The shader's `Parameters`. */
  readonly words: Uint32Array;
  /** Where `firstToken` is among them, or -1. */
  readonly tokenWord: number;
}
