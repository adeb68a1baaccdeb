/**
 * The recording of GPU work, and its submits. A kernel's first dispatch starts its compilation. Commands then wait in a
 * *backlog*, in order, while recording goes on, so that all the pipelines that a pass needs compile side by side.
 */
import type { Dispatch, Kernel } from './kernel.ts';
import { Pacer } from './pacer.ts';
import { PARAMETER_BYTES, Pipeline, type Prepared } from './pipeline.ts';

/** Work whose dispatches depend on its argument only through their parameter `firstToken`, which moves with it. */
export type Repeatable = (firstToken: number) => void;

/** For the benchmark. */
export interface Watcher {
  dispatched?(kernel: Kernel, job: Dispatch): void;
  /** On the CPU. */
  took?(kernel: Kernel, milliseconds: number): void;
  /** On WebGPU. What it returns begins a new pass, at this dispatch. */
  timestamps?(kernel: Kernel, isInPass: boolean): GPUComputePassTimestampWrites | undefined;
}

const DISPATCHES_PER_SUBMIT = 1024;
/** An idle card gets its work after so few. Each submit in flight doubles the next. */
const FIRST_SUBMIT = 32;
/** WebGPU's default limit. */
const MOST_GROUPS = 65_535;
/** A shorter dispatch would leave much of a card idle. */
const LEAST_GROUPS = 512;
const LONGEST_BACKLOG = 1024;
export const PARAMETER_BUFFER_BYTES = DISPATCHES_PER_SUBMIT * PARAMETER_BYTES;

/** A typed array spares the browser the conversion of a list at every dispatch. */
const OFFSETS = Uint32Array.from({ length: DISPATCHES_PER_SUBMIT }, (_, i) => i * PARAMETER_BYTES);

export class Commands {
  watcher?: Watcher;
  /** Why a pipeline did not compile. Its dispatches are left out. */
  failure?: unknown;

  private readonly pipelines = new Map<string, Pipeline>();
  private readonly compiling = new Set<Promise<void>>();
  private readonly backlog: (() => void)[] = [];
  private readonly parameters: GPUBuffer;
  private readonly parameterData = new Uint32Array(PARAMETER_BUFFER_BYTES / 4);
  private readonly pacer: Pacer;
  private encoder?: GPUCommandEncoder;
  private pass?: GPUComputePassEncoder;
  private dispatches = 0;
  private recording?: Prepared[];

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

  dispatch(kernel: Kernel, job: Dispatch): void {
    const prepared = (this.pipelines.get(kernel.name) ?? this.compile(kernel)).prepare(job);
    this.recording?.push(prepared);
    this.issue(prepared, 0);
  }

  /** WebGPU has no bundles for compute passes, so this keeps the dispatches of the first call, and encodes them again. */
  repeatable(work: Repeatable): Repeatable {
    let first: { readonly token: number; readonly dispatches: readonly Prepared[] } | undefined;
    return (token) => {
      if (first) {
        for (const prepared of first.dispatches) this.issue(prepared, token - first.token);
        return;
      }
      const dispatches: Prepared[] = (this.recording = []);
      try {
        work(token);
      } finally {
        this.recording = undefined;
      }
      first = { token, dispatches };
    };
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

  /** `shift` is added to its `firstToken`. */
  private issue(prepared: Prepared, shift: number): void {
    if (this.watcher?.dispatched) {
      const { pipeline, job } = prepared;
      const moved: Dispatch['parameters'] =
        prepared.tokenWord < 0 ? {} : { firstToken: job.parameters.firstToken + shift };
      this.watcher.dispatched(pipeline.kernel, { ...job, parameters: { ...job.parameters, ...moved } });
    }
    if (this.isHeldUp) this.backlog.push(() => this.encode(prepared, shift));
    else this.encode(prepared, shift);
  }

  /** One that is too long for a submit runs as several, with the same result. */
  private encode({ pipeline, job, bindGroup, words, tokenWord }: Prepared, shift: number): void {
    const { kernel, compiled } = pipeline;
    const { groups, work } = job;
    const { pacer, parameterData } = this;
    if (!compiled) return;
    const fitting = Math.max(LEAST_GROUPS, Math.floor((groups * pacer.workPerSubmit) / work));
    const each = Math.ceil(groups / Math.ceil(groups / Math.min(fitting, MOST_GROUPS)));
    for (let firstGroup = 0; firstGroup < groups; firstGroup += each) {
      const count = Math.min(each, groups - firstGroup);
      const start = (this.dispatches * PARAMETER_BYTES) / 4;
      parameterData.set(words, start);
      parameterData[start] = firstGroup;
      if (tokenWord >= 0) parameterData[start + tokenWord] += shift;

      const timestampWrites = this.watcher?.timestamps?.(kernel, this.pass !== undefined);
      const pass = (!timestampWrites && this.pass) || this.outsidePass().beginComputePass({ timestampWrites });
      this.pass = pass;
      pass.setPipeline(compiled);
      pass.setBindGroup(0, bindGroup, OFFSETS, this.dispatches, 1);
      pass.dispatchWorkgroups(count);
      pacer.record((work * count) / groups);
      const longest = Math.min(DISPATCHES_PER_SUBMIT, FIRST_SUBMIT * 2 ** pacer.submitsInFlight);
      if (++this.dispatches >= longest || pacer.submitIsFull) this.submit();
    }
  }
}
