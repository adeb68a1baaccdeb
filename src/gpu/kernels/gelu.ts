/** GELU in its tanh approximation, in place.   x [rows, width]   Only a frozen encoder uses it, so it has no backward. */
import type { Gpu } from '../device.ts';
import { defineKernel, ELEMENT_PROLOGUE, ELEMENT_THREADS, elementGrid, SIGMOID_WGSL } from '../kernel.ts';
import { bindViews, rowOf, viewParameterNames, type View } from '../view.ts';

// (1 + tanh(u)) / 2 is sigmoid(2 u), which does not overflow on Metal as tanh does.
const kernel = defineKernel('gelu', () => ({
  threads: ELEMENT_THREADS,
  reads: {},
  writes: { x: 'vec4f' },
  integers: ['rows', 'across', ...viewParameterNames('x')],
  declarations: SIGMOID_WGSL,
  body: `${ELEMENT_PROLOGUE}
    let at = ${rowOf('x', 'row')} + column;
    let value = x[at];
    let near = clamp(value, vec4f(-10.0), vec4f(10.0));
    x[at] = value * sigmoidOf(${2 * Math.sqrt(2 / Math.PI)} * (near + 0.044715 * near * near * near));`,
}));

export function gelu(gpu: Gpu, { rows, width, x }: { rows: number; width: number; x: View }): void {
  const across = width / 4;
  gpu.dispatch(kernel(), { ...bindViews({ x }, { rows, across }), ...elementGrid(rows, across) });
}
