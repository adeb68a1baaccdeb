import { matmul, type Matmul } from '../kernels/matmul.ts';
import { KINDS } from '../kernels/matmul/choices.ts';
import type { Dtype } from '../view.ts';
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
