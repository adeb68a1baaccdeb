/**
 * LayerNorm over the last axis.   x [rows, width], gain [width], bias [width] -> y [rows, width]
 * The variance takes a pass of its own, so that a large mean does not cancel it away. Only a frozen encoder uses it,
 * so it has no backward.
 */
import type { Gpu } from '../device.ts';
import { defineKernel } from '../kernel.ts';
import { teamGroups, teams } from '../teams.ts';
import { bindViews, rowOf, viewParameterNames, type View } from '../view.ts';

export interface LayerNorm {
  readonly rows: number;
  readonly width: number;
  readonly x: View;
  readonly gain: View;
  readonly bias: View;
}

const kernel = defineKernel('layerNorm', (lanes: number) => {
  const { threads, declarations, prologue } = teams(lanes);
  return {
    threads,
    reads: { x: 'vec4f', gain: 'vec4f', bias: 'vec4f' },
    writes: { y: 'vec4f' },
    integers: ['rows', 'quads', ...viewParameterNames('x', 'gain', 'bias', 'y')],
    floats: ['epsilon'],
    declarations,
    body: `${prologue('p.rows')}
      let xAt = ${rowOf('x', 'item')};
      let yAt = ${rowOf('y', 'item')};
      let width = f32(p.quads * 4u);
      var total = vec4f();
      for (var i = lane; i < p.quads; i += LANES) { total += x[xAt + i]; }
      let mean = dot(teamSum(total), vec4f(1.0)) / width;
      var squares = vec4f();
      for (var i = lane; i < p.quads; i += LANES) { let value = x[xAt + i] - mean; squares += value * value; }
      let scale = 1.0 / sqrt(dot(teamSum(squares), vec4f(1.0)) / width + p.epsilon);
      if (!live) { return; }
      for (var i = lane; i < p.quads; i += LANES) {
        y[yAt + i] = (x[xAt + i] - mean) * scale * gain[p.gainStart + i] + bias[p.biasStart + i];
      }`,
  };
});

export function layerNorm(gpu: Gpu, { rows, width, x, gain, bias }: LayerNorm, y: View, epsilon: number): void {
  const lanes = gpu.tuning === 'software' ? 1 : 64;
  gpu.dispatch(kernel(lanes), {
    ...bindViews({ x, gain, bias, y }, { rows, quads: width / 4, epsilon }),
    groups: teamGroups(rows, lanes),
    work: 75 * rows * width,
  });
}
