import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { averaging, completionLoss, type LossConfig } from './loss.ts';

const plain: LossConfig = {
  loss_type: 'dapo',
  importance_sampling_level: 'token',
  epsilon: 0.2,
  epsilon_high: null,
  delta: null,
  beta: 0,
  use_bias_correction_kl: false,
  per_device_train_batch_size: 2,
  max_completion_length: 10,
};

describe('completionLoss', () => {
  it('has gradients that are the derivative of its loss', () => {
    // Odd thousandths against round limits keep every ratio off a kink.
    const shift = fc.integer({ min: -300, max: 300 }).map((n) => (2 * n + 1) / 1000);
    const configs = fc.record({
      importance_sampling_level: fc.constantFrom('token', 'sequence'),
      epsilon_high: fc.constantFrom(null, 0.28),
      delta: fc.constantFrom(null, 1.5),
      beta: fc.constantFrom(0, 0.3),
      use_bias_correction_kl: fc.boolean(),
    });
    const tokens = fc.array(fc.record({ old: shift, reference: shift, counts: fc.boolean() }), {
      minLength: 1,
      maxLength: 6,
    });
    fc.assert(
      fc.property(configs, tokens, shift, (changes, drawn, advantage) => {
        const config = { ...plain, ...changes };
        const logprobs = drawn.map((_, i) => -1 - i);
        const input = {
          advantage,
          counted: [...drawn.keys()].filter((i) => drawn[i].counts),
          oldLogprobs: drawn.map(({ old }, i) => logprobs[i] + old),
          referenceLogprobs: drawn.map(({ reference }, i) => logprobs[i] + reference),
        };
        const lossAt = (token: number, step: number) =>
          completionLoss(config, input, logprobs.with(token, logprobs[token] + step)).loss;
        completionLoss(config, input, logprobs).gradients.forEach((gradient, token) => {
          expect(gradient).toBeCloseTo((lossAt(token, 1e-7) - lossAt(token, -1e-7)) / 2e-7, 6);
        });
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  it('clips each side at its own limit, and only against the advantage', () => {
    const config = { ...plain, epsilon_high: 0.4 };
    const logprobs = [0.7, 1.3, 1.5].map(Math.log);
    const run = (advantage: number) =>
      completionLoss(config, { advantage, counted: [0, 1, 2], oldLogprobs: [0, 0, 0] }, logprobs);
    expect(run(1)).toMatchObject({ loss: expect.closeTo(-(0.7 + 1.3 + 1.4)), clippedLow: 0, clippedHigh: 1 });
    expect(run(-1)).toMatchObject({ loss: expect.closeTo(0.8 + 1.3 + 1.5), clippedLow: 1, clippedHigh: 0 });
  });

  it('is zero, not NaN, for a fully masked completion', () => {
    const config = { ...plain, beta: 1, importance_sampling_level: 'sequence' } as const;
    const result = completionLoss(
      config,
      { advantage: 1, counted: [], oldLogprobs: [-1], referenceLogprobs: [-2] },
      [-3],
    );
    expect(result).toMatchObject({ loss: 0, kl: 0, gradients: Float64Array.of(0) });
  });
});

describe('averaging', () => {
  const lengths = [1, 3, 0, 0, 2, 4];
  it.each([
    ['grpo', [1 / 6, 1 / 18, 1 / 6, 1 / 6, 1 / 12, 1 / 24]],
    ['bnpo', [1 / 12, 1 / 12, 1 / 3, 1 / 3, 1 / 18, 1 / 18]],
    ['dr_grpo', Array(6).fill(1 / 60)],
    ['dapo', Array(6).fill(1 / 25)],
  ] as const)('weighs %s as TRL does', (loss_type, expected) => {
    expect(averaging({ ...plain, loss_type }, lengths, 25).map(({ policy }) => policy)).toEqual(expected);
  });
});
