/**
 * A frozen model on the GPU. It runs the kernels that train, with no gradients and no optimiser, and its weights keep
 * the type that they are stored in. Calls wait their turn, since they share buffers.
 */
import { InputError } from '../base/errors.ts';
import type { Gpu } from '../gpu/device.ts';
import type { SamplingSettings } from '../gpu/kernels/sample.ts';
import type { Allocator } from './engine/allocator.ts';
import { completionText, type Completion, type RolloutRequest } from './engine/draft.ts';
import { compileGrammar, type Grammar } from './engine/grammar.ts';
import { Head } from './engine/head.ts';
import { layOut, type Layout } from './engine/layout.ts';
import { DEFAULT_BUDGET_BYTES, withinMemory } from './engine/memory.ts';
import { planMemory, type Plan, type Sizes } from './engine/plan.ts';
import { Sampler, type OnTokens } from './engine/sampler.ts';
import { Scorer, type Sequence, type TokenScores } from './engine/scorer.ts';
import { loadCheckpoint, writeBank } from './engine/transfer.ts';
import { Transformer } from './engine/transformer.ts';
import { Weights } from './engine/weights.ts';
import type { OnProgress } from './policy.ts';
import type { Architecture, GrammarPart, Tokenizer } from './types.ts';
import type { OpenedModel } from '../runs/open-model.ts';

export interface GeneratorOptions {
  /** The longest prompt and completion together. It is cut to the model's positions. */
  readonly sequenceLength: number;
  /** How many completions are wanted at once. More than this only take more passes. */
  readonly rollouts: number;
  /** 2 GiB by default. */
  readonly budgetBytes?: number;
  readonly inFourBits?: boolean;
  /** Overrides the plan's choices. */
  readonly sizes?: Partial<Sizes>;
  /** Generators on the same GPU. If one has the same base, its weights are shared, and outlast either alone. */
  readonly beside?: readonly TextGenerator[];
  readonly onLoadProgress?: OnProgress;
  /** Abandons the loading. */
  readonly signal?: AbortSignal;
}

export interface GenerateOptions extends SamplingSettings {
  readonly maxTokens: number;
  /** Compiled once for each array. */
  readonly grammar?: readonly GrammarPart[];
  /** The call rejects with its reason, within a layer. The generator stays usable. */
  readonly signal?: AbortSignal;
  readonly onProgress?: OnProgress;
  /** It costs a read-back a token, and changes no draw. */
  readonly onTokens?: OnTokens;
}

export interface Generation extends Completion {
  /** Without the stop token. */
  readonly text: string;
}

/** Refuses, from its config alone, a model that would not fit the budget even if it were stored in 16 bits. */
export function checkGeneratorFits(
  architecture: Architecture,
  budgetBytes = DEFAULT_BUDGET_BYTES,
  inFourBits = false,
): void {
  const layout = layOut(architecture, () => 'bf16', { learns: false, inFourBits });
  const workload = { sequenceLength: 2, rollouts: 1, trainingTokens: 1 };
  planMemory(layout, 1, workload, { budgetBytes, maxBufferBytes: Infinity });
}

export class TextGenerator {
  readonly tokenizer: Tokenizer;
  private readonly weights: Weights;
  private readonly sampler: Sampler;
  private readonly scorer: Scorer;
  private readonly grammars = new WeakMap<readonly GrammarPart[], Grammar>();
  private queue: Promise<unknown> = Promise.resolve();
  private signal?: AbortSignal;

  private constructor(
    private readonly allocator: Allocator,
    layout: Layout,
    readonly plan: Plan,
    readonly model: OpenedModel,
    readonly inFourBits: boolean,
    lender?: Weights,
  ) {
    const { gpu } = allocator;
    const breathe = async (): Promise<void> => {
      await gpu.pace();
      this.signal?.throwIfAborted();
    };
    this.tokenizer = model.base.tokenizer;
    this.weights = new Weights(allocator, layout, ['values'], gpu.maxBufferBytes, lender);
    const transformer = new Transformer(allocator, this.weights, plan, breathe);
    const head = new Head(allocator, this.weights, plan, breathe);
    this.sampler = new Sampler(allocator, transformer, head, plan, layout.architecture.vocabSize);
    this.scorer = new Scorer(transformer, head, plan);
  }

  static create(gpu: Gpu, model: OpenedModel, options: GeneratorOptions): Promise<TextGenerator> {
    const { base, adapter } = model;
    const { architecture, weights } = base;
    const { inFourBits = false } = options;
    const layout = layOut(architecture, (tensor) => weights.tensors.get(tensor)?.dtype ?? 'f32', {
      lora: adapter?.lora,
      learns: false,
      inFourBits,
    });
    const { rollouts } = options;
    const sequenceLength = Math.min(options.sequenceLength, architecture.maxPositions);
    const workload = { sequenceLength, rollouts, trainingTokens: sequenceLength * rollouts };
    const lender = options.beside?.find(
      (other) => other.model.base.weights === weights && other.inFourBits === inFourBits,
    )?.weights;
    const onLoadProgress: OnProgress = (done, total) => {
      options.signal?.throwIfAborted();
      options.onLoadProgress?.(done, total);
    };
    return withinMemory(gpu, layout, 1, { ...options, workload }, async (allocator, plan) => {
      const generator = new TextGenerator(allocator, layout, plan, model, inFourBits, lender);
      await gpu.finish();
      if (!lender) await loadCheckpoint(gpu, generator.weights, weights, onLoadProgress);
      if (adapter) await writeBank(gpu, generator.weights, 'values', adapter.tensors);
      return generator;
    });
  }

  /**
   * A completion for each request, in order. A prompt is any token ids, so it may end with an earlier completion.
   * A draw depends on its request's key and position, and not on the other requests.
   */
  generate(requests: readonly RolloutRequest[], options: GenerateOptions): Promise<Generation[]> {
    const { grammar, signal, onProgress, onTokens, ...settings } = options;
    return this.inTurn(signal, async () => {
      for (const { promptIds } of requests) this.checkLength(promptIds.length, settings.maxTokens);
      const sampling = { ...settings, stopIds: this.tokenizer.stopIds, grammar: grammar && this.compiled(grammar) };
      const completions = await this.sampler.run(requests, sampling, onProgress, onTokens);
      return completions.map((completion) => ({ ...completion, text: completionText(this.tokenizer, completion) }));
    });
  }

  /** Of each given completion token. */
  logprobs(
    sequences: readonly Sequence[],
    { temperature = 1, signal }: { readonly temperature?: number; readonly signal?: AbortSignal } = {},
  ): Promise<TokenScores[]> {
    return this.inTurn(signal, () => {
      for (const { promptIds, completionIds } of sequences) this.checkLength(promptIds.length, completionIds.length);
      return this.scorer.run(sequences, temperature);
    });
  }

  /** No call may be under way. */
  dispose(): void {
    this.allocator.freeAll();
  }

  private inTurn<Result>(signal: AbortSignal | undefined, work: () => Promise<Result>): Promise<Result> {
    const result = this.queue.then(() => {
      signal?.throwIfAborted();
      this.signal = signal;
      return work();
    });
    this.queue = result.catch(() => undefined);
    return result;
  }

  private compiled(parts: readonly GrammarPart[]): Grammar {
    const { vocabSize } = this.model.base.architecture;
    const grammar = this.grammars.get(parts) ?? compileGrammar(parts, this.tokenizer, vocabSize);
    this.grammars.set(parts, grammar);
    return grammar;
  }

  private checkLength(prompt: number, completion: number): void {
    const { sequenceLength } = this.plan;
    if (prompt + completion <= sequenceLength) return;
    throw new InputError(
      `${this.model.name}: a prompt of ${prompt} tokens and a completion of ${completion} do not fit in ${sequenceLength} positions.`,
    );
  }
}
