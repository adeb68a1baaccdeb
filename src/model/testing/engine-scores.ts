/** Scores and gradients from the engine, in the form that the references give them. */
import { expect, onTestFinished, type TestContext } from 'vitest';
import type { Gpu } from '../../gpu/device.ts';
import { Engine } from '../engine/engine.ts';
import type { PolicyOptions, Sequence } from '../policy.ts';
import type { HostTensors, ImageFeatures, PretrainedModel, TrainedWeights } from '../types.ts';
import { largestDifference, worstTensor } from './comparison.ts';

/** The objective is the sum of each token's log-probability and entropy, times these weights. */
export interface WeightedSequence {
  readonly prompt_ids: readonly number[];
  readonly completion_ids: readonly number[];
  readonly logprob_weights: readonly number[];
  readonly entropy_weights: readonly number[];
  /** Under a grammar, the ids that each token was drawn from. */
  readonly allowed_ids?: readonly (readonly number[])[];
  readonly features?: readonly ImageFeatures[];
}

export interface Scored {
  /** [sequence][token] */
  readonly logprobs: readonly ArrayLike<number>[];
  readonly entropies: readonly ArrayLike<number>[];
  readonly gradients: HostTensors;
}

type Model = Pick<PretrainedModel, 'architecture' | 'weights'>;

/** A policy that lasts as long as the running test. With no adapter, every weight is trained. */
export async function testPolicy(
  gpu: Gpu,
  model: Model,
  adapter: TrainedWeights | undefined,
  sequenceLength: number,
  options: Partial<PolicyOptions> = {},
): Promise<Engine> {
  const workload = { sequenceLength, rollouts: 1, trainingTokens: 4 * sequenceLength };
  const policy = await Engine.create(gpu, model, { lora: adapter?.lora, seed: 0, workload, ...options });
  onTestFinished(() => policy.dispose());
  if (adapter) await policy.load(adapter.tensors);
  return policy;
}

export function sequenceOf({ prompt_ids, completion_ids, allowed_ids, features }: WeightedSequence): Sequence {
  const allowed = allowed_ids?.map((listed) => ({ size: listed.length, listed }));
  return { promptIds: prompt_ids, completionIds: completion_ids, allowed, images: features };
}

export async function engineScores(
  policy: Engine,
  sequences: readonly WeightedSequence[],
  temperature: number,
): Promise<Scored> {
  const gradients = sequences.map((sequence) => ({
    logprobs: sequence.logprob_weights,
    entropies: sequence.entropy_weights,
  }));
  const objective = { readsLogprobs: false, gradients: (index: number) => gradients[index] };
  const scores = await policy.accumulateGradients(sequences.map(sequenceOf), objective, temperature);
  return {
    logprobs: scores.map(({ logprobs }) => logprobs),
    entropies: scores.map(({ entropies }) => entropies),
    gradients: await policy.gradients(),
  };
}

/** Scores within 1e-4, and each gradient within 1e-3 of its norm. The verbose reporter shows the errors. */
export async function expectSameScores(found: Scored, expected: Scored, { annotate }: TestContext): Promise<void> {
  const logprobs = largestDifference(found.logprobs, expected.logprobs);
  const gradient = worstTensor(found.gradients, expected.gradients);
  await annotate(`log-probabilities ${logprobs.toExponential(1)}, gradients ${gradient.error.toExponential(1)}`);
  expect(logprobs).toBeLessThan(1e-4);
  expect(largestDifference(found.entropies, expected.entropies)).toBeLessThan(1e-4);
  expect(gradient.error, gradient.name).toBeLessThan(1e-3);
}
