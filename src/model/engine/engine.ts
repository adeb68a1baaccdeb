/** The engine's one facade: a `Policy` on either device. Sampling and scoring share their buffers, so one call runs at a time. */
import type { Gpu } from '../../gpu/device.ts';
import { swap } from '../../gpu/kernels/swap.ts';
import { tune } from '../../gpu/tuning.ts';
import type { OnProgress, Policy, PolicyOptions } from '../policy.ts';
import type { HostTensors, PretrainedModel, TrainedWeights } from '../types.ts';
import type { Allocator } from './allocator.ts';
import type { Completion, RolloutRequest } from './draft.ts';
import { Head } from './head.ts';
import { layOut, type WeightLayout } from './layout.ts';
import { banksOf, type FrozenOptions } from './needs.ts';
import { Optimizer } from './optimizer.ts';
import { withinMemory, type Plan } from './plan.ts';
import { Sampler, type OnTokens, type Sampling } from './sampler.ts';
import { Scorer, type Objective, type Sequence, type TokenScores } from './scorer.ts';
import { initialAdapter, loadCheckpoint, readBank, writeBank } from './transfer.ts';
import { Transformer, type Batch } from './transformer.ts';
import { bankOf, savedBanks, Weights, type Bank } from './weights.ts';

interface BorrowingOptions extends FrozenOptions {
  /** An engine on the same GPU with the same base, whose weights are then shared, and outlast either alone. */
  readonly lender?: Engine;
}

type EngineOptions = PolicyOptions | BorrowingOptions;

function isFrozen(options: EngineOptions): options is BorrowingOptions {
  return 'learns' in options;
}

/** More would take a slow card seconds to time, and change no choice. */
const MOST_REHEARSED_ROWS = 2048;
/** A wave shrinks through these as its rollouts end. */
const SMALLER_WAVES = [32, 8, 1];

/** The passes that take a run's time, the longest first. */
function rehearse(transformer: Transformer, head: Head, { wave, rows }: Plan, learns: boolean): void {
  const pass = (purpose: Batch['purpose'], count: number): void => {
    transformer.rehearse(purpose, count);
    if (purpose !== 'prefill') head.rehearse(count, purpose === 'training');
  };
  pass('decoding', wave);
  pass(learns ? 'training' : 'prefill', Math.min(rows, MOST_REHEARSED_ROWS));
  for (const count of SMALLER_WAVES) if (2 * count <= wave) pass('decoding', count);
}

export class Engine implements Policy {
  readonly optimizer: Optimizer;
  private readonly gpu: Gpu;
  private readonly weights: Weights;
  private readonly rehearse: () => void;
  private readonly scorer: Scorer;
  private readonly sampler: Sampler;
  private readonly savedBanks: readonly Bank[];
  /** Where the trained values are now: they trade places with the reference while that is being scored. */
  private current: Bank = 'values';
  private reading: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly allocator: Allocator,
    layout: WeightLayout,
    readonly plan: Plan,
    private readonly options: EngineOptions,
  ) {
    const gpu = (this.gpu = allocator.gpu);
    const yieldTurn = async (): Promise<void> => {
      await gpu.pace();
      await options.gate?.();
    };
    const lender = isFrozen(options) ? options.lender?.weights : undefined;
    this.savedBanks = isFrozen(options) ? [] : savedBanks(options);
    this.weights = new Weights(allocator, layout, banksOf(options), options.shardBytes ?? gpu.maxBufferBytes, lender);
    const transformer = new Transformer(allocator, this.weights, plan, yieldTurn);
    const head = new Head(allocator, this.weights, plan, yieldTurn);
    this.rehearse = () => rehearse(transformer, head, plan, layout.learns);
    this.scorer = new Scorer(transformer, head, plan);
    this.sampler = new Sampler(allocator, transformer, head, plan, layout.architecture.vocabSize);
    this.optimizer = new Optimizer(allocator, layout.learns ? this.weights.arenas : [], () => this.sampler.forget());
  }

  static async create(
    gpu: Gpu,
    { architecture, weights }: Pick<PretrainedModel, 'architecture' | 'weights'>,
    options: EngineOptions,
  ): Promise<Engine> {
    const layout = layOut(architecture, (tensor) => weights.tensors.get(tensor)?.dtype ?? 'f32', options);
    return withinMemory(gpu, layout, banksOf(options).length, options, async (allocator, plan) => {
      const engine = new Engine(allocator, layout, plan, options);
      await gpu.finish();
      // Its buffers are still all zeros, and so stay.
      await tune(gpu, engine.rehearse, options.gate);
      const isLent = isFrozen(options) && options.lender;
      if (!isLent) await loadCheckpoint(gpu, engine.weights, weights, (...at) => options.onLoadProgress?.(...at));
      const adapter = isFrozen(options) ? options.adapter : options.lora && initialAdapter(layout, options.seed);
      if (adapter) await engine.load(adapter);
      return engine;
    });
  }

  rollOut(
    requests: readonly RolloutRequest[],
    sampling: Sampling,
    onProgress?: OnProgress,
    onTokens?: OnTokens,
  ): Promise<Completion[]> {
    return this.sampler.run(requests, sampling, onProgress, onTokens);
  }

  logprobs(sequences: readonly Sequence[], temperature = 1): Promise<TokenScores[]> {
    this.sampler.forget();
    return this.scorer.run(sequences, temperature);
  }

  accumulateGradients(
    sequences: readonly Sequence[],
    objective: Objective,
    temperature = 1,
    onProgress?: OnProgress,
  ): Promise<TokenScores[]> {
    this.sampler.forget();
    return this.scorer.run(sequences, temperature, objective, onProgress);
  }

  /** Under LoRA this copies the adapter alone. */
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

  async trainedWeights(): Promise<TrainedWeights> {
    return { lora: this.options.lora, tensors: await this.read('values') };
  }

  load(tensors: HostTensors): Promise<void> {
    this.sampler.forget();
    return writeBank(this.gpu, this.weights, 'values', tensors);
  }

  /** Under the trained tensors' names. */
  gradients(): Promise<HostTensors> {
    return readBank(this.gpu, this.weights, 'gradients');
  }

  async optimizerState(): Promise<HostTensors> {
    const banks = await Promise.all(this.savedBanks.map((bank) => this.read(bank, `${bank}.`)));
    return new Map(banks.flatMap((tensors) => [...tensors]));
  }

  async loadOptimizerState(tensors: HostTensors): Promise<void> {
    for (const bank of this.savedBanks) await writeBank(this.gpu, this.weights, bank, tensors, `${bank}.`);
  }

  dispose(): void {
    this.allocator.freeAll();
  }

  /** Wherever the bank's contents are now. */
  private read(bank: Bank, prefix?: string): Promise<HostTensors> {
    const place = bank === 'values' ? this.current : bank === this.current ? 'values' : bank;
    const tensors = readBank(this.gpu, this.weights, place, prefix);
    this.reading = Promise.allSettled([this.reading, tensors]).then(() => undefined);
    return tensors;
  }
}
