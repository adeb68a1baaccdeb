/**
 * GRPO's loss and its derivative with respect to each token's log-probability, in TRL's terms:
 *
 *   token loss = -min(min(ratio, delta) * advantage, clip(ratio) * advantage) + beta * kl
 *
 * The loss types differ only in how they average it. The engine carries the derivative from here to the weights.
 */
import { sum } from '../base/statistics.ts';
import type { SharedConfig } from '../config/keys.ts';

export type LossConfig = Pick<
  SharedConfig,
  | 'loss_type'
  | 'importance_sampling_level'
  | 'epsilon'
  | 'epsilon_high'
  | 'delta'
  | 'beta'
  | 'use_bias_correction_kl'
  | 'per_device_train_batch_size'
  | 'max_completion_length'
>;

export interface LossInput {
  readonly advantage: number;
  /** The completion tokens that the loss mask lets count. */
  readonly counted: readonly number[];
  /** Absent when the policy has not moved since the rollout, so that the ratio is 1. */
  readonly oldLogprobs?: readonly number[];
  /** Absent when beta is 0. */
  readonly referenceLogprobs?: readonly number[];
}

/** Sums over a completion's counted tokens, before any averaging. */
export interface CompletionLoss {
  readonly loss: number;
  readonly kl: number;
  readonly clippedLow: number;
  readonly clippedHigh: number;
  /** d loss / d logprob, for every completion token. */
  readonly gradients: Float64Array;
}

export function completionLoss(config: LossConfig, input: LossInput, logprobs: ArrayLike<number>): CompletionLoss {
  const { advantage, counted, oldLogprobs, referenceLogprobs } = input;
  const { beta } = config;
  const [low, high] = [1 - config.epsilon, 1 + (config.epsilon_high ?? config.epsilon)];
  const cap = config.delta ?? Infinity;
  const shared = config.importance_sampling_level === 'sequence';
  const logRatio = (token: number): number => (oldLogprobs ? logprobs[token] - oldLogprobs[token] : 0);
  const meanLogRatio = sum(counted.map(logRatio)) / Math.max(counted.length, 1);

  const result = { loss: 0, kl: 0, clippedLow: 0, clippedHigh: 0, gradients: new Float64Array(logprobs.length) };
  let sharedGradient = 0;
  for (const token of counted) {
    const ratio = Math.exp(shared ? meanLogRatio : logRatio(token));
    const plain = Math.min(ratio, cap) * advantage;
    const clipped = Math.min(Math.max(ratio, low), high) * advantage;
    const follows = plain <= clipped ? ratio <= cap : ratio >= low && ratio <= high;
    /** d loss / d log ratio */
    let ratioGradient = follows ? -advantage * ratio : 0;
    result.loss -= Math.min(plain, clipped);
    if (ratio < low && advantage < 0) result.clippedLow++;
    if (ratio > high && advantage > 0) result.clippedHigh++;

    if (referenceLogprobs) {
      const gap = referenceLogprobs[token] - logprobs[token];
      const correction = config.use_bias_correction_kl ? ratio : 1;
      const kl = (Math.expm1(gap) - gap) * correction;
      result.kl += kl;
      result.loss += beta * kl;
      result.gradients[token] -= beta * Math.expm1(gap) * correction;
      if (config.use_bias_correction_kl) ratioGradient += beta * kl;
    }
    if (shared) sharedGradient += ratioGradient / counted.length;
    else result.gradients[token] += ratioGradient;
  }
  for (const token of counted) result.gradients[token] += sharedGradient;
  return result;
}

/** What each completion's sums are multiplied by in one update's loss. */
export interface Averaging {
  readonly policy: number;
  readonly entropy: number;
}

/**
 * `lengths` counts the tokens of each completion in the update, and `batchTokens` those of the whole batch of rollouts.
 * Only `bnpo` depends on per_device_train_batch_size. The entropy bonus is a mean over the update's tokens, or under
 * `bnpo` over the same runs as the policy term.
 */
export function averaging(config: LossConfig, lengths: readonly number[], batchTokens: number): Averaging[] {
  const run = config.per_device_train_batch_size;
  const perToken = 1 / Math.max(sum(lengths), 1);
  return lengths.map((length, i) => {
    switch (config.loss_type) {
      case 'grpo':
        return { policy: 1 / (Math.max(length, 1) * lengths.length), entropy: perToken };
      case 'dr_grpo':
        return { policy: 1 / (config.max_completion_length * lengths.length), entropy: perToken };
      case 'dapo':
        return { policy: 1 / Math.max(batchTokens, 1), entropy: perToken };
      case 'bnpo': {
        const first = i - (i % run);
        const weight = 1 / (Math.max(sum(lengths.slice(first, first + run)), 1) * Math.ceil(lengths.length / run));
        return { policy: weight, entropy: weight };
      }
    }
  });
}
