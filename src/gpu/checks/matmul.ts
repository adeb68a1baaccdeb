/** Checks of every matmul variant, and of the 4-bit weights that some of them read. */
import { matmul, type Matmul } from '../kernels/matmul.ts';
import { KINDS } from '../kernels/matmul/choices.ts';
import { quantise } from '../kernels/quantise.ts';
import { bytesPerElement, Q4_GROUP, Q4_GROUP_WORDS, view, type Dtype } from '../view.ts';
import { check, range, total, type Grid, type KernelCheck } from './harness.ts';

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

function matmulCheck(
  layout: Matmul['layout'],
  dtype: Dtype,
  extras: { second?: boolean; bias?: boolean; addend?: boolean },
): KernelCheck {
  return check(['matmul', layout, dtype, ...Object.keys(extras)].join(' '), async (bench, gpu) => {
    const kinds = Object.values(KINDS).filter(({ example }) => (example.layout === 'tn') === (layout === 'tn'));
    for (const variant of new Set(kinds.flatMap((kind) => kind[gpu.tuning]))) {
      for (const [index, [rows, columns, depth]] of SHAPES[layout === 'tn' ? 'raggedDepth' : 'raggedRows'].entries()) {
        if (rows > 1 && KINDS.one[gpu.tuning].some((each) => each === variant)) continue;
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
        const c = bench.matrix(before);
        const added = {
          bias: extras.bias ? bench.matrix(bias) : undefined,
          addend: extras.addend ? bench.matrix(addend) : undefined,
        };
        matmul(gpu, { layout, rows, columns, ...first, second, ...added, c, scale: 0.5, accumulate }, variant);
        const expected = before.map((row, i) =>
          row.map(
            (old, j) =>
              0.5 * (first.at(i, j) + (second?.at(i, j) ?? 0)) +
              (extras.bias ? bias[0][j] : 0) +
              (extras.addend ? addend[i][j] : 0) +
              (accumulate ? old : 0),
          ),
        );
        await bench.expectMatrix(`${variant}, ${rows} x ${columns} x ${depth}`, c, expected);
      }
    }
  });
}

export const matmulChecks = [
  matmulCheck('nt', 'f32', {}),
  matmulCheck('nt', 'bf16', { second: true, addend: true }),
  matmulCheck('nt', 'f16', { bias: true }),
  matmulCheck('nn', 'f32', {}),
  matmulCheck('nn', 'bf16', { second: true }),
  matmulCheck('nn', 'f16', {}),
  matmulCheck('tn', 'f32', {}),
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
    if (!(error < 0.95 * plainError(values)))
      throw new Error(`The error is ${error}, and plain rounding's ${plainError(values)}`);

    for (const kind of ['one', 'few', 'many', 'backward'] as const) {
      const { layout } = KINDS[kind].example;
      const [rows, depth, columns] = [
        kind === 'one' ? 1 : 9,
        ...(layout === 'nt' ? [inputs, outputs] : [outputs, inputs]),
      ];
      const x = bench.grid(rows, depth);
      const weight = (k: number, j: number): number => kept[layout === 'nt' ? j * inputs + k : k * inputs + j];
      const expected = x.map((row) => range(columns, (j) => total(depth, (k) => row[k] * weight(k, j))));
      for (const variant of KINDS[kind][gpu.tuning]) {
        const c = bench.blank(rows, columns);
        matmul(gpu, { layout, rows, depth, columns, a: bench.matrix(x), b: view(packed, inputs, 'q4'), c }, variant);
        await bench.expectMatrix(`${variant} ${layout}`, c, expected);
      }
    }
  }),
];
