/** Text from a frozen model, on the engine that trains. Calls wait their turn, since they share buffers. */
import { InputError } from '../base/errors.ts';
import { usingGpu, type Gpu } from '../gpu/device.ts';
import { budgetOn, sureBudget } from './engine/budget.ts';
import type { SamplingSettings } from '../gpu/kernels/sample.ts';
import { completionText, type Completion, type RolloutRequest } from './engine/draft.ts';
import { Engine } from './engine/engine.ts';
import { checkBudget } from './engine/needs.ts';
import { compileGrammar, type Grammar } from './engine/grammar.ts';
import type { Plan, Sizes } from './engine/plan.ts';
import type { OnTokens, Sampling } from './engine/sampler.ts';
import type { OnProgress, Sequence, TokenScores } from './policy.ts';
import { afterPrompt } from './think-tag.ts';
import type { Architecture, GrammarPart, LoadedModel, Tokenizer } from './types.ts';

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

export interface GenerateOptions extends SamplingSettings, Pick<Sampling, 'maxTokens' | 'hasEnded' | 'continues'> {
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
export function checkGeneratorFits(architecture: Architecture, budgetBytes?: number, inFourBits?: boolean): void {
  const workload = { sequenceLength: 2, rollouts: 1, trainingTokens: 1 };
  checkBudget(architecture, { learns: false, workload, budgetBytes, inFourBits });
}

export class TextGenerator {
  readonly tokenizer: Tokenizer;
  readonly plan: Plan;
  private readonly grammars = new WeakMap<readonly GrammarPart[], Grammar>();
  private queue: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly engine: Engine,
    readonly model: LoadedModel,
    readonly inFourBits: boolean,
    /** The call under way, whose signal the engine's gate checks. */
    private readonly turn: { signal?: AbortSignal },
  ) {
    this.tokenizer = model.base.tokenizer;
    this.plan = engine.plan;
  }

  static async create(gpu: Gpu, model: LoadedModel, options: GeneratorOptions): Promise<TextGenerator> {
    const { base, adapter } = model;
    const { rollouts, budgetBytes, sizes, inFourBits = false } = options;
    const sequenceLength = Math.min(options.sequenceLength, base.architecture.maxPositions);
    const lender = options.beside?.find(
      (other) => other.model.base.weights === base.weights && other.inFourBits === inFourBits,
    );
    const turn: TextGenerator['turn'] = {};
    const engine = await Engine.create(gpu, base, {
      learns: false,
      lora: adapter?.lora,
      adapter: adapter?.tensors,
      lender: lender?.engine,
      workload: { sequenceLength, rollouts, trainingTokens: sequenceLength * rollouts },
      budgetBytes,
      sizes,
      inFourBits,
      gate: () => turn.signal?.throwIfAborted(),
      onLoadProgress: (done, total) => {
        options.signal?.throwIfAborted();
        options.onLoadProgress?.(done, total);
      },
    });
    return new TextGenerator(engine, model, inFourBits, turn);
  }

  /**
   * A completion for each request, in order. A prompt is any token ids, so it may end with an earlier completion.
   * A draw depends on its request's key and position, and not on the other requests.
   */
  generate(requests: readonly RolloutRequest[], options: GenerateOptions): Promise<Generation[]> {
    const { grammar, signal, onProgress, onTokens, ...settings } = options;
    return this.inTurn(signal, async () => {
      for (const { promptIds, maxTokens = settings.maxTokens } of requests)
        this.checkLength(promptIds.length, maxTokens);
      const sampling = { ...settings, stopIds: this.tokenizer.stopIds, grammar: grammar && this.compiled(grammar) };
      const completions = await this.engine.rollOut(requests, sampling, onProgress, onTokens);
      return completions.map((completion, i) => ({
        ...completion,
        text: completionText(afterPrompt(this.tokenizer, requests[i].promptIds), completion),
      }));
    });
  }

  /** Of each given completion token. */
  logprobs(
    sequences: readonly Sequence[],
    { temperature = 1, signal }: { readonly temperature?: number; readonly signal?: AbortSignal } = {},
  ): Promise<TokenScores[]> {
    return this.inTurn(signal, () => {
      for (const { promptIds, completionIds } of sequences) this.checkLength(promptIds.length, completionIds.length);
      return this.engine.logprobs(sequences, temperature);
    });
  }

  /** No call may be under way. */
  dispose(): void {
    this.engine.dispose();
  }

  private inTurn<Result>(signal: AbortSignal | undefined, work: () => Promise<Result>): Promise<Result> {
    const result = this.queue.then(() => {
      signal?.throwIfAborted();
      this.turn.signal = signal;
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

/** The same, by `gpu_memory_gib`. Where that is unset and the default is too little, a device is opened to see what it has. */
export async function checkGeneratorFitsOn(
  requestGpu: () => Promise<Gpu>,
  gibibytes: number | null,
  architecture: Architecture,
  inFourBits?: boolean,
): Promise<void> {
  try {
    checkGeneratorFits(architecture, sureBudget(gibibytes), inFourBits);
  } catch (error) {
    if (gibibytes !== null) throw error;
    checkGeneratorFits(
      architecture,
      await usingGpu(requestGpu(), (gpu) => budgetOn(gpu, null, architecture)),
      inFourBits,
    );
  }
}
