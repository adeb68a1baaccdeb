/** y [rows, width] = yScale * y + xScale * x. With a `yScale` of 0, y may hold anything before. */
import type { Gpu } from '../device.ts';
import { defineKernel, ELEMENT_PROLOGUE, ELEMENT_THREADS, elementGrid } from '../kernel.ts';
import { bindViews, rowOf, viewParameterNames, type View } from '../view.ts';

export interface Blend {
  readonly rows: number;
  readonly width: number;
  readonly y: View;
  readonly yScale: number;
  readonly x?: View;
  readonly xScale?: number;
}

const kernel = defineKernel('blend', (hasX: boolean) => ({
  threads: ELEMENT_THREADS,
  reads: { ...(hasX && { x: 'vec4f' }) },
  writes: { y: 'vec4f' },
  integers: ['rows', 'across', ...viewParameterNames('y', ...(hasX ? ['x'] : []))],
  floats: ['yScale', 'xScale'],
  body: `${ELEMENT_PROLOGUE}
    let at = ${rowOf('y', 'row')} + column;
    var value = vec4f();
    if (p.yScale != 0.0) { value = p.yScale * y[at]; }
    y[at] = value ${hasX ? `+ p.xScale * x[${rowOf('x', 'row')} + column]` : ''};`,
}));

export function blend(gpu: Gpu, { rows, width, y, yScale, x, xScale = 1 }: Blend): void {
  const across = width / 4;
  gpu.dispatch(kernel(!!x), { ...bindViews({ y, x }, { rows, across, yScale, xScale }), ...elementGrid(rows, across) });
}
