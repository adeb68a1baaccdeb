/** Checks of the kernels that only the vision encoder uses. */
import { gelu } from '../kernels/gelu.ts';
import { layerNorm } from '../kernels/layer-norm.ts';
import { check, total } from './harness.ts';

const SHAPES = [
  [1, 4],
  [3, 268],
  [37, 12],
];

const layerNormCheck = check('LayerNorm', async (bench, gpu) => {
  for (const [rows, width] of SHAPES) {
    const [x, [gain], [bias]] = [bench.grid(rows, width), bench.grid(1, width), bench.grid(1, width)];
    // A mean at which the mean square, less the square of the mean, would lose the variance in f32.
    x[0] = x[0].map((value) => Math.round(8 * value) / 8 + 200);
    const expected = x.map((row) => {
      const mean = total(width, (i) => row[i]) / width;
      const deviation = Math.sqrt(total(width, (i) => (row[i] - mean) ** 2) / width + 0.01);
      return row.map((value, i) => ((value - mean) / deviation) * gain[i] + bias[i]);
    });
    const y = bench.blank(rows, width);
    layerNorm(
      gpu,
      { rows, width, x: bench.matrix(x), gain: bench.matrix([gain]), bias: bench.matrix([bias]) },
      y,
      0.01,
    );
    await bench.expectMatrix('forward', y, expected);
  }
});

const geluCheck = check('GELU', async (bench, gpu) => {
  const reference = (x: number): number => 0.5 * x * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3)));
  for (const [rows, width] of SHAPES) {
    const values = bench.grid(rows, width).map((row) => row.map((value) => 2 * value));
    // Their cubes are beyond f32.
    values[0].splice(0, 2, 2 ** 50, -(2 ** 50));
    const x = bench.matrix(values);
    gelu(gpu, { rows, width, x });
    await bench.expectMatrix(
      'forward',
      x,
      values.map((row) => row.map(reference)),
      1e-5,
    );
  }
});

export const visionChecks = [layerNormCheck, geluCheck];
