/**
 * c [rows, columns] = scale * (a b + a2 b2) + bias + addend, or added to c.
 * The second product is how a LoRA update rides in the same dispatch as its frozen weight.
 *
 *   layout   a               b
 *   nt       [rows, depth]   [columns, depth]
 *   nn       [rows, depth]   [depth, columns]
 *   tn       [depth, rows]   [depth, columns]
 *
 * Every stored row's length is a multiple of 4; the number of stored rows is free.
 */
import type { Gpu } from '../device.ts';
import { bindViews, roundUpTo4, type View } from '../view.ts';
import { kindOf, KINDS, VARIANTS, type MatmulVariant, type Shape } from './matmul/choices.ts';

export interface Matmul extends Shape {
  readonly a: View;
  /** The only operand that need not be f32. */
  readonly b: View;
  readonly c: View;
  readonly second?: { readonly a: View; readonly b: View; readonly depth: number };
  readonly scale?: number;
  readonly bias?: View;
  readonly addend?: View;
  readonly accumulate?: boolean;
}

const LAYOUTS = ['nt', 'nn', 'tn'];

function chooseVariant(gpu: Gpu, shape: Shape): MatmulVariant {
  const kind = kindOf(shape);
  return gpu.matmulChoices[kind] ?? KINDS[kind][gpu.tuning][0];
}

export function matmul(gpu: Gpu, job: Matmul, variant = chooseVariant(gpu, job)): void {
  const { layout, rows, columns, depth, a, b, c, second, scale = 1, bias, addend, accumulate } = job;
  const signature = { layout, dtype: b.dtype, second: !!second, bias: !!bias, addend: !!addend };
  const { kernel, groups, outputs } = VARIANTS[variant](signature, rows, columns);
  const depth2 = second?.depth ?? 0;
  gpu.dispatch(kernel, {
    ...bindViews(
      { a, b, c, a2: second?.a, b2: second?.b, bias, addend },
      { layout: LAYOUTS.indexOf(layout), rows, columns, depth, depth2, scale, accumulate: accumulate ? 1 : 0 },
    ),
    groups,
    work: 2 * rows * columns * (depth + depth2),
    flops: 2 * outputs * (roundUpTo4(depth) + depth2),
  });
}
