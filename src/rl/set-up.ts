/** Everything that happens before a run's first step. Whatever can be refused is refused here. */
import { InputError } from '../base/errors.ts';
import { hashKey } from '../base/random.ts';
import type { TrainConfig } from '../config/keys.ts';
import { evaluationExcess } from '../config/limits.ts';
import { keepsReference } from '../config/methods.ts';
import type { Row, Splits } from '../data/dataset.ts';
import { mergedLabelsNotice } from '../data/merged-labels.ts';
import { overlapNotice } from '../data/splits.ts';
import type { Gpu } from '../gpu/device.ts';
import { parseVariants, pinVariants, variantsText } from '../gpu/tuning.ts';
import { checkBudget, Engine } from '../model/engine/engine.ts';
import { compileGrammar } from '../model/engine/grammar.ts';
import { gibibytes } from '../model/engine/plan.ts';
import type { OnProgress, Policy, Sequence, Workload } from '../model/policy.ts';
import type { Architecture, LoraConfig, PretrainedModel, TrainedWeights } from '../model/types.ts';
import { showing } from '../model/vision/messages.ts';
import type { SightAids } from '../model/vision/sight.ts';
import type { Phase, Progress, Snapshot } from './events.ts';
import type { Gate } from './gate.ts';
import { parseLoopState, type LoopState } from './loop-state.ts';
import type { Method, Scoring } from './method.ts';
import { Prompts } from './prompts.ts';
import { Rollouts } from './rollouts.ts';
import { scheduleOf, type Schedule } from './schedule.ts';
import { RunSight, type WithImageIds } from './sight.ts';
import { STREAM } from './streams.ts';
import { lengthOf, warmUpBatches } from './warm-up.ts';

export interface TrainingOptions {
  readonly gpu: Gpu;
  readonly config: TrainConfig;
  readonly model: PretrainedModel;
  readonly data: Splits;
  readonly method: Method;
  readonly sightAids?: SightAids;
  readonly onProgress?: (progress: Progress) => void;
  /** What a fork starts from, in place of the base's weights or a new adapter. */
  readonly initialWeights?: TrainedWeights;
  readonly resumeFrom?: Snapshot;
}

export interface LoopParts {
  readonly config: TrainConfig;
  readonly method: Method;
  readonly policy: Policy;
  readonly rollouts: Rollouts;
  readonly sight: RunSight;
  readonly scoring: Scoring;
  readonly prompts: Prompts;
  readonly heldOut: Prompts;
  readonly warmUp: readonly (readonly (Sequence & WithImageIds)[])[];
  readonly schedule: Schedule;
  readonly engine: LoopState['engine'];
  readonly resumed?: LoopState & { readonly step: number };
  readonly notices: readonly string[];
  readonly progressOf: (phase: Phase) => OnProgress;
}

export interface SetUp extends LoopParts {
  readonly policy: Engine;
}

/** The settings that decide how much memory the weights take, and may take. */
export function memoryOptions(config: TrainConfig): {
  lora?: LoraConfig;
  inFourBits: boolean;
  reference: boolean;
  budgetBytes: number;
} {
  const { lora_r: rank, lora_alpha: alpha, use_rslora: rankStabilised, lora_target_modules: targets } = config;
  const lora = config.use_peft ? { rank, alpha, rankStabilised, targets } : undefined;
  return {
    lora,
    inFourBits: config.load_in_4bit,
    reference: keepsReference(config),
    budgetBytes: config.gpu_memory_gib * 2 ** 30,
  };
}

/** For `openModel`, so that gigabytes are not downloaded only to be refused. */
export function checkModelFits(config: TrainConfig, architecture: Architecture): void {
  const workload = { sequenceLength: 1 + config.max_completion_length, rollouts: 1, trainingTokens: 1 };
  checkBudget(architecture, { ...memoryOptions(config), workload });
}

/** The most that a run will ask of its policy. */
export function workloadOf(config: TrainConfig, sequenceLength: number, heldOutRows: number): Workload {
  const { promptsPerBatch, rolloutsPerUpdate } = scheduleOf(config, 1);
  return {
    sequenceLength,
    rollouts: Math.max(promptsPerBatch * config.num_generations, heldOutRows * config.num_generations_eval),
    trainingTokens: sequenceLength * Math.max(rolloutsPerUpdate, config.sft_steps > 0 ? config.sft_batch_size : 0),
  };
}

function promptLimit({ max_prompt_length, max_completion_length }: TrainConfig, model: PretrainedModel): number {
  const { maxPositions } = model.architecture;
  if (max_completion_length >= maxPositions) {
    throw new InputError(
      `max_completion_length: ${max_completion_length} leaves no room for a prompt in the ${maxPositions} positions of ${model.files.name}.`,
    );
  }
  return Math.min(max_prompt_length ?? Infinity, maxPositions - max_completion_length);
}

export async function setUp(options: TrainingOptions, gate: Gate): Promise<SetUp> {
  const { gpu, config, model, data, method, resumeFrom } = options;
  const { tokenizer, architecture } = model;
  const progressOf = (phase: Phase): OnProgress => {
    return (done, total) => options.onProgress?.({ phase, done, total });
  };
  if (data.train.size === 0) throw new InputError(`${data.train.name}: there are no rows to train on.`);

  const excess = evaluationExcess(config, data.heldOut.size);
  if (excess) throw new InputError(excess);

  const encode = (row: Row): number[] => tokenizer.encodeChat(showing(tokenizer, method.messages(row), row));
  const limit = promptLimit(config, model);
  const prompts = await Prompts.read(data.train, encode, limit, progressOf('reading prompts'));
  const heldOut = await Prompts.read(data.heldOut, encode, limit, progressOf('reading prompts'));
  const overlap = await overlapNotice(data);
  const merged = await mergedLabelsNotice(data.train);
  const grammar = method.grammar && compileGrammar(method.grammar, tokenizer, architecture.vocabSize);
  const warmUp = await warmUpBatches(config, prompts, method, tokenizer, limit + config.max_completion_length);
  const schedule = scheduleOf(config, prompts.size);

  const longestPrompt = Math.max(prompts.longest, heldOut.longest);
  const longestRollout = Math.min(limit, longestPrompt + (method.scoredTokens ?? 0)) + config.max_completion_length;
  const sequenceLength = warmUp.batches
    .flat()
    .reduce((longest, next) => Math.max(longest, lengthOf(next)), longestRollout);
  const workload = workloadOf(config, sequenceLength, heldOut.size);
  const memory = memoryOptions(config);
  const seeing = { ...options.sightAids, budgetBytes: memory.budgetBytes, gate: () => gate.pass() };
  const sight = new RunSight(gpu, model, data, seeing, progressOf('encoding images'));
  if (sight.bytes >= memory.budgetBytes) {
    throw new InputError(`gpu_memory_gib: the vision encoder alone needs ${gibibytes(sight.bytes)}. Raise it.`);
  }
  const setting = {
    adapter: gpu.adapter.name,
    tuning: gpu.tuning,
    budgetBytes: memory.budgetBytes,
    sequenceLength,
  };
  const resumed = resumeFrom && { ...parseLoopState(resumeFrom.state), step: resumeFrom.step };
  method.memory?.restore(resumed?.method);
  const sameSetting = (Object.keys(setting) as (keyof typeof setting)[]).every(
    (key) => resumed?.engine[key] === setting[key],
  );
  // Pinned variants win over the checkpoint's, which win over those that were timed on this adapter.
  if (sameSetting && resumed?.engine.variants) gpu.matmulChoices = parseVariants(resumed.engine.variants).choices;
  pinVariants(gpu, config.kernel_variants);

  let shrunk: string | undefined;
  const policy = await Engine.create(gpu, model, {
    ...memory,
    budgetBytes: memory.budgetBytes - sight.bytes,
    seed: hashKey(config.seed, STREAM.adapter),
    workload,
    sizes: sameSetting ? resumed?.engine.sizes : undefined,
    gate: () => gate.pass(),
    onLoadProgress: progressOf('loading weights'),
    onSmallerPlan: ({ bytes }) => {
      shrunk = `The GPU had less free memory than gpu_memory_gib, so the run was planned again in ${gibibytes(bytes)}.`;
    },
  });
  try {
    const weights = resumeFrom?.weights ?? options.initialWeights;
    if (weights) await policy.load(weights.tensors);
    if (resumed) {
      await policy.loadOptimizerState(resumeFrom.optimizer);
      policy.optimizer.steps = resumed.optimizerSteps;
    }
  } catch (error) {
    policy.dispose();
    throw error;
  }

  const { rows, slots, wave, headRows, recompute } = policy.plan;
  const moved =
    resumed && (!sameSetting || shrunk || resumed.engine.variants !== variantsText(gpu))
      ? 'The adapter, the kernels or the memory plan has changed, so rounding will differ from an uninterrupted run.'
      : undefined;
  return {
    config,
    method,
    policy,
    rollouts: new Rollouts(policy, tokenizer, sight, config, grammar),
    sight,
    scoring: {
      gpu,
      maxTokens: longestRollout,
      logprobs: (sequences) => policy.logprobs(sequences, config.temperature),
      startingLogprobs: (sequences) => policy.referenceLogprobs(sequences, config.temperature),
      breathe: () => gate.pass(),
      signal: gate.signal,
      report: (phase, done, total) => progressOf(phase)(done, total),
    },
    prompts,
    heldOut,
    warmUp: warmUp.batches,
    schedule,
    engine: { ...setting, variants: variantsText(gpu), sizes: { rows, slots, wave, headRows, recompute } },
    resumed,
    notices: [
      ...(method.notices ?? []),
      sight.notice,
      prompts.notice,
      heldOut.notice,
      overlap,
      merged,
      warmUp.notice,
      shrunk,
      moved,
    ].filter((notice) => notice !== undefined),
    progressOf,
  };
}
