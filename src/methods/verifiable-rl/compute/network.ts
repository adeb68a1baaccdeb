/** A four-layer perceptron on a device. Its weights are one vector, so that Adam and clipping are a few operations. */
import * as tf from '@tensorflow/tfjs';
import { partsOf, type Part, type Widths } from '../weights.ts';
import type { Device } from './device.ts';

const LAYERS = 4;

export class Network {
  weights: tf.Tensor;
  private readonly parts: readonly Part[];

  constructor(
    readonly device: Device,
    readonly widths: Widths,
    weights: Float32Array,
  ) {
    this.parts = partsOf(widths);
    this.weights = device.run(() => tf.tensor1d(weights));
  }

  replaceWeights(weights: tf.Tensor): void {
    this.weights.dispose();
    this.weights = tf.keep(weights);
  }

  /** The input, [rows, inputs], and then each layer's output. The last is the logits. */
  activations(states: Float32Array): tf.Tensor[] {
    const activations: tf.Tensor[] = [this.input(states)];
    for (let layer = 0; layer < LAYERS; layer++) activations.push(this.apply(layer, activations[layer]));
    return activations;
  }

  logits(states: Float32Array): tf.Tensor {
    return this.activations(states)[LAYERS];
  }

  /** The gradient of the weights, given the loss's at the logits. */
  gradient(activations: readonly tf.Tensor[], gradientAtLogits: tf.Tensor): tf.Tensor {
    const { device } = this;
    const ones = tf.ones([1, gradientAtLogits.shape[0]]);
    const parts: tf.Tensor[] = [];
    for (let layer = LAYERS - 1, incoming = gradientAtLogits; layer >= 0; layer--) {
      parts.unshift(device.product(incoming, activations[layer], { transposeA: true }), device.product(ones, incoming));
      if (layer > 0) incoming = tf.mul(device.product(incoming, this.part(2 * layer)), tf.step(activations[layer]));
    }
    return tf.concat(parts.map((part) => tf.reshape(part, [-1])));
  }

  /**
   * A state vector is the sum of its slots' own, so the first layer need see each slot of a case only once, however
   * many masks follow. `singles` is [cases, slots, inputs]: the states with one slot revealed.
   * The result takes masks, [cases * k, slots], to logits, [cases * k, outputs].
   */
  byMask(singles: Float32Array, slotCount: number): (masks: tf.Tensor) => tf.Tensor {
    const { device } = this;
    const flat = device.product(this.input(singles), this.part(0), { transposeB: true });
    const shares = tf.reshape(flat, [-1, slotCount, this.widths[1]]);
    return (masks) =>
      tf.tidy(() => {
        const grouped = tf.reshape(masks, [shares.shape[0], -1, slotCount]);
        const first = device.product(grouped, shares, { bias: this.part(1), relu: true });
        let values = tf.reshape(first, [-1, this.widths[1]]);
        for (let layer = 1; layer < LAYERS; layer++) values = this.apply(layer, values);
        return values;
      });
  }

  dispose(): void {
    this.weights.dispose();
  }

  private input(states: Float32Array): tf.Tensor {
    return tf.tensor2d(states, [states.length / this.widths[0], this.widths[0]]);
  }

  private part(index: number): tf.Tensor {
    const { start, end, shape } = this.parts[index];
    return tf.reshape(tf.slice(this.weights, start, end - start), shape);
  }

  private apply(layer: number, input: tf.Tensor): tf.Tensor {
    const options = { transposeB: true, bias: this.part(2 * layer + 1), relu: layer < LAYERS - 1 };
    return this.device.product(input, this.part(2 * layer), options);
  }
}
