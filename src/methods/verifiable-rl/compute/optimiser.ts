/** The losses, as their gradients at the logits, and PyTorch's Adam with `clip_grad_norm_`. A step reads nothing back. */
import * as tf from '@tensorflow/tfjs';
import { maskRows, type State } from '../cases.ts';
import type { VerifiableRLConfig } from '../config.ts';
import { ConfigError } from '../errors.ts';
import type { Example } from '../replay.ts';
import type { Widths } from '../weights.ts';
import type { Device } from './device.ts';
import { Network } from './network.ts';

/** From a batch's logits to the gradient of each row's loss at them. */
export type LossGradient = (logits: tf.Tensor) => tf.Tensor;

export interface OptimiserState {
  readonly weights: Float32Array;
  readonly mean: Float32Array;
  readonly square: Float32Array;
  readonly steps: number;
}

const [BETA_1, BETA_2, EPSILON] = [0.9, 0.999, 1e-8];

export class Optimiser {
  readonly network: Network;
  private mean: tf.Tensor;
  private square: tf.Tensor;
  private steps: number;

  constructor(device: Device, widths: Widths, start: Float32Array | OptimiserState) {
    const zeros = (like: Float32Array): Float32Array => new Float32Array(like.length);
    const state = 'steps' in start ? start : { weights: start, mean: zeros(start), square: zeros(start), steps: 0 };
    this.network = new Network(device, widths, state.weights);
    [this.mean, this.square] = device.run(() => [tf.tensor1d(state.mean), tf.tensor1d(state.square)]);
    this.steps = state.steps;
  }

  /** Descends the mean loss of a batch. A `clip` of null or 0 is none. */
  step(states: Float32Array, lossGradient: LossGradient, { rate, clip }: { rate: number; clip?: number | null }): void {
    const { network } = this;
    network.device.run(() => {
      const activations = network.activations(states);
      const logits = activations[activations.length - 1];
      let gradient = network.gradient(activations, tf.div(lossGradient(logits), logits.shape[0]));
      if (clip && clip > 0) {
        const norm = tf.sqrt(tf.sum(tf.square(gradient)));
        gradient = tf.mul(gradient, tf.minimum(1, tf.div(clip, tf.add(norm, 1e-6))));
      }
      const mean = tf.add(tf.mul(this.mean, BETA_1), tf.mul(gradient, 1 - BETA_1));
      const square = tf.add(tf.mul(this.square, BETA_2), tf.mul(tf.square(gradient), 1 - BETA_2));
      this.steps++;
      // Both corrections for the moments' start at zero are folded into scalars.
      const spread = Math.sqrt(1 - BETA_2 ** this.steps);
      const direction = tf.div(mean, tf.add(tf.sqrt(square), EPSILON * spread));
      network.replaceWeights(tf.sub(network.weights, tf.mul(direction, (rate * spread) / (1 - BETA_1 ** this.steps))));
      tf.dispose([this.mean, this.square]);
      [this.mean, this.square] = [tf.keep(mean), tf.keep(square)];
    });
  }

  async state(): Promise<OptimiserState> {
    const { network, steps } = this;
    const [weights, mean, square] = await network.device.read(() => [network.weights, this.mean, this.square]);
    if (!weights.every(Number.isFinite)) {
      throw new ConfigError(
        'Training made weights that are not finite. Lower the learning rates or scale the features.',
      );
    }
    return { weights: weights.slice(), mean, square, steps };
  }

  dispose(): void {
    this.network.dispose();
    tf.dispose([this.mean, this.square]);
  }
}

/** Added to the logit of an action that is ruled out. */
export const BARRED = -1e9;

export function labelColumn(batch: readonly State[], labels: Uint8Array): tf.Tensor {
  return tf.tensor2d(Float32Array.from(batch.map(({ row }) => labels[row])), [batch.length, 1]);
}

/** Binary cross-entropy. */
export function classifierGradient(batch: readonly State[], labels: Uint8Array): LossGradient {
  return (logits) => tf.sub(tf.sigmoid(logits), labelColumn(batch, labels));
}

/**
 * think-reason-learn's loss is -sum(target * ln(policy + 1e-8)). Over cases that look alike it learns their
 * mean target, which favours the action that is most often best: a test that matters for one case in ten is never
 * ordered. `expected_return` minimises sum(policy * (ln(policy) - advantage)), the same divergence the other way
 * round. That is linear in the returns, so it learns the softmax of their means.
 */
export function policyGradient(batch: readonly Example[], config: VerifiableRLConfig): LossGradient {
  return (logits) => {
    const actionCount = logits.shape[1]!;
    const values = new Float32Array(logits.size);
    batch.forEach(({ target }, index) => values.set(target, index * actionCount));
    const targets = tf.tensor(values, logits.shape);
    const masks = batch.map(({ mask }) => mask);
    const policy = tf.softmax(
      config.mask_revealed
        ? tf.add(logits, tf.mul(tf.tensor(maskRows(masks, actionCount), logits.shape), BARRED))
        : logits,
    );
    const floored = tf.add(policy, 1e-8);
    const gradientAtPolicy = config.expected_return
      ? tf.sub(tf.log(floored), targets)
      : tf.neg(tf.div(targets, floored));
    const weighted = tf.mul(policy, gradientAtPolicy);
    return tf.sub(weighted, tf.mul(policy, tf.sum(weighted, 1, true)));
  };
}
