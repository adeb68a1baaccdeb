/**
 * One GRPO step, as every contender is given it: sample each prompt's rollouts at temperature 1, subtract the group's mean
 * reward, take the gradient of the mean of -advantage * logprob over all tokens, clip it to 1, and step AdamW on the adapter.
 */
import { SMOLLM2_135M } from '../src/base/model-names.ts';
import { Random } from '../src/base/random.ts';
import { mean } from '../src/base/statistics.ts';
import { elementCount } from '../src/model/dtypes.ts';
import { projectionModules } from '../src/model/tensor-names.ts';
import {
  loraTensorName,
  PROJECTIONS,
  type Architecture,
  type HostTensor,
  type HostTensors,
  type LoraConfig,
  type PretrainedModel,
} from '../src/model/types.ts';
import { knownModel } from '../src/runs/estimate/known-models.ts';
import { randomModel } from './random-model.ts';

export interface StepSize {
  /** A well-known model's Hub id, for its shape. */
  readonly model: string;
  /** In place of its own. */
  readonly cut?: Partial<Architecture>;
  readonly prompts: number;
  readonly rolloutsPerPrompt: number;
  readonly promptTokens: number;
  readonly completionTokens: number;
}

export const REFERENCE_STEP: StepSize = {
  model: SMOLLM2_135M,
  prompts: 8,
  rolloutsPerPrompt: 8,
  promptTokens: 256,
  completionTokens: 96,
};

/** The job that most users bring. */
export const LONG_STEP: StepSize = { ...REFERENCE_STEP, model: 'Qwen/Qwen3-0.6B', completionTokens: 512 };

export const LORA: LoraConfig = { rank: 16, alpha: 32, rankStabilised: false, targets: PROJECTIONS };
export const ADAM = { learningRate: 1e-6, beta1: 0.9, beta2: 0.999, epsilon: 1e-8 };

export interface StepProblem extends StepSize {
  readonly shape: string;
  readonly base: PretrainedModel;
  /** Under PEFT's names. B is not zero, so that a check sees the adapter at work. */
  readonly adapter: HostTensors;
  readonly promptIds: readonly (readonly number[])[];
}

/** Rollouts are in the order of their prompts. */
export interface StepOutcome {
  readonly completionIds: readonly (readonly number[])[];
  /** As the sampler had them. */
  readonly logprobs: readonly (readonly number[])[];
  /** Before clipping. */
  readonly gradNorm: number;
}

export interface StepContender {
  readonly name: string;
  /** Whether it computes in 16 bits, and is held to a looser check. */
  readonly isHalfPrecision?: boolean;
  /** Resolves once the weights have changed. */
  step(): Promise<StepOutcome>;
  dispose(): void;
}

function randomAdapter(architecture: Architecture, random: Random): HostTensors {
  const tensors = new Map<string, HostTensor>();
  for (let layer = 0; layer < architecture.layers; layer++) {
    for (const { module, inputs, outputs } of projectionModules(architecture, layer)) {
      const shapes = { A: [LORA.rank, inputs], B: [outputs, LORA.rank] };
      for (const half of ['A', 'B'] as const) {
        const data = new Float32Array(elementCount(shapes[half])).map(() => 0.04 * (2 * random.next() - 1));
        tensors.set(loraTensorName(module, half), { shape: shapes[half], data });
      }
    }
  }
  return tensors;
}

export function stepProblem(size: StepSize): StepProblem {
  const { model, cut, prompts, rolloutsPerPrompt, promptTokens, completionTokens } = size;
  const architecture = { ...knownModel(model)!.architecture, ...cut };
  const { layers, vocabSize } = architecture;
  const random = new Random(0);
  const name = model.replace(/^.*\/|-Instruct$/g, '');
  return {
    ...size,
    shape:
      `${name}, ${layers} ${layers === 1 ? 'layer' : 'layers'}, vocabulary ${vocabSize}, LoRA rank ${LORA.rank}, ` +
      `${prompts}x${rolloutsPerPrompt} rollouts, ${promptTokens}+${completionTokens} tokens`,
    base: randomModel(architecture),
    promptIds: Array.from({ length: prompts }, () =>
      Array.from({ length: promptTokens }, () => random.integer(vocabSize)),
    ),
    adapter: randomAdapter(architecture, random),
  };
}

/** High token ids are rewarded, so that no group is flat and every rollout gets its backward pass. */
export function rewardOf({ base }: StepProblem, completionIds: readonly number[]): number {
  return mean(completionIds) / base.architecture.vocabSize;
}

/** For each rollout, the loss's gradient with respect to the log-probability of any of its tokens. */
export function logprobGradientsOf(problem: StepProblem, completionIds: StepOutcome['completionIds']): number[] {
  const { rolloutsPerPrompt: group, completionTokens } = problem;
  const rewards = completionIds.map((ids) => rewardOf(problem, ids));
  return rewards.map((reward, rollout) => {
    const first = rollout - (rollout % group);
    return -(reward - mean(rewards.slice(first, first + group))) / (rewards.length * completionTokens);
  });
}

/** Each rollout's prompt. */
export function rolloutPrompts({ promptIds, rolloutsPerPrompt }: StepProblem): (readonly number[])[] {
  return promptIds.flatMap((ids) => Array.from({ length: rolloutsPerPrompt }, () => ids));
}
