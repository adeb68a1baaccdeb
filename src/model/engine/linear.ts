/** y = x Wᵀ + bias + low Bᵀ, where low = scale * x Aᵀ is the adapter's narrow middle. */
import type { Gpu } from '../../gpu/device.ts';
import type { AdapterInput } from '../../gpu/kernels/adapter-input.ts';
import { columnSum } from '../../gpu/kernels/column-sum.ts';
import { matmul } from '../../gpu/kernels/matmul.ts';
import { swiglu } from '../../gpu/kernels/swiglu.ts';
import { from, roundUpTo4, type View } from '../../gpu/view.ts';
import { extent, type Linear, type MatrixSet } from './layout.ts';
import type { Weights } from './weights.ts';

export interface LinearInput {
  readonly rows: number;
  readonly x: View;
  /** Written by forward and read by backward, if there is an adapter. */
  readonly low?: View;
  /** Whether the kernel that made x has filled in `low` too. */
  readonly hasLow?: boolean;
}

function hasOneScale({ scales }: NonNullable<Linear['lora']>): boolean {
  return scales.every((scale) => scale === scales[0]);
}

/** For a kernel that fills in `low` as it makes x. Undefined if there is no adapter, or its blocks differ in scale. */
export function adapterInputOf(weights: Weights, { lora }: Linear, { low }: LinearInput): AdapterInput | undefined {
  if (!lora || !low || !hasOneScale(lora)) return undefined;
  return { a: weights.whole(lora.a), ranks: lora.a.rows, scale: lora.scales[0], low };
}

export interface LinearOutput {
  readonly y: View;
  readonly addend?: View;
  /** Gets the SwiGLU of y. */
  readonly hidden?: View;
}

export function linearForward(
  gpu: Gpu,
  weights: Weights<MatrixSet>,
  { weight, bias, lora }: Linear,
  { rows, x, low, hasLow }: LinearInput,
  { y, addend, hidden }: LinearOutput,
): void {
  const shared = { layout: 'nt', rows, depth: weight.columns, a: x } as const;
  const isWhole = lora && hasOneScale(lora);
  if (lora && low && !isWhole) {
    for (const [index, { row, shape }] of lora.a.blocks.entries()) {
      const [b, c] = [from(weights.whole(lora.a), row), from(low, 0, row)];
      matmul(gpu, { ...shared, columns: roundUpTo4(shape[0]), b, c, scale: lora.scales[index] });
    }
  }
  const shards = weights.shards(weight);
  for (const { view, firstRow, rows: columns } of shards) {
    matmul(gpu, {
      ...shared,
      columns,
      b: view,
      c: from(y, 0, firstRow),
      second: lora && low && { a: low, b: from(weights.whole(lora.b), firstRow), depth: lora.a.rows },
      adapter: isWhole && !hasLow && firstRow === 0 ? { a: weights.whole(lora.a), scale: lora.scales[0] } : undefined,
      bias: bias && from(weights.whole(bias), 0, firstRow),
      addend: addend && from(addend, 0, firstRow),
      hidden: shards.length === 1 ? hidden : undefined,
    });
  }
  if (hidden && shards.length > 1) swiglu(gpu, { rows, width: weight.rows / 2, gateUp: y }, hidden);
}

export interface LinearGradients {
  readonly y: View;
  /** Overwritten; absent when nothing before this layer is trained. */
  readonly x?: View;
  /** Scratch, if there is an adapter. */
  readonly low?: View;
}

/** Adds to the gradient of whatever is trained. */
export function linearBackward(
  gpu: Gpu,
  weights: Weights,
  linear: Linear,
  input: LinearInput,
  gradients: LinearGradients,
): void {
  const { weight, bias, lora } = linear;
  const { rows, x, low } = input;
  const accumulate = (a: View, b: View, c: View, height: number, columns: number): void =>
    matmul(gpu, { layout: 'tn', rows: height, columns, depth: rows, a, b, c, accumulate: true });

  if (weight.trained) {
    for (const shard of weights.shards(weight, 'gradients')) {
      accumulate(from(gradients.y, 0, shard.firstRow), x, shard.view, shard.rows, weight.columns);
    }
  }
  if (bias?.trained) {
    columnSum(gpu, {
      rows,
      heads: 1,
      width: weight.rows,
      gradient: gradients.y,
      total: weights.whole(bias, 'gradients'),
    });
  }
  if (lora && low && gradients.low) {
    for (const [index, block] of lora.b.blocks.entries()) {
      const [outputs, rank] = [roundUpTo4(extent(block).rows), roundUpTo4(extent(block).columns)];
      const part = from(gradients.y, 0, block.row);
      const bOf = (bank: 'values' | 'gradients'): View => from(weights.whole(lora.b, bank), block.row, block.column);
      accumulate(part, from(low, 0, block.column), bOf('gradients'), outputs, rank);
      const c = from(gradients.low, 0, block.column);
      matmul(gpu, {
        layout: 'nn',
        rows,
        columns: rank,
        depth: outputs,
        a: part,
        b: bOf('values'),
        c,
        scale: lora.scales[index],
      });
    }
    accumulate(gradients.low, x, weights.whole(lora.a, 'gradients'), lora.a.rows, weight.columns);
  }
  if (!gradients.x) return;
  const throughAdapter = lora && gradients.low && { a: gradients.low, b: weights.whole(lora.a), depth: lora.a.rows };
  for (const { view, firstRow, rows: depth } of weights.shards(weight)) {
    matmul(gpu, {
      layout: 'nn',
      rows,
      columns: weight.columns,
      depth,
      a: from(gradients.y, 0, firstRow),
      b: view,
      c: gradients.x,
      second: firstRow === 0 ? throughAdapter : undefined,
      accumulate: firstRow > 0,
    });
  }
}
