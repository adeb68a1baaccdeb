/** The losses, as their slopes at the logits. */
import * as tf from '@tensorflow/tfjs';
import type { VerifiableRLConfig } from '../config.ts';
import { maskRows, type State } from '../masks.ts';
import type { Example } from '../replay.ts';
import type { Slope } from './learner.ts';

/** Added to the logit of an action that is ruled out. */
export const BARRED = -1e9;

export function labelColumn(batch: readonly State[], labels: Uint8Array): tf.Tensor {
  return tf.tensor2d(Float32Array.from(batch.map(({ row }) => labels[row])), [batch.length, 1]);
}

/** Binary cross-entropy. */
export function classifierSlope(batch: readonly State[], labels: Uint8Array): Slope {
  return (logits) => tf.sub(tf.sigmoid(logits), labelColumn(batch, labels));
}

/**
 * Upstream's loss is -sum(target * ln(policy + 1e-8)). Over cases that look alike it learns their mean target, which
 * favours the action that is most often best: a test that matters for one case in ten is never ordered.
 * `expected_return` minimises sum(policy * (ln(policy) - advantage)), the same divergence the other way round. That is
 * linear in the returns, so it learns the softmax of their means.
 */
export function policySlope(batch: readonly Example[], config: VerifiableRLConfig): Slope {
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
    const slopeAtPolicy = config.expected_return ? tf.sub(tf.log(floored), targets) : tf.neg(tf.div(targets, floored));
    const weighted = tf.mul(policy, slopeAtPolicy);
    return tf.sub(weighted, tf.mul(policy, tf.sum(weighted, 1, true)));
  };
}
