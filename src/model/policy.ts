/**
 * A language model on the GPU that can be sampled from, scored and trained. It sees token ids and image features, and knows no reward.
 * One call runs at a time: sampling and scoring share their buffers.
 */
import type { Gpu } from '../gpu/device.ts';
import { swap } from '../gpu/kernels/swap.ts';
import type { Allocator } from './engine/allocator.ts';
import type { Completion, RolloutRequest } from './engine/draft.ts';
import { Head } from './engine/head.ts';
import { layOut, type Layout } from './engine/layout.ts';
import { DEFAULT_BUDGET_BYTES, withinMemory, type MemoryOptions } from './engine/memory.ts';
import { Optimizer } from './engine/optimizer.ts';
import { planMemory, type Plan, type Workload } from './engine/plan.ts';
import { Sampler, type Sampling } from './engine/sampler.ts';
import { Scorer, type Objective, type Sequence, type TokenScores } from './engine/scorer.ts';
import { initialiseAdapters, loadCheckpoint, readBank, writeBank } from './engine/transfer.ts';
import { Transformer } from './engine/transformer.ts';
import { bankOf, Weights, type Bank } from './engine/weights.ts';
import type { Architecture, HostTensors, LoraConfig, PretrainedModel, TrainedWeights } from './types.ts';

export type { Completion, Objective, Plan, RolloutRequest, Sampling, Sequence, TokenScores, Workload };

export type OnProgress = (done: number, total: number) => void;

/** What the training loop asks of a policy. scripts/torch has another, for finding recipes on a CPU. */
export interface Learner extends Pick<
  Policy,
  'rollOut' | 'logprobs' | 'accumulateGradients' | 'keepReference' | 'referenceLogprobs'
> {
  readonly optimizer: Pick<Optimizer, 'steps' | 'step' | 'reset'>;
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
  readonly gate?: () => Promise<void>;
  readonly onLoadProgress?: OnProgress;
}

function banksOf({ reference }: Pick<PolicyOptions, 'reference'>): Bank[] {
  return ['values', 'gradients', 'firstMoments', 'secondMoments', ...(reference ? (['reference'] as const) : [])];
}

/** Refuses, from its config alone, a model that would not fit the budget even if it were stored in 16 bits. */
export function checkBudget(architecture: Architecture, options: Omit<PolicyOptions, 'seed'>): void {
  const limits = { budgetBytes: options.budgetBytes ?? DEFAULT_BUDGET_BYTES, maxBufferBytes: Infinity };
  planMemory(
    layOut(architecture, () => 'bf16', options),
    banksOf(options).length,
    options.workload,
    limits,
  );
}

export class Policy {
  readonly optimizer: Optimizer;
  private readonly gpu: Gpu;
  private readonly weights: Weights;
  private readonly scorer: Scorer;
  private readonly sampler: Sampler;
  /** Where the trained values are now: they trade places with the reference while that is being scored. */
  private current: Bank = 'values';
  private reading: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly allocator: Allocator,
    layout: Layout,
    private readonly banks: readonly Bank[],
    readonly plan: Plan,
    private readonly options: PolicyOptions,
  ) {
    const gpu = (this.gpu = allocator.gpu);
    const breathe = async (): Promise<void> => {
      await gpu.pace();
      await options.gate?.();
    };
    this.weights = new Weights(allocator, layout, banks, options.shardBytes ?? gpu.maxBufferBytes);
    const transformer = new Transformer(allocator, this.weights, plan, breathe);
    const head = new Head(allocator, this.weights, plan, breathe);
    this.scorer = new Scorer(transformer, head, plan);
    this.sampler = new Sampler(allocator, transformer, head, plan, layout.architecture.vocabSize);
    this.optimizer = new Optimizer(allocator, this.weights.arenas);
  }

  static async create(
    gpu: Gpu,
    { architecture, weights }: Pick<PretrainedModel, 'architecture' | 'weights'>,
    options: PolicyOptions,
  ): Promise<Policy> {
    const layout = layOut(architecture, (tensor) => weights.tensors.get(tensor)?.dtype ?? 'f32', options);
    const banks = banksOf(options);
    return withinMemory(gpu, layout, banks.length, options, async (allocator, plan) => {
      const policy = new Policy(allocator, layout, banks, plan, options);
      await gpu.finish();
      await loadCheckpoint(gpu, policy.weights, weights, (done, total) => options.onLoadProgress?.(done, total));
      await initialiseAdapters(gpu, policy.weights, options.seed);
      return policy;
    });
  }

  rollOut(requests: readonly RolloutRequest[], sampling: Sampling, onProgress?: OnProgress): Promise<Completion[]> {
    return this.sampler.run(requests, sampling, onProgress);
  }

  logprobs(sequences: readonly Sequence[], temperature = 1): Promise<TokenScores[]> {
    return this.scorer.run(sequences, temperature);
  }

  /** Adds the objective's gradient to what `optimizer.step` will apply, and returns the scores that it was taken at. */
  accumulateGradients(
    sequences: readonly Sequence[],
    objective: Objective,
    temperature = 1,
    onProgress?: OnProgress,
  ): Promise<TokenScores[]> {
    return this.scorer.run(sequences, temperature, objective, onProgress);
  }

  /** Makes the present weights the reference policy. Under LoRA that copies the adapter alone. */
  keepReference(): void {
    for (const arena of this.weights.arenas) this.gpu.copy(bankOf(arena, 'values'), bankOf(arena, 'reference'));
  }

  async referenceLogprobs(sequences: readonly Sequence[], temperature = 1): Promise<TokenScores[]> {
    const exchange = async (current: Bank): Promise<void> => {
      // Otherwise a reader would get some tensors of each.
      await this.reading;
      for (const arena of this.weights.arenas) swap(this.gpu, bankOf(arena, 'values'), bankOf(arena, 'reference'));
      this.current = current;
    };
    await exchange('reference');
    try {
      return await this.logprobs(sequences, temperature);
    } finally {
      await exchange('values');
    }
  }

  /** The policy must be idle, or held at its gate. */
  async trainedWeights(): Promise<TrainedWeights> {
    const tensors = readBank(this.gpu, this.weights, this.current);
    this.reading = Promise.allSettled([this.reading, tensors]).then(() => undefined);
    return { lora: this.options.lora, tensors: await tensors };
  }

  /** Replaces every trained tensor. */
  load(tensors: HostTensors): Promise<void> {
    return writeBank(this.gpu, this.weights, 'values', tensors);
  }

  /** Under the trained tensors' names. */
  gradients(): Promise<HostTensors> {
    return readBank(this.gpu, this.weights, 'gradients');
  }

  /** Adam's moments and any reference policy, each named `<bank>.<tensor>`. */
  async optimizerState(): Promise<HostTensors> {
    const banks = await Promise.all(
      this.savedBanks().map((bank) => readBank(this.gpu, this.weights, bank, `${bank}.`)),
    );
    return new Map(banks.flatMap((tensors) => [...tensors]));
  }

  async loadOptimizerState(tensors: HostTensors): Promise<void> {
    for (const bank of this.savedBanks()) await writeBank(this.gpu, this.weights, bank, tensors, `${bank}.`);
  }

  dispose(): void {
    this.allocator.freeAll();
  }

  private savedBanks(): Bank[] {
    return this.banks.filter((bank) => bank !== 'values' && bank !== 'gradients');
  }
}
