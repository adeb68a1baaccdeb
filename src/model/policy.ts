/**
 * Who computes: a language model that can be sampled from, scored and trained. It sees token ids and image features,
 * and knows no reward. The studio's own is `Engine`; scripts/torch has another, for finding recipes on a CPU.
 */
import type { Completion, RolloutRequest } from './engine/draft.ts';
import type { StepSettings } from './engine/optimizer.ts';
import type { MemoryOptions, Plan, Workload } from './engine/plan.ts';
import type { Sampling } from './engine/sampler.ts';
import type { Objective, Sequence, TokenScores } from './engine/scorer.ts';
import type { HostTensors, LoraConfig, PretrainedModel, TrainedWeights } from './types.ts';

export type { Completion, Objective, Plan, RolloutRequest, Sampling, Sequence, TokenScores, Workload };

export type OnProgress = (done: number, total: number) => void;

/** One call runs at a time. A temperature is 1 by default. */
export interface Policy {
  rollOut(requests: readonly RolloutRequest[], sampling: Sampling, onProgress?: OnProgress): Promise<Completion[]>;
  logprobs(sequences: readonly Sequence[], temperature?: number): Promise<TokenScores[]>;
  /** Makes the present weights the reference policy. It needs `PolicyOptions.reference`. */
  keepReference(): void;
  referenceLogprobs(sequences: readonly Sequence[], temperature?: number): Promise<TokenScores[]>;
  /** Adds the objective's gradient to what `optimizer.step` will apply, and returns the scores that it was taken at. */
  accumulateGradients(
    sequences: readonly Sequence[],
    objective: Objective,
    temperature?: number,
    onProgress?: OnProgress,
  ): Promise<TokenScores[]>;
  /** AdamW, with clipping by the global norm. */
  readonly optimizer: {
    /** Updates applied so far, for Adam's bias correction. */
    steps: number;
    /**
     * Applies the accumulated gradients, clears them, and returns their norm before clipping.
     * If that is not finite, nothing is applied.
     */
    step(settings: StepSettings): Promise<number>;
    /** Forgets all history, as a new optimiser would. */
    reset(): void;
  };
  /** The policy must be idle, or held at its gate. */
  trainedWeights(): Promise<TrainedWeights>;
  /** Replaces every trained tensor. */
  load(tensors: HostTensors): Promise<void>;
  /** Of each trained tensor, `firstMoments.NAME`, `secondMoments.NAME` and, with a reference policy, `reference.NAME`. */
  optimizerState(): Promise<HostTensors>;
  loadOptimizerState(tensors: HostTensors): Promise<void>;
  dispose(): void;
}

export interface PolicyOptions extends MemoryOptions {
  /** Without it, every weight of the decoder is trained. */
  readonly lora?: LoraConfig;
  readonly inFourBits?: boolean;
  /** Draws the adapter's first values. */
  readonly seed: number;
  /** Overrides the size above which a matrix is sharded. */
  readonly shardBytes?: number;
  /** Makes room for a second copy of the trained weights; see `keepReference`. */
  readonly reference?: boolean;
  /** Awaited between layers. It may hold the work up, or throw to abandon it. */
  readonly gate?: () => Promise<void> | void;
  readonly onLoadProgress?: OnProgress;
}

export type OpenPolicy = (model: PretrainedModel, options: PolicyOptions) => Promise<Policy>;
