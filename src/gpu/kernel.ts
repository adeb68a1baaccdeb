/**
 * A kernel is a WGSL body plus a declaration of its buffers and parameters; this file writes the boilerplate
 * around it. In the body, `group` is the workgroup's index, `thread` the index within it, and `p` the parameters.
 * Workgroups must not depend on each other, because a long dispatch is cut into several.
 * Lengths and offsets are parameters, so a new length never compiles a pipeline.
 */
import type { DeviceBuffer } from './view.ts';

/** The optional features of WebGPU that a variant may need, each with its name in WGSL. */
export const EXTENSIONS = { subgroups: 'subgroups', 'shader-f16': 'f16' } as const;
export type Feature = keyof typeof EXTENSIONS;

export interface KernelSource {
  /** With `subgroups`, the body also has `inSubgroup`, the thread's index in its subgroup. */
  readonly feature?: Feature;
  readonly threads: number;
  /** Buffer name -> WGSL element type. */
  readonly reads: Readonly<Record<string, string>>;
  readonly writes: Readonly<Record<string, string>>;
  readonly integers: readonly string[];
  readonly floats?: readonly string[];
  /** Module-scope WGSL: functions, structs, workgroup memory. */
  readonly declarations?: string;
  readonly body: string;
}

export interface Kernel extends KernelSource {
  readonly operation: string;
  /** The operation and its variant; the key of the pipeline cache. */
  readonly name: string;
}

export interface Dispatch {
  readonly buffers: Readonly<Record<string, DeviceBuffer | undefined>>;
  readonly parameters: Readonly<Record<string, number>>;
  readonly groups: number;
  /** A rough count of operations, by which submits are kept short. */
  readonly work: number;
  /** Only the benchmark asks. A repeated dispatch has other parameters than these. */
  readonly cost?: (parameters: Dispatch['parameters']) => Cost;
}

export interface Cost {
  /** Twice the multiply-adds of its matrix products, with those that only fill a tile. */
  readonly flops: number;
  /** Of its operands, summed over its threads, whatever a cache would spare them. */
  readonly loadedBytes: number;
}

/** Returns a function that writes each variant's source once. */
export function defineKernel<Variant extends readonly unknown[]>(
  operation: string,
  write: (...variant: Variant) => KernelSource,
): (...variant: Variant) => Kernel {
  const kernels = new Map<string, Kernel>();
  return (...variant) => {
    const name = operation + JSON.stringify(variant);
    let kernel = kernels.get(name);
    if (!kernel) kernels.set(name, (kernel = { operation, name, ...write(...variant) }));
    return kernel;
  };
}

export function shaderCode(kernel: Kernel): string {
  const { feature, threads, reads, writes, integers, floats = [], declarations, body } = kernel;
  const fields = [
    ...['firstGroup', 'groups', ...integers].map((name) => `${name}: u32`),
    ...floats.map((name) => `${name}: f32`),
  ];
  const buffers = [
    ...Object.entries(reads).map(([name, type]) => `var<storage, read> ${name}: array<${type}>;`),
    ...Object.entries(writes).map(([name, type]) => `var<storage, read_write> ${name}: array<${type}>;`),
  ];
  const inSubgroup = feature === 'subgroups' ? ', @builtin(subgroup_invocation_id) inSubgroup: u32' : '';
  return `${feature ? `enable ${EXTENSIONS[feature]};\n` : ''}struct Parameters { ${fields.join(', ')} }
@group(0) @binding(0) var<uniform> p: Parameters;
${lines(buffers.length, (i) => `@group(0) @binding(${i + 1}) ${buffers[i]}`)}
${declarations ?? ''}
@compute @workgroup_size(${threads})
fn main(@builtin(workgroup_id) grid: vec3u, @builtin(local_invocation_index) thread: u32${inSubgroup}) {
  let group = p.firstGroup + grid.x;
${body}
}`;
}

/** Unrolls a loop, so that what it indexes can live in registers. */
export function lines(count: number, line: (index: number) => string): string {
  return Array.from({ length: count }, (_, index) => line(index)).join('\n');
}

export const ELEMENT_THREADS = 64;

/**
 * Opens the body of a kernel in which each thread handles one element of a [rows, across] grid: it defines `row` and
 * `column`. The kernel has the parameters `rows` and `across`.
 */
export const ELEMENT_PROLOGUE = `
  let element = group * ${ELEMENT_THREADS}u + thread;
  let row = element / p.across;
  let column = element % p.across;
  if (row >= p.rows) { return; }`;

/** Moving an element costs about as much as this many operations of a matmul. */
const WORK_PER_ELEMENT = 100;

export function elementGrid(rows: number, across: number): { groups: number; work: number } {
  return { groups: Math.ceil((rows * across) / ELEMENT_THREADS), work: rows * across * WORK_PER_ELEMENT };
}

// The clamp keeps exp finite, since WGSL may assume that nothing overflows.
export const SIGMOID_WGSL = 'fn sigmoidOf(x: vec4f) -> vec4f { return 1.0 / (1.0 + exp(min(-x, vec4f(80.0)))); }';
