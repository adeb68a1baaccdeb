import { adamw } from '../kernels/adamw.ts';
import { PARTIAL_SUMS, sumOfSquares } from '../kernels/sum-of-squares.ts';
import { swap } from '../kernels/swap.ts';
import type { DeviceBuffer } from '../view.ts';
import { check, expectClose, range, total } from './harness.ts';

const adamCheck = check('AdamW', async (bench, gpu) => {
  const size = 268;
  const settings = { learningRate: 0.1, beta1: 0.8, beta2: 0.95, epsilon: 1e-3, weightDecay: 0.2, gradientScale: 0.5 };
  const { learningRate, beta1, beta2, epsilon, weightDecay, gradientScale } = settings;
  const [values] = bench.grid(1, size);
  const [first, second] = range(2, () => range(size, () => 0));
  const upload = (data: number[]): DeviceBuffer => bench.upload(Float32Array.from(data));
  const state = { values: upload(values), firstMoments: upload(first), secondMoments: upload(second) };
  for (let step = 1; step <= 3; step++) {
    const gradients = bench.grid(1, size)[0].fill(0, 0, 3);
    adamw(gpu, { ...state, gradients: upload(gradients) }, { ...settings, step });
    for (const [i, gradient] of gradients.entries()) {
      first[i] = beta1 * first[i] + (1 - beta1) * gradient * gradientScale;
      second[i] = beta2 * second[i] + (1 - beta2) * (gradient * gradientScale) ** 2;
      const direction = first[i] / (1 - beta1 ** step) / (Math.sqrt(second[i] / (1 - beta2 ** step)) + epsilon);
      values[i] -= learningRate * (direction + weightDecay * values[i]);
    }
    expectClose(`step ${step}`, new Float32Array(await gpu.read(state.values)), values, 1e-5);
  }
});

const normCheck = check('sum of squares', async (bench, gpu) => {
  for (const size of [4, 70_004]) {
    const [values] = bench.grid(1, size);
    const partials = bench.upload(new Float32Array(PARTIAL_SUMS + 4));
    sumOfSquares(gpu, bench.upload(Float32Array.from(values)), partials, 4);
    const sums = new Float32Array(await gpu.read(partials, 16));
    expectClose(`${size} values`, [total(PARTIAL_SUMS, (i) => sums[i])], [total(size, (i) => values[i] ** 2)], 1e-5);
  }
});

const swapCheck = check('swap, over more workgroups than one dispatch holds', async (bench, gpu) => {
  const counting = new Uint32Array(2 ** 24 + 268).map((_, i) => i);
  const falling = counting.toReversed();
  const [a, b] = [bench.upload(counting), bench.upload(falling)];
  swap(gpu, a, b);
  expectClose('first', new Uint32Array(await gpu.read(a)), falling, 0);
  expectClose('second', new Uint32Array(await gpu.read(b)), counting, 0);
});

export const optimizerChecks = [adamCheck, normCheck, swapCheck];
