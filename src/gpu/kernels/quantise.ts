/**
 * Rounds weights to 4 bits, in the `q4` layout of view.ts. A thread takes one group. It rounds to a few grids, fits a step
 * and a base to each rounding by least squares, and keeps the pair with the least error.
 */
import type { Gpu } from '../device.ts';
import { defineKernel, ELEMENT_PROLOGUE, ELEMENT_THREADS, elementGrid } from '../kernel.ts';
import { ENCODINGS, Q4_GROUP, Q4_GROUP_WORDS, quadReader, quadType, type DeviceBuffer, type Dtype } from '../view.ts';

const QUADS = Q4_GROUP / 4;

const kernel = defineKernel('quantise', (dtype: Dtype) => ({
  threads: ELEMENT_THREADS,
  reads: { source: quadType(dtype) },
  writes: { packed: 'u32' },
  integers: ['rows', 'across', 'firstWord'],
  declarations: `${quadReader('source', dtype)}
    var<private> values: array<vec4f, ${QUADS}>;
    // A fit is (step, base).
    fn levelsOf(quad: u32, fit: vec2f) -> vec4f {
      return clamp(round((values[quad] - fit.y) / max(fit.x, 1e-12)), vec4f(), vec4f(15.0));
    }
    fn errorOf(fit: vec2f) -> f32 {
      var error = 0.0;
      for (var i = 0u; i < ${QUADS}u; i++) { let miss = levelsOf(i, fit) * fit.x + fit.y - values[i]; error += dot(miss, miss); }
      return error;
    }
    fn refitted(fit: vec2f) -> vec2f {
      var sums = vec4f();
      for (var i = 0u; i < ${QUADS}u; i++) {
        let q = levelsOf(i, fit);
        sums += vec4f(dot(q, vec4f(1.0)), dot(values[i], vec4f(1.0)), dot(q, q), dot(q, values[i]));
      }
      let means = sums / ${Q4_GROUP}.0;
      let slope = (means.w - means.x * means.y) / max(means.z - means.x * means.x, 1e-6);
      return vec2f(slope, means.y - slope * means.x);
    }`,
  body: `${ELEMENT_PROLOGUE}
    var lows = vec4f(1e30);
    var highs = vec4f(-1e30);
    for (var i = 0u; i < ${QUADS}u; i++) {
      values[i] = sourceQuad(row * ${QUADS}u + i);
      lows = min(lows, values[i]);
      highs = max(highs, values[i]);
    }
    let low = min(min(lows.x, lows.y), min(lows.z, lows.w));
    let range = max(max(highs.x, highs.y), max(highs.z, highs.w)) - low;
    var best = vec2f(range / 15.0, low);
    var least = errorOf(best);
    for (var levels = 14.5; levels < 16.6; levels += 0.5) {
      let stepSize = range / levels;
      let fit = refitted(vec2f(stepSize, low + 0.5 * (levels - 15.0) * stepSize));
      let error = errorOf(fit);
      if (error < least) { best = fit; least = error; }
    }

    let at = p.firstWord + row * ${Q4_GROUP_WORDS}u;
    let stored = pack2x16float(best);
    packed[at] = stored;
    for (var i = 0u; i < ${QUADS}u; i += 2u) {
      let fit = unpack2x16float(stored);
      let places = vec4u(1u, 16u, 256u, 4096u);
      packed[at + 1u + i / 2u] = dot(vec4u(levelsOf(i, fit)), places) | (dot(vec4u(levelsOf(i + 1u, fit)), places) << 16u);
    }`,
}));

/** The first `elements` of `source` go into `packed`, from `byteOffset` on. */
export function quantise(
  gpu: Gpu,
  source: DeviceBuffer,
  dtype: Dtype,
  elements: number,
  packed: DeviceBuffer,
  byteOffset: number,
): void {
  const rows = elements / Q4_GROUP;
  gpu.dispatch(kernel(dtype), {
    buffers: { source, packed },
    parameters: { rows, across: 1, firstWord: byteOffset / 4, encoding: ENCODINGS.indexOf(dtype) },
    groups: elementGrid(rows, 1).groups,
    work: 200 * elements,
  });
}
