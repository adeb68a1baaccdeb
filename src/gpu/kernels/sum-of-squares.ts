/** The first half of a norm: PARTIAL_SUMS partial sums of a buffer's squares, which the CPU adds in f64. */
import type { Gpu } from '../device.ts';
import { defineKernel } from '../kernel.ts';
import { teams } from '../teams.ts';
import type { DeviceBuffer } from '../view.ts';

export const PARTIAL_SUMS = 128;
const LANES = 64;

const kernel = defineKernel('sumOfSquares', () => {
  const { threads, declarations, prologue } = teams(LANES);
  return {
    threads,
    reads: { values: 'vec4f' },
    writes: { partials: 'f32' },
    integers: ['quads', 'firstPartial'],
    declarations,
    body: `${prologue('p.groups')}
      var squares = vec4f();
      for (var i = item * LANES + lane; i < p.quads; i += p.groups * LANES) { squares += values[i] * values[i]; }
      squares = teamSum(squares);
      if (lane == 0u) { partials[p.firstPartial + item] = dot(squares, vec4f(1.0)); }`,
  };
});

export function sumOfSquares(gpu: Gpu, values: DeviceBuffer, partials: DeviceBuffer, firstPartial: number): void {
  gpu.dispatch(kernel(), {
    buffers: { values, partials },
    parameters: { quads: values.size / 16, firstPartial, parts: PARTIAL_SUMS },
    groups: PARTIAL_SUMS,
    work: 4 * values.size,
  });
}
