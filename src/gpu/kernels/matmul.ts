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
import type { Cost } from '../kernel.ts';
import { bindViews, bytesPerElement, roundUpTo4, type View } from '../view.ts';
import type { Launch } from './matmul/blocks.ts';
import { kindOf, KINDS, VARIANTS, type MatmulVariant, type Shape } from './matmul/choices.ts';
import { swiglu } from './swiglu.ts';

export interface Matmul extends Shape {
  readonly a: View;
  /** The only operand that need not be f32. */
  readonly b: View;
  readonly c: View;
  readonly second?: { readonly a: View; readonly b: View; readonly depth: number };
  /** Under `nt`: a2 is first made, as scale * a adapterᵀ. */
  readonly adapter?: { readonly a: View; readonly scale: number };
  /** Under `nt`: gets the SwiGLU of c. */
  readonly hidden?: View;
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

function costOf({ depth, second, b }: Matmul, { tiles, height, width, fusion }: Launch): Cost {
  const [first, ranks, made] = [roundUpTo4(depth), second?.depth ?? 0, fusion?.ranks ?? 0];
  const floats = first * (height + made) + ranks * (width + (made ? 0 : height));
  return {
    flops: 2 * tiles * height * (width * (first + ranks) + made * first),
    loadedBytes: tiles * (4 * floats + first * width * bytesPerElement(b.dtype)),
  };
}

/** What the variant cannot fuse takes a dispatch of its own. */
export function matmul(gpu: Gpu, job: Matmul, variant = chooseVariant(gpu, job)): void {
  const { layout, rows, columns, depth, a, b, c, second, adapter, hidden, scale = 1, bias, addend, accumulate } = job;
  if (gpu.rehearsed) {
    const traits = [b.dtype, second?.depth, ...[adapter, hidden, bias, addend].map(Boolean)].join();
    gpu.rehearsed.push({ layout, rows, columns, depth, traits, run: (each) => matmul(gpu, job, each) });
    return;
  }
  const signature = { layout, dtype: b.dtype, second: !!second, bias: !!bias, addend: !!addend };
  const wanted = gpu.kind === 'cpu' ? {} : { ranks: adapter && second?.depth, gated: !!hidden };
  const launch = VARIANTS[variant](signature, rows, columns, wanted);
  if (adapter && second && !launch.fusion?.ranks) {
    matmul(gpu, { layout, rows, columns: second.depth, depth, a, b: adapter.a, c: second.a, scale: adapter.scale });
  }
  const depth2 = second?.depth ?? 0;
  const { buffers, parameters } = bindViews(
    { a, b, c, a2: second?.a, b2: second?.b, adapter: adapter?.a, hidden, bias, addend },
    { layout: LAYOUTS.indexOf(layout), rows, columns, depth, depth2, scale, accumulate: accumulate ? 1 : 0 },
  );
  parameters.adapterScale = adapter?.scale ?? 1;
  gpu.dispatch(launch.kernel, {
    buffers,
    parameters,
    groups: launch.groups,
    work: 2 * rows * columns * (depth + depth2),
    cost: () => costOf(job, launch),
  });
  if (hidden && !launch.fusion?.gated) swiglu(gpu, { rows, width: columns / 2, gateUp: c }, hidden);
}
