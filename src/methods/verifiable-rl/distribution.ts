/** The policy's distribution over actions, in float64. Action j reveals slot j, and the last action is STOP. */
import { indices } from '../../base/lists.ts';
import { normalised, sum } from '../../base/statistics.ts';
import { has, type Mask } from './cases.ts';
import type { VerifiableRLConfig } from './config.ts';

type Masking = Pick<VerifiableRLConfig, 'mask_revealed'>;

export function sigmoid(logit: number): number {
  return 1 / (1 + Math.exp(-logit));
}

export function softmax(logits: readonly number[]): number[] {
  const top = Math.max(...logits);
  return normalised(logits.map((logit) => Math.exp(logit - top)));
}

function isAllowed(action: number, mask: Mask, config: Masking): boolean {
  return !config.mask_revealed || !has(mask, action);
}

export function allowedSlots(slotCount: number, mask: Mask, config: Masking): number[] {
  return indices(slotCount).filter((slot) => isAllowed(slot, mask, config));
}

/** 1 for each action that may be taken. */
export function evenWeights(actionCount: number, mask: Mask, config: Masking): number[] {
  return indices(actionCount).map((action) => Number(isAllowed(action, mask, config)));
}

/** Uniform where the network's output is not finite. */
export function policyOf(logits: Float32Array, mask: Mask, config: Masking): number[] {
  const policy = softmax([...logits].map((logit, action) => (isAllowed(action, mask, config) ? logit : -Infinity)));
  return policy.every(Number.isFinite) ? policy : softmax(evenWeights(logits.length, mask, config).map(Math.log));
}

/** The first of those that tie. */
export function likeliest(policy: readonly number[], among = indices(policy.length)): number {
  return among.reduce((best, action) => (policy[action] > policy[best] ? action : best));
}

/** The action at `draw`, from [0, 1), along the cumulative weights. */
export function drawn(weights: readonly number[], draw: number): number {
  let remaining = draw * sum(weights);
  const action = weights.findIndex((weight) => (remaining -= weight) < 0);
  return action >= 0 ? action : weights.length - 1;
}
