/** Everything that happens before a run's first step. Whatever can be refused is refused here. */
import { InputError } from '../base/errors.ts';
import { hashKey } from '../base/random.ts';
import { evaluationExcess } from '../config/conflicts.ts';
import type { SharedConfig } from '../config/keys.ts';
import type { Row, Splits } from '../data/dataset.ts';
import { mergedLabelsNotice } from '../data/merged-labels.ts';
import { overlapNotice } from '../data/splits.ts';
import type { Gpu } from '../gpu/device.ts';
import { fixVariants, pinVariants, restoreVariants, variantsText } from '../gpu/variants.ts';
import { budgetOn } from '../model/engine/budget.ts';
import { Engine } from '../model/engine/engine.ts';
import { compileGrammar } from '../model/engine/grammar.ts';
import { gibibytes, type Plan } from '../model/engine/plan.ts';
import type { OnProgress, OpenPolicy, Policy, PolicyOptions } from '../model/policy.ts';
import type { PretrainedModel, TrainedWeights } from '../model/types.ts';
import { showing } from '../model/vision/messages.ts';
import type { SightAids } from '../model/vision/sight.ts';
import type { Memory, RewardContext } from '../rewards/reward.ts';
import type { Rubric } from '../rewards/score.ts';
import { openingRoom } from './episodes.ts';
import type { Progress } from './events.ts';
import type { Gate } from './gate.ts';
import type { Hooks } from './hooks.ts';
import { Prompts } from './prompts.ts';
import { Rollouts } from './rollouts.ts';
import { scheduleOf, STREAM, type Schedule } from './schedule.ts';
import { RunSight } from './sight.ts';
import { parseTrainerState, type EngineState, type Snapshot, type TrainerState } from './state.ts';
import { lengthOf, warmUpBatches, type WarmUpTarget } from './warm-up.ts';
import { memoryOptions, workloadOf } from './workload.ts';

export interface TrainerOptions extends Rubric {
  readonly model: PretrainedModel;
  readonly data: Splits;
  readonly hooks: Hooks;
  /** Whether to keep a copy of the weights: those that are distilled, and then those that RL starts from. */
  readonly keepsReference: boolean;
  /** Gives the same device at every call. */
  readonly requestGpu: () => Promise<Gpu>;
  /** Another back end, in place of the engine. */
  readonly openPolicy?: OpenPolicy;
  readonly sightAids?: SightAids;
  readonly onProgress?: (progress: Progress) => void;
  /** What a fork starts from, in place of the base's weights or a new adapter. */
  readonly initialWeights?: TrainedWeights;
  readonly resumeFrom?: Snapshot;
}

export interface SetUp extends Rubric, Pick<TrainerOptions, 'hooks' | 'keepsReference'>, OpenedPolicy {
  readonly rollouts: Rollouts;
  readonly sight: RunSight;
  readonly context: RewardContext;
  readonly memories: readonly Memory[];
  readonly prompts: Prompts;
  readonly heldOut: Prompts;
  readonly warmUp: readonly (readonly WarmUpTarget[])[];
  /** The most tokens that the policy takes in one sequence. */
  readonly sequenceLength: number;
  readonly schedule: Schedule;
  readonly resumed?: TrainerState & { readonly step: number };
  readonly progressOf: (phase: string) => OnProgress;
}

interface OpenedPolicy {
  readonly policy: Policy;
  /** These two are the engine's alone. */
  readonly engine?: EngineState;
  readonly plan?: Plan;
  readonly notices: readonly string[];
}

function promptLimit({ max_prompt_length, max_completion_length }: SharedConfig, model: PretrainedModel): number {
  const { maxPositions } = model.architecture;
  if (max_completion_length >= maxPositions) {
    throw new InputError(
      `max_completion_length: ${max_completion_length} leaves no room for a prompt in the ${maxPositions} positions of ${model.files.name}.`,
    );
  }
  return Math.min(max_prompt_length ?? Infinity, maxPositions - max_completion_length);
}

/** A resume in the same setting repeats the checkpoint's kernels and memory plan, and so its rounding. */
async function openEngine(
  gpu: Gpu,
  { config, model }: TrainerOptions,
  options: PolicyOptions,
  budgetBytes: number,
  resumed: TrainerState | undefined,
): Promise<OpenedPolicy> {
  const setting = {
    adapter: gpu.adapter.name,
    tuning: gpu.tuning,
    budgetBytes,
    sequenceLength: options.workload.sequenceLength,
  };
  const isSame = (Object.keys(setting) as (keyof typeof setting)[]).every(
    (key) => resumed?.engine?.[key] === setting[key],
  );
  const earlier = isSame ? resumed?.engine : undefined;
  // Pinned variants win over the checkpoint's, which win over those that were timed on this adapter.
  if (earlier?.variants) restoreVariants(gpu, earlier.variants);
  pinVariants(gpu, config.kernel_variants);

  const notices: string[] = [];
  const policy = await Engine.create(gpu, model, {
    ...options,
    sizes: earlier?.sizes,
    onSmallerPlan: ({ bytes }) => {
      notices[0] = `The GPU had less free memory than its budget, so the run was planned again in ${gibibytes(bytes)}.`;
    },
  });
  fixVariants(gpu);
  const variants = variantsText(gpu);
  if (resumed && (notices.length > 0 || earlier?.variants !== variants)) {
    notices.push(
      'The device, the kernels or the memory plan has changed, so rounding will differ from an uninterrupted run.',
    );
  }
  const { rows, slots, wave, headRows, recompute } = policy.plan;
  return {
    policy,
    engine: {
      ...setting,
      isBudgetFound: config.gpu_memory_gib === null,
      variants,
      sizes: { rows, slots, wave, headRows, recompute },
    },
    plan: policy.plan,
    notices,
  };
}

export async function setUp(options: TrainerOptions, gate: Gate): Promise<SetUp> {
  const { config, model, data, task, hooks, keepsReference, requestGpu, resumeFrom } = options;
  const { tokenizer, architecture } = model;
  const rewards = Object.values(options.rewards);
  const progressOf = (phase: string): OnProgress => {
    return (done, total) => options.onProgress?.({ phase, done, total });
  };
  if (data.train.size === 0) throw new InputError(`${data.train.name}: there are no rows to train on.`);
  const excess = evaluationExcess(config, data.heldOut.size);
  if (excess) throw new InputError(excess);

  const encode = (row: Row): number[] => tokenizer.encodeChat(showing(tokenizer, task.messages(row), row));
  const limit = promptLimit(config, model);
  const prompts = await Prompts.read(data.train, encode, limit, progressOf('reading prompts'));
  const heldOut = await Prompts.read(data.heldOut, encode, limit, progressOf('reading prompts'));
  const dataNotices = [prompts.notice, heldOut.notice, await overlapNotice(data), await mergedLabelsNotice(data.train)];
  const parts = task.grammar(tokenizer);
  const grammar = parts && compileGrammar(parts, tokenizer, architecture.vocabSize);
  const warmUp = await warmUpBatches(config, prompts, task, tokenizer, limit + config.max_completion_length);

  const scoredTokens = Math.max(0, ...rewards.map((reward) => reward.scoredTokens ?? 0));
  const opening = task.turns?.hasEnvironment
    ? (config.max_prompt_length ?? (await openingRoom(task.turns, tokenizer, data.train)))
    : 0;
  const longestPrompt = Math.max(prompts.longest, heldOut.longest) + opening;
  const longestRollout = Math.min(limit, longestPrompt + scoredTokens) + config.max_completion_length;
  const sequenceLength = warmUp.batches
    .flat()
    .reduce((longest, next) => Math.max(longest, lengthOf(next)), longestRollout);
  const resumed = resumeFrom && { ...parseTrainerState(resumeFrom.state), step: resumeFrom.step };
  const memory = memoryOptions(config, keepsReference);
  if (!options.openPolicy) {
    const gpu = await requestGpu();
    // Measuring again could give another plan, and so other rounding.
    const earlier = config.gpu_memory_gib === null && resumed?.engine?.isBudgetFound ? resumed.engine : undefined;
    memory.budgetBytes =
      earlier?.adapter === gpu.adapter.name
        ? earlier.budgetBytes
        : await budgetOn(gpu, config.gpu_memory_gib, architecture);
  }
  const seeing = { ...options.sightAids, budgetBytes: memory.budgetBytes, gate: () => gate.pass() };
  const sight = new RunSight(
    architecture.vision && (await requestGpu()),
    model,
    data,
    seeing,
    progressOf('encoding images'),
  );
  if (sight.bytes >= memory.budgetBytes) {
    throw new InputError(`gpu_memory_gib: the vision encoder alone needs ${gibibytes(sight.bytes)}. Raise it.`);
  }

  const memories = [hooks, ...rewards].flatMap((each) => each.memory ?? []);
  for (const each of memories) each.restore(resumed?.method);
  const weights = resumeFrom?.weights ?? options.initialWeights;
  const { rankPattern, alphaPattern } = weights?.lora ?? {};
  const policyOptions = {
    ...memory,
    // The config has no key for these: they come with an adapter from PEFT, and stay with it.
    lora: memory.lora && { ...memory.lora, rankPattern, alphaPattern },
    budgetBytes: memory.budgetBytes - sight.bytes,
    seed: hashKey(config.seed, STREAM.adapter),
    workload: workloadOf(config, sequenceLength, heldOut.size),
    gate: () => gate.pass(),
    onLoadProgress: progressOf('loading weights'),
  };
  const opened = options.openPolicy
    ? { policy: await options.openPolicy(model, policyOptions), notices: [] }
    : await openEngine(await requestGpu(), options, policyOptions, memory.budgetBytes, resumed);
  const { policy } = opened;
  try {
    if (weights) await policy.load(weights.tensors);
    if (resumed) {
      await policy.loadOptimizerState(resumeFrom.optimizer);
      policy.optimizer.steps = resumed.optimizerSteps;
    }
  } catch (error) {
    policy.dispose();
    throw error;
  }

  const notices = [
    ...[task, hooks, ...rewards].flatMap((each) => each.notices ?? []),
    sight.notice,
    ...dataNotices,
    warmUp.notice,
    ...opened.notices,
  ];
  return {
    ...opened,
    config,
    task,
    rewards: options.rewards,
    hooks,
    keepsReference,
    rollouts: new Rollouts(
      policy,
      tokenizer,
      sight,
      config,
      grammar,
      task.turns && { turns: task.turns, sequenceLength: longestRollout, signal: gate.signal },
    ),
    sight,
    context: {
      requestGpu,
      maxTokens: longestRollout,
      logprobs: (sequences) => policy.logprobs(sequences, config.temperature),
      referenceLogprobs: (sequences) => policy.referenceLogprobs(sequences, config.temperature),
      yield: () => gate.pass(),
      signal: gate.signal,
      report: (phase, done, total) => progressOf(phase)(done, total),
    },
    memories,
    prompts,
    heldOut,
    warmUp: warmUp.batches,
    sequenceLength,
    schedule: scheduleOf(config, prompts.size),
    resumed,
    notices: notices.filter((notice) => notice !== undefined),
    progressOf,
  };
}
