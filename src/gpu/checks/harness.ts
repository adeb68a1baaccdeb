/**
 * Kernel checks compare each kernel with a plain f64 reference. They need no test runner, so that the benchmark
 * archive can run them on any GPU. Matrices sit at an offset, with padded rows, among values that must not change.
 */
import { Random } from '../../base/random.ts';
import type { Gpu } from '../device.ts';
import { roundUpTo4, type DeviceBuffer, type Dtype, type View } from '../view.ts';

export interface KernelCheck {
  readonly name: string;
  /** Checks the variants of the device's tuning, and throws on a mismatch. */
  run(gpu: Gpu): Promise<void>;
}

export type Grid = number[][];

export function range<T>(length: number, value: (index: number) => T): T[] {
  return Array.from({ length }, (_, index) => value(index));
}

export function total(length: number, term: (index: number) => number): number {
  let sum = 0;
  for (let index = 0; index < length; index++) sum += term(index);
  return sum;
}

/** Central differences: the gradient of `loss` with respect to every cell of `values`, which it reads. */
export function numericGradient(values: Grid, loss: () => number): Grid {
  const step = 1e-5;
  return values.map((row) =>
    row.map((value, column) => {
      row[column] = value + step;
      const above = loss();
      row[column] = value - step;
      const below = loss();
      row[column] = value;
      return (above - below) / (2 * step);
    }),
  );
}

export function innerProduct(a: Grid, b: Grid): number {
  return total(a.length, (row) => total(a[row].length, (column) => a[row][column] * b[row][column]));
}

/** A check fails only through this, `expectClose` and `expectMatrix`, so that its shaders can be collected without running them. */
export function expectThat(holds: boolean, fault: string): void {
  if (!holds) throw new Error(fault);
}

export function expectClose(
  what: string,
  actual: ArrayLike<number>,
  expected: ArrayLike<number>,
  tolerance = 1e-4,
): void {
  for (let i = 0; i < expected.length; i++) {
    if (Math.abs(actual[i] - expected[i]) <= tolerance * (1 + Math.abs(expected[i]))) continue;
    throw new Error(`${what}: element ${i} is ${actual[i]}, and should be ${expected[i]}`);
  }
}

const MARGIN = 8;
const GUARD = 96;

function toBits(value: number, dtype: 'f16' | 'bf16'): number {
  const [bits] = new Uint32Array(Float32Array.of(value).buffer);
  if (dtype === 'bf16') return bits >>> 16;
  return value === 0 ? 0 : ((bits >>> 16) & 0x8000) | ((((bits >>> 23) & 0xff) - 112) << 10) | ((bits >>> 13) & 0x3ff);
}

function surrounded(values: Grid, stride: number): number[] {
  const guards = (count: number): number[] => range(count, () => GUARD);
  return [...guards(MARGIN), ...values.flatMap((row) => [...row, ...guards(stride - row.length)]), ...guards(MARGIN)];
}

/** One check's buffers and random numbers. */
export class Bench {
  readonly random = new Random(1);
  private readonly buffers: DeviceBuffer[] = [];

  constructor(readonly gpu: Gpu) {}

  /** Values that f32 holds exactly or, if `coarse`, that both 16-bit types do too. */
  grid(rows: number, columns: number, coarse = false): Grid {
    const draw = (): number => (coarse ? (this.random.integer(255) - 127) / 64 : Math.fround(this.random.normal()));
    return range(rows, () => range(columns, draw));
  }

  upload(data: ArrayBufferView): DeviceBuffer {
    this.buffers.push(this.gpu.upload('check', data));
    return this.buffers[this.buffers.length - 1];
  }

  words(values: Iterable<number>): DeviceBuffer {
    return this.upload(Uint32Array.from(values));
  }

  matrix(values: Grid, dtype: Dtype = 'f32'): View {
    const stride = roundUpTo4(values[0].length) + 4;
    const flat = surrounded(values, stride);
    const data = dtype === 'f32' ? Float32Array.from(flat) : Uint16Array.from(flat, (value) => toBits(value, dtype));
    return { buffer: this.upload(data), dtype, offset: MARGIN, stride };
  }

  /** An output, which starts as noise. */
  blank(rows: number, columns: number): View {
    return this.matrix(this.grid(rows, columns));
  }

  async expectMatrix(what: string, matrix: View, expected: Grid, tolerance?: number): Promise<void> {
    const actual = new Float32Array(await this.gpu.read(matrix.buffer));
    expectClose(what, actual, surrounded(expected, matrix.stride), tolerance);
  }

  free(): void {
    for (const buffer of this.buffers) this.gpu.free(buffer);
  }
}

export function check(name: string, body: (bench: Bench, gpu: Gpu) => Promise<void>): KernelCheck {
  return {
    name,
    run: (gpu) => {
      const bench = new Bench(gpu);
      return body(bench, gpu).finally(() => bench.free());
    },
  };
}
