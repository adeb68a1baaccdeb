/** How a config's batch sizes turn into steps, and the learning rate at each, as in TRL and transformers' Trainer. */
import type { SharedConfig } from '../config/keys.ts';
import type { StepSettings } from '../model/engine/optimizer.ts';

export interface Schedule {
  readonly promptsPerBatch: number;
  readonly rolloutsPerUpdate: number;
  /** Updates in one pass over a batch of rollouts. */
  readonly updatesPerPass: number;
  readonly updatesPerBatch: number;
  readonly batchesPerEpoch: number;
  readonly stepsPerEpoch: number;
  readonly totalSteps: number;
}

export function scheduleOf(config: SharedConfig, prompts: number): Schedule {
  const { per_device_train_batch_size: size, gradient_accumulation_steps: accumulation } = config;
  const rolloutsPerBatch = config.generation_batch_size ?? size * (config.steps_per_generation ?? accumulation);
  const rolloutsPerUpdate = size * accumulation;
  const promptsPerBatch = rolloutsPerBatch / config.num_generations;
  const updatesPerPass = rolloutsPerBatch / rolloutsPerUpdate;
  const updatesPerBatch = updatesPerPass * config.num_iterations;
  const batchesPerEpoch = Math.max(1, Math.floor(prompts / promptsPerBatch));
  const stepsPerEpoch = batchesPerEpoch * updatesPerBatch;
  const totalSteps = config.max_steps >= 0 ? config.max_steps : Math.ceil(config.num_train_epochs * stepsPerEpoch);
  return {
    promptsPerBatch,
    rolloutsPerUpdate,
    updatesPerPass,
    updatesPerBatch,
    batchesPerEpoch,
    stepsPerEpoch,
    totalSteps,
  };
}

type RateKeys = 'learning_rate' | 'lr_scheduler_type' | 'lr_scheduler_kwargs' | 'warmup_steps' | 'warmup_ratio';

/** The rate of the update that follows `finished` others. So with a warm-up, the first update's is 0. */
export function learningRate(config: Pick<SharedConfig, RateKeys>, finished: number, totalSteps: number): number {
  const { learning_rate: peak, lr_scheduler_type: type } = config;
  if (type === 'constant') return peak;
  const warmUp = config.warmup_steps > 0 ? config.warmup_steps : Math.ceil(config.warmup_ratio * totalSteps);
  if (finished < warmUp) return (peak * finished) / warmUp;
  const progress = (finished - warmUp) / Math.max(1, totalSteps - warmUp);
  const cosine = (1 + Math.cos(Math.PI * progress)) / 2;
  if (type === 'cosine_with_min_lr') {
    const { min_lr_rate: rate = 0, min_lr: lowest = peak * rate } = config.lr_scheduler_kwargs ?? {};
    return lowest + (peak - lowest) * cosine;
  }
  const share = { constant_with_warmup: 1, linear: 1 - progress, cosine }[type];
  return peak * Math.max(0, share);
}

type AdamKeys = 'adam_beta1' | 'adam_beta2' | 'adam_epsilon' | 'weight_decay' | 'max_grad_norm';

export function stepSettings(config: Pick<SharedConfig, AdamKeys>, rate: number): StepSettings {
  return {
    learningRate: rate,
    beta1: config.adam_beta1,
    beta2: config.adam_beta2,
    epsilon: config.adam_epsilon,
    weightDecay: config.weight_decay,
    maxGradNorm: config.max_grad_norm,
  };
}

export function isEvaluationDue(config: SharedConfig, { stepsPerEpoch, totalSteps }: Schedule, step: number): boolean {
  if (step === 0 || step === totalSteps) return true;
  return (
    config.eval_strategy !== 'no' && step % (config.eval_strategy === 'epoch' ? stepsPerEpoch : config.eval_steps) === 0
  );
}

/** Each use of randomness has a stream of its own, named by the seed, one of these, and a step or an epoch. */
export const STREAM = {
  adapter: 1,
  promptOrder: 2,
  rollouts: 3,
  evaluation: 4,
  warmUpOrder: 5,
  warmUpTargets: 6,
  /** For whatever a method draws. */
  method: 7,
  closing: 8,
  unaided: 9,
  warmUpSamples: 19,
} as const;
