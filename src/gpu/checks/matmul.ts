/** Checks of every matmul variant, and of the 4-bit weights that some of them read. */
import type { Gpu } from '../device.ts';
import { matmul, type Matmul } from '../kernels/matmul.ts';
import { featureOf, KIND_NAMES, KINDS, variantsOf } from '../kernels/matmul/choices.ts';
import type { MatmulKind, MatmulVariant } from '../kernels/matmul/choices.ts';
import { quantise } from '../kernels/quantise.ts';
import { canRun } from '../variants.ts';
import { bytesPerElement, Q4_GROUP, Q4_GROUP_WORDS, view, type Dtype } from '../view.ts';
import { check, expectThat, range, total, type Grid, type KernelCheck } from './harness.ts';

const transposed = (grid: Grid): Grid => range(grid[0].length, (column) => grid.map((row) => row[column]));

/** Rows, columns and depth, around the edges of every tile. Only `tn` may have a ragged depth, and only it no ragged rows. */
const SHAPES = {
  raggedRows: [
    [1, 4, 4],
    [1, 44, 268],
    [3, 36, 20],
    [33, 68, 132],
    [65, 132, 12],
    [130, 20, 76],
    [1, 644, 20],
  ],
  raggedDepth: [
    [4, 4, 1],
    [36, 12, 7],
    [68, 132, 18],
    [132, 36, 131],
  ],
};

/** Those that the device can run, once each. */
function variantsOn(gpu: Gpu, kinds: readonly MatmulKind[]): MatmulVariant[] {
  return [...new Set(kinds.flatMap((kind) => variantsOf(kind, gpu.tuning)))].filter((variant) => canRun(gpu, variant));
}

/** f16 has 11 bits, and a sum here may have hundreds of terms that are larger than it. */
function toleranceOf(gpu: Gpu, variant: MatmulVariant): number | undefined {
  return gpu.kind === 'webgpu' && featureOf(variant) === 'shader-f16' ? 0.03 : undefined;
}

/**
 * Compiling is what a check costs, and a variant's own code does not depend on the type. So most checks take a share of the
 * variants. Every two of a variant, a layout and a type still meet.
 */
const SHARES = {
  all: () => true,
  even: (_, index) => index % 2 === 0,
  odd: (_, index) => index % 2 === 1,
  backward: (variant) => variantsOf('backward').includes(variant),
} satisfies Record<string, (variant: MatmulVariant, index: number) => boolean>;

function matmulCheck(
  layout: Matmul['layout'],
  dtype: Dtype,
  extras: { second?: boolean; bias?: boolean; addend?: boolean },
  share: keyof typeof SHARES = 'all',
): KernelCheck {
  return check(['matmul', layout, dtype, ...Object.keys(extras)].join(' '), async (bench, gpu) => {
    const kinds = KIND_NAMES.filter((kind) => (KINDS[kind].layout === 'tn') === (layout === 'tn'));
    const variants = variantsOn(gpu, kinds).filter(SHARES[share]);
    for (const [index, [rows, columns, depth]] of SHAPES[layout === 'tn' ? 'raggedDepth' : 'raggedRows'].entries()) {
      const operands = (
        inner: number,
        type: Dtype,
      ): Pick<Matmul, 'a' | 'b' | 'depth'> & { at(i: number, j: number): number } => {
        const [a, b] = [bench.grid(rows, inner), bench.grid(inner, columns, type !== 'f32')];
        return {
          a: bench.matrix(layout === 'tn' ? transposed(a) : a),
          b: bench.matrix(layout === 'nt' ? transposed(b) : b, type),
          depth: inner,
          at: (i, j) => total(inner, (k) => a[i][k] * b[k][j]),
        };
      };
      const first = operands(depth, dtype);
      const second = extras.second ? operands(12, 'f32') : undefined;
      const [before, bias, addend] = [bench.grid(rows, columns), bench.grid(1, columns), bench.grid(rows, columns)];
      const accumulate = index % 2 === 1;
      const added = {
        bias: extras.bias ? bench.matrix(bias) : undefined,
        addend: extras.addend ? bench.matrix(addend) : undefined,
      };
      const expected = before.map((row, i) =>
        row.map(
          (old, j) =>
            0.5 * (first.at(i, j) + (second?.at(i, j) ?? 0)) +
            (extras.bias ? bias[0][j] : 0) +
            (extras.addend ? addend[i][j] : 0) +
            (accumulate ? old : 0),
        ),
      );
      // All are dispatched before any is read, so that they compile side by side.
      const outputs = variants
        .filter((variant) => rows === 1 || !variantsOf('one').includes(variant))
        .map((variant) => {
          const c = bench.matrix(before);
          matmul(gpu, { layout, rows, columns, ...first, second, ...added, c, scale: 0.5, accumulate }, variant);
          return { variant, c };
        });
      for (const { variant, c } of outputs) {
        await bench.expectMatrix(`${variant}, ${rows} x ${columns} x ${depth}`, c, expected, toleranceOf(gpu, variant));
      }
    }
  });
}

/** Rows, columns, depth and ranks. */
const FUSED_SHAPES = [
  [3, 8, 4, 4],
  [21, 72, 268, 16],
  [9, 136, 36, 32],
  [17, 40, 20, 36],
];

/** Some variants do these in the product's own dispatch, and some have no room for every rank. */
function fusedCheck(fused: 'adapter' | 'SwiGLU'): KernelCheck {
  return check(`matmul with its ${fused}`, async (bench, gpu) => {
    const product = (a: Grid, b: Grid): Grid => a.map((x) => b.map((y) => total(x.length, (k) => x[k] * y[k])));
    for (const variant of variantsOn(gpu, ['few', 'some', 'narrow'])) {
      for (const [rows, columns, depth, ranks] of FUSED_SHAPES) {
        const [a, b, addend] = [bench.grid(rows, depth), bench.grid(columns, depth, true), bench.grid(rows, columns)];
        const [adapter, b2] = [bench.grid(ranks, depth), bench.grid(columns, ranks)];
        const low = product(a, adapter).map((row) => row.map((value) => value / 8));
        const [frozen, adapted] = [product(a, b), product(low, b2)];
        const expected = frozen.map((row, i) => row.map((value, j) => value + adapted[i][j] + addend[i][j]));
        const [c, hidden] = [bench.blank(rows, columns), bench.blank(rows, columns / 2)];
        const a2 = fused === 'adapter' ? bench.blank(rows, ranks) : bench.matrix(low);
        const operands = { a: bench.matrix(a), b: bench.matrix(b, 'bf16'), c, addend: bench.matrix(addend) };
        const extra = fused === 'adapter' ? { adapter: { a: bench.matrix(adapter), scale: 1 / 8 } } : { hidden };
        const second = { a: a2, b: bench.matrix(b2), depth: ranks };
        matmul(gpu, { layout: 'nt', rows, columns, depth, ...operands, second, ...extra }, variant);
        const what = `${variant}, ${rows} x ${columns} x ${depth}`;
        await bench.expectMatrix(what, c, expected);
        await bench.expectMatrix(`${what}, the adapter's middle`, a2, low);
        if (fused === 'adapter') continue;
        const gate = (row: number[]): number[] =>
          range(columns / 2, (j) => (row[j] / (1 + Math.exp(-row[j]))) * row[columns / 2 + j]);
        await bench.expectMatrix(`${what}, gated`, hidden, expected.map(gate), 1e-3);
      }
    }
  });
}

export const matmulChecks = [
  matmulCheck('nt', 'f32', {}, 'odd'),
  matmulCheck('nt', 'bf16', { second: true, addend: true }),
  matmulCheck('nt', 'f16', { bias: true }, 'even'),
  matmulCheck('nn', 'f32', { second: true }, 'even'),
  matmulCheck('nn', 'bf16', { second: true }, 'backward'),
  matmulCheck('nn', 'f16', { second: true }, 'odd'),
  matmulCheck('tn', 'f32', {}),
  fusedCheck('adapter'),
  fusedCheck('SwiGLU'),
];

function halfValue(bits: number): number {
  const [exponent, fraction] = [(bits >> 10) & 31, (bits & 1023) / 1024];
  return (bits & 0x8000 ? -1 : 1) * (exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15));
}

/** The `q4` layout, read as view.ts describes it. */
function unpacked(words: Uint32Array, index: number): number {
  const [at, place] = [Math.floor(index / Q4_GROUP) * Q4_GROUP_WORDS, index % Q4_GROUP];
  const level = (words[at + 1 + (place >> 3)] >>> (4 * (place & 7))) & 15;
  return halfValue(words[at] >>> 16) + level * halfValue(words[at] & 0xffff);
}

/** The squared error of rounding each group to 16 even levels from its least value to its greatest. */
function plainError(values: readonly number[]): number {
  return total(values.length / Q4_GROUP, (index) => {
    const group = values.slice(index * Q4_GROUP, (index + 1) * Q4_GROUP);
    const low = Math.min(...group);
    const step = (Math.max(...group) - low) / 15 || 1;
    return total(Q4_GROUP, (i) => (low + Math.round((group[i] - low) / step) * step - group[i]) ** 2);
  });
}

export const fourBitChecks = [
  check('4-bit weights: rounding, and both products', async (bench, gpu) => {
    const [outputs, inputs] = [68, 96];
    const values = bench
      .grid(outputs, inputs)
      .flat()
      .fill(0, 0, Q4_GROUP)
      .fill(0.25, Q4_GROUP, 2 * Q4_GROUP);
    const packed = bench.upload(new Uint8Array(values.length * bytesPerElement('q4')));
    for (const [first, end] of [
      [0, 5 * inputs],
      [5 * inputs, values.length],
    ]) {
      const piece = bench.upload(Float32Array.from(values.slice(first, end)));
      quantise(gpu, piece, 'f32', end - first, packed, first * bytesPerElement('q4'));
    }
    const words = new Uint32Array(await gpu.read(packed));
    const kept = values.map((_, i) => unpacked(words, i));
    const error = total(values.length, (i) => (kept[i] - values[i]) ** 2);
    expectThat(error < 0.95 * plainError(values), `The error is ${error}, and plain rounding's ${plainError(values)}`);

    for (const kind of ['one', 'few', 'many', 'backward'] as const) {
      const { layout } = KINDS[kind];
      const [rows, depth, columns] = [
        kind === 'one' ? 1 : 9,
        ...(layout === 'nt' ? [inputs, outputs] : [outputs, inputs]),
      ];
      const x = bench.grid(rows, depth);
      const weight = (k: number, j: number): number => kept[layout === 'nt' ? j * inputs + k : k * inputs + j];
      const expected = x.map((row) => range(columns, (j) => total(depth, (k) => row[k] * weight(k, j))));
      for (const variant of variantsOn(gpu, [kind])) {
        const c = bench.blank(rows, columns);
        matmul(gpu, { layout, rows, depth, columns, a: bench.matrix(x), b: view(packed, inputs, 'q4'), c }, variant);
        await bench.expectMatrix(`${variant} ${layout}`, c, expected, toleranceOf(gpu, variant));
      }
    }
  }),
];
