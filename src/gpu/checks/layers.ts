/** Checks of the kernels between the matmuls. Gradients are compared with central differences of the reference. */
import { rmsNormIntoAdapter } from '../kernels/adapter-input.ts';
import { blend } from '../kernels/blend.ts';
import { columnSum } from '../kernels/column-sum.ts';
import { rmsNorm, rmsNormBackward } from '../kernels/rms-norm.ts';
import { rope, ropeBackward, ropeTable } from '../kernels/rope.ts';
import { gatherRows, linkRepeats, scatterRows } from '../kernels/rows.ts';
import { swiglu, swigluBackward } from '../kernels/swiglu.ts';
import { check, innerProduct, numericGradient, range, total, type Grid } from './harness.ts';

export const plus = (a: Grid, b: Grid): Grid => a.map((row, i) => row.map((value, j) => value + b[i][j]));

const normCheck = check('RMSNorm and its gain', async (bench, gpu) => {
  for (const [rows, heads, width] of [
    [1, 1, 4],
    [3, 1, 268],
    [7, 3, 12],
    [2, 2, 72],
  ]) {
    const [x, gain] = [bench.grid(rows, heads * width), bench.grid(1, width)];
    const [incoming, addend, gainBefore] = [
      bench.grid(rows, heads * width),
      bench.grid(rows, heads * width),
      bench.grid(1, width),
    ];
    const forward = (): Grid =>
      x.map((row) => {
        const rms = range(heads, (head) => Math.sqrt(total(width, (i) => row[head * width + i] ** 2) / width + 0.01));
        return row.map((value, i) => (value / rms[Math.floor(i / width)]) * (gain[0][i % width] + (rows % 2)));
      });
    const loss = (): number => innerProduct(forward(), incoming);

    const norm = {
      rows,
      heads,
      width,
      x: bench.matrix(x),
      gain: bench.matrix(gain),
      gainOffset: rows % 2,
      inverseRms: bench.blank(rows, heads),
    };
    const [y, gradient, gainGradient] = [
      bench.blank(rows, heads * width),
      bench.matrix(incoming),
      bench.matrix(gainBefore),
    ];
    rmsNorm(gpu, norm, y, 0.01);
    columnSum(gpu, { ...norm, norm, gradient, total: gainGradient });
    rmsNormBackward(gpu, norm, gradient, heads === 1 ? bench.matrix(addend) : undefined);
    const xGradient = numericGradient(x, loss);
    await bench.expectMatrix('forward', y, forward());
    await bench.expectMatrix('input gradient', gradient, heads === 1 ? plus(xGradient, addend) : xGradient);
    await bench.expectMatrix('gain gradient', gainGradient, plus(numericGradient(gain, loss), gainBefore));
  }
});

const biasCheck = check('bias gradient', async (bench, gpu) => {
  for (const [rows, width] of [
    [1, 4],
    [131, 44],
  ]) {
    const [gradient, before] = [bench.grid(rows, width), bench.grid(1, width)];
    const sums = bench.matrix(before);
    columnSum(gpu, { rows, heads: 1, width, gradient: bench.matrix(gradient), total: sums });
    await bench.expectMatrix('sums', sums, plus(before, [range(width, (j) => total(rows, (i) => gradient[i][j]))]));
  }
});

const swigluCheck = check('SwiGLU and GeGLU', async (bench, gpu) => {
  const activations = {
    silu: (x: number): number => x / (1 + Math.exp(-x)),
    gelu: (x: number): number => (x / 2) * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3))),
  };
  for (const [rows, width, activation] of [
    [1, 4, 'silu'],
    [7, 44, 'silu'],
    [7, 44, 'gelu'],
  ] as const) {
    const [gateUp, incoming] = [bench.grid(rows, 2 * width), bench.grid(rows, width)];
    gateUp[0].splice(0, 2, -200, 200);
    const forward = (): Grid =>
      gateUp.map((row) => range(width, (i) => activations[activation](row[i]) * row[width + i]));
    const job = { rows, width, activation, gateUp: bench.matrix(gateUp) };
    const hidden = bench.blank(rows, width);
    swiglu(gpu, job, hidden);
    swigluBackward(gpu, job, bench.matrix(incoming));
    await bench.expectMatrix('forward', hidden, forward());
    await bench.expectMatrix(
      'gradient',
      job.gateUp,
      numericGradient(gateUp, () => innerProduct(forward(), incoming)),
    );
  }
});

const ropeCheck = check('RoPE', async (bench, gpu) => {
  for (const [heads, kvHeads, headWidth, turnedWidth] of [
    [1, 1, 4, 4],
    [6, 2, 12, 12],
    [2, 1, 20, 12],
    [2, 1, 8, 0],
  ]) {
    const [positions, slots] = [
      [0, 900, 3, 41, 3],
      [4, 0, 2, 1, 3],
    ];
    const [rows, half, queryWidth] = [positions.length, turnedWidth / 2, heads * headWidth];
    const [rotatedWidth, width] = [(heads + kvHeads) * headWidth, (heads + 2 * kvHeads) * headWidth];
    const frequencies = range(half, (pair) => 2 ** -pair);
    const rotate = (grid: Grid): Grid =>
      grid.map((row, r) =>
        row.map((value, i) => {
          if (i >= rotatedWidth || i % headWidth >= turnedWidth) return value;
          const angle = positions[r] * frequencies[(i % headWidth) % half];
          return (
            1.25 * (value * Math.cos(angle) + (i % headWidth < half ? -row[i + half] : row[i - half]) * Math.sin(angle))
          );
        }),
      );
    const queriesOf = (grid: Grid): Grid => grid.map((row) => row.slice(0, queryWidth));
    const poolOf = (grid: Grid): Grid => range(rows, (slot) => grid[slots.indexOf(slot)].slice(queryWidth));
    const [qkv, normed, incoming] = range(3, () => bench.grid(rows, width));
    const input = normed.map((row, r) => [...row.slice(0, rotatedWidth), ...qkv[r].slice(rotatedWidth)]);

    const tokens = bench.words([9, 9, 9, 9, ...positions.flatMap((position, r) => [position, slots[r], 0, 0])]);
    const table = bench.upload(ropeTable(frequencies, 1.25, 901, headWidth / 2));
    const job = { rows, heads, kvHeads, headWidth, turnedWidth, tokens, firstToken: 1, table };
    const [queries, pool, gradient] = [queryWidth, width - queryWidth, width].map((columns) =>
      bench.blank(rows, columns),
    );
    rope(gpu, { ...job, queries, pool, qkv: bench.matrix(qkv) }, bench.matrix(normed));
    ropeBackward(gpu, {
      ...job,
      queries: bench.matrix(queriesOf(incoming)),
      pool: bench.matrix(poolOf(incoming)),
      qkv: gradient,
    });
    await bench.expectMatrix('queries', queries, queriesOf(rotate(input)));
    await bench.expectMatrix('pool', pool, poolOf(rotate(input)));
    await bench.expectMatrix(
      'gradient',
      gradient,
      numericGradient(input, () => innerProduct(rotate(input), incoming)),
    );
  }
});

const blendCheck = check('blending', async (bench, gpu) => {
  const [rows, width] = [7, 44];
  const [x, y] = range(2, () => bench.grid(rows, width));
  for (const [yScale, xScale] of [
    [0.5, 3],
    [0, 0.25],
    [-2, 0],
  ]) {
    const output = bench.matrix(yScale ? y : y.map((row) => row.map(() => NaN)));
    blend(gpu, { rows, width, y: output, yScale, x: xScale ? bench.matrix(x) : undefined, xScale });
    await bench.expectMatrix(
      'sum',
      output,
      y.map((row, r) => row.map((value, i) => yScale * value + xScale * x[r][i])),
    );
  }
});

const rowsCheck = check('gather and scatter', async (bench, gpu) => {
  const chosen = [7, 3, 11, 7, 0, 12, 7, 3, 4, 8];
  const [rows, width, firstRow, tableRows] = [chosen.length, 36, 3, 9];
  const job = { rows, width, ids: bench.words([5, ...chosen]), firstId: 1 };
  for (const dtype of ['f32', 'f16', 'bf16'] as const) {
    const [values, before] = [bench.grid(tableRows, width, true), bench.grid(rows, width)];
    const [table, picked] = [{ view: bench.matrix(values, dtype), firstRow, rows: tableRows }, bench.matrix(before)];
    if (dtype === 'f32') {
      const sums = { ...table, view: bench.matrix(values) };
      scatterRows(gpu, { ...job, table: sums, picked }, bench.words([0, ...linkRepeats(chosen)]));
      const added = range(tableRows, (r) =>
        range(width, (j) => total(rows, (i) => (chosen[i] === firstRow + r ? before[i][j] : 0))),
      );
      await bench.expectMatrix('scatter', sums.view, plus(values, added));
    }
    gatherRows(gpu, { ...job, table, picked });
    await bench.expectMatrix(
      `gather ${dtype}`,
      picked,
      chosen.map((id, i) => values[id - firstRow] ?? before[i]),
    );
  }
});

/** Rows, width and ranks. */
const FUSED_SHAPES = [
  [1, 4, 4],
  [7, 268, 12],
  [17, 44, 20],
  [70, 72, 48],
  [131, 20, 8],
];
const FUSED_EPSILON = 0.01;

const fusedCheck = check('RMSNorm into an adapter', async (bench, gpu) => {
  for (const [rows, width, ranks] of FUSED_SHAPES) {
    const [a, x, gain] = [bench.grid(ranks, width), bench.grid(rows, width), bench.grid(1, width)];
    const adapter = { a: bench.matrix(a), ranks, scale: 0.5, low: bench.blank(rows, ranks) };
    const [y, inverseRms] = [bench.blank(rows, width), bench.blank(rows, 1)];
    const norm = { rows, heads: 1, width, x: bench.matrix(x), gain: bench.matrix(gain), inverseRms };
    rmsNormIntoAdapter(gpu, norm, y, FUSED_EPSILON, adapter);
    const factors = x.map((row) => [1 / Math.sqrt(total(width, (i) => row[i] ** 2) / width + FUSED_EPSILON)]);
    const normed = x.map((row, r) => row.map((value, i) => value * factors[r][0] * gain[0][i]));
    const low = normed.map((row) => a.map((weights) => 0.5 * total(width, (i) => row[i] * weights[i])));
    await bench.expectMatrix('1 / rms', inverseRms, factors);
    await bench.expectMatrix('norm', y, normed);
    await bench.expectMatrix('adapter', adapter.low, low);
  }
});

export const layerChecks = [blendCheck, normCheck, biasCheck, swigluCheck, ropeCheck, rowsCheck, fusedCheck];
