/**
 * RMSNorm over the last axis.   x [rows, heads, width], gain [width] -> y [rows, heads, width]
 * `heads` is 1 but for QK-norm. Keeps 1/rms for each (row, head), so that backward needs no second reduction of x.
 */
import type { Gpu } from '../device.ts';
import { defineKernel } from '../kernel.ts';
import { teamGroups, teams } from '../teams.ts';
import { bindViews, rowOf, viewParameterNames, type View } from '../view.ts';

export interface Norm {
  readonly rows: number;
  readonly heads: number;
  readonly width: number;
  readonly x: View;
  readonly gain: View;
  /** Added to every gain. */
  readonly gainOffset?: number;
  /** [rows, heads] */
  readonly inverseRms: View;
}

/** WGSL for where `item`'s quads start in a view, and for its 1/rms. */
const at = (name: string): string => `${rowOf(name, 'item / p.heads')} + item % p.heads * p.quads`;
const INVERSE_RMS = `inverseRms[(${rowOf('inverseRms', 'item / p.heads')}) * 4u + item % p.heads]`;
const SHAPE = ['items', 'heads', 'quads'];

const forwardKernel = defineKernel('rmsNorm', (lanes: number) => {
  const { threads, declarations, prologue } = teams(lanes);
  return {
    threads,
    reads: { x: 'vec4f', gain: 'vec4f' },
    writes: { y: 'vec4f', inverseRms: 'f32' },
    integers: [...SHAPE, ...viewParameterNames('x', 'gain', 'y', 'inverseRms')],
    floats: ['epsilon', 'gainOffset'],
    declarations,
    body: `${prologue('p.items')}
      let xAt = ${at('x')};
      let yAt = ${at('y')};
      var squares = vec4f();
      for (var i = lane; i < p.quads; i += LANES) { let value = x[xAt + i]; squares += value * value; }
      let scale = 1.0 / sqrt(dot(teamSum(squares), vec4f(1.0)) / f32(p.quads * 4u) + p.epsilon);
      if (!live) { return; }
      if (lane == 0u) { ${INVERSE_RMS} = scale; }
      for (var i = lane; i < p.quads; i += LANES) { y[yAt + i] = x[xAt + i] * scale * (gain[p.gainStart + i] + p.gainOffset); }`,
  };
});

const backwardKernel = defineKernel('rmsNormBackward', (lanes: number, addend: boolean) => {
  const { threads, declarations, prologue } = teams(lanes);
  const extra = addend ? ['addend'] : [];
  return {
    threads,
    reads: { x: 'vec4f', gain: 'vec4f', inverseRms: 'f32', ...(addend && { addend: 'vec4f' }) },
    writes: { gradient: 'vec4f' },
    integers: [...SHAPE, ...viewParameterNames('x', 'gain', 'gradient', 'inverseRms', ...extra)],
    floats: ['gainOffset'],
    declarations,
    body: `${prologue('p.items')}
      let xAt = ${at('x')};
      let gradientAt = ${at('gradient')};
      let scale = ${INVERSE_RMS};
      var products = vec4f();
      for (var i = lane; i < p.quads; i += LANES) {
        products += gradient[gradientAt + i] * (gain[p.gainStart + i] + p.gainOffset) * x[xAt + i];
      }
      let along = dot(teamSum(products), vec4f(1.0)) * scale * scale / f32(p.quads * 4u);
      if (!live) { return; }
      for (var i = lane; i < p.quads; i += LANES) {
        let value = scale * (gradient[gradientAt + i] * (gain[p.gainStart + i] + p.gainOffset) - along * x[xAt + i]);
        gradient[gradientAt + i] = value ${addend ? `+ addend[${at('addend')} + i]` : ''};
      }`,
  };
});

function launch(gpu: Gpu, { rows, heads, width }: Norm): { lanes: number; groups: number; work: number } {
  const lanes = gpu.tuning === 'software' ? 1 : heads > 1 ? 16 : 64;
  return { lanes, groups: teamGroups(rows * heads, lanes), work: 50 * rows * heads * width };
}

function shapeOf({ rows, heads, width, gainOffset = 0 }: Norm): Record<string, number> {
  return { items: rows * heads, heads, quads: width / 4, gainOffset };
}

export function rmsNorm(gpu: Gpu, norm: Norm, y: View, epsilon: number): void {
  const { x, gain, inverseRms } = norm;
  const { lanes, ...grid } = launch(gpu, norm);
  const bound = bindViews({ x, gain, y, inverseRms }, { ...shapeOf(norm), epsilon });
  gpu.dispatch(forwardKernel(lanes), { ...bound, ...grid });
}

/** Turns y's gradient into x's, in place, and adds `addend` (the residual stream's gradient). */
export function rmsNormBackward(gpu: Gpu, norm: Norm, gradient: View, addend?: View): void {
  const { x, gain, inverseRms } = norm;
  const { lanes, ...grid } = launch(gpu, norm);
  const bound = bindViews({ x, gain, gradient, inverseRms, addend }, shapeOf(norm));
  gpu.dispatch(backwardKernel(lanes, !!addend), { ...bound, ...grid });
}
