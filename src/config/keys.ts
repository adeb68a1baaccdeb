/** The keys that every method shares, under TRL's name wherever TRL has one. methods/registry.ts adds the methods' own. */
import { DEVICE_CHOICES } from '../gpu/device.ts';
import { ALL_PROJECTIONS, PROJECTIONS, type Projection } from '../model/types.ts';
import { customRewards, rewardNames } from './custom-rewards.ts';
import {
  anyNumber,
  field,
  flag,
  fraction,
  integer,
  isMapping,
  listOf,
  nonNegative,
  numberWhere,
  oneOf,
  optional,
  orWhenNone,
  positive,
  text,
  type ValuesOf,
} from './fields.ts';
import { turnKeys } from './turns.ts';

const schedule = oneOf(['no', 'steps', 'epoch'], { false: 'no' });
const decayRate = numberWhere('a number from 0 up to, but not including, 1', (value) => value >= 0 && value < 1);

const projections = listOf(oneOf([...ALL_PROJECTIONS, 'all-linear'])).transform((names): readonly Projection[] =>
  names.includes('all-linear') ? PROJECTIONS : ALL_PROJECTIONS.filter((name) => names.includes(name)),
);

const lowestRate = field<{ readonly min_lr?: number; readonly min_lr_rate?: number } | null>(
  'a mapping with one of min_lr and min_lr_rate, from 0 to 1',
  (value) => {
    const entries = isMapping(value) ? Object.entries(value) : undefined;
    if (entries?.length === 0) return null;
    const [[name, given] = []] = entries?.length === 1 ? entries : [];
    const rate = fraction.safeParse(given).data;
    if (rate === undefined || (name !== 'min_lr' && name !== 'min_lr_rate')) return undefined;
    return { [name]: rate };
  },
);

const templateArguments = field('a mapping from names to values, such as {enable_thinking: false}', (value) => {
  if (!isMapping(value) || !Object.keys(value).every((name) => /^[a-z_]\w*$/i.test(name))) return undefined;
  return Object.keys(value).length > 0 ? value : null;
});

const stopString = field('text of 1 to 100 characters', (value) =>
  typeof value === 'string' && value.length > 0 && value.length <= 100 ? value : undefined,
);

const runKeys = {
  /** The registry says which names there are. */
  method: text,
  run_name: optional(text),
  seed: integer(0, 2 ** 32 - 1).default(42),
  device: oneOf(DEVICE_CHOICES).default('auto'),
  /** Null is 2, or more on a card that has it. */
  gpu_memory_gib: optional(positive),
  /** `auto`, `default`, or pairs of a kind of matmul and its variant. */
  kernel_variants: orWhenNone(text, 'auto'),
};

const modelKeys = {
  /** Empty when the config names none, which only training minds. */
  model_name_or_path: orWhenNone(text, ''),
  model_revision: orWhenNone(text, 'main'),
  /** A checkpoint or an adapter of the same model. */
  init_weights_from: optional(text),
  use_peft: flag.default(false),
  lora_r: integer(1).default(16),
  lora_alpha: positive.default(32),
  lora_target_modules: orWhenNone(projections, PROJECTIONS),
  use_rslora: flag.default(false),
  load_in_4bit: flag.default(false),
};

const dataKeys = {
  /** Empty when the config names none, which only training minds. */
  dataset_name: orWhenNone(text, ''),
  eval_dataset_name: optional(text),
  dataset_config: optional(text),
  dataset_train_split: text.default('train'),
  dataset_test_split: text.default('test'),
  dataset_revision: orWhenNone(text, 'main'),
  dataset_problem_column: optional(listOf(text)),
  dataset_answers_column: optional(listOf(text)),
  dataset_answer_separator: optional(text),
  dataset_source_column: optional(text),
  dataset_completion_column: optional(text),
  dataset_image_column: optional(text),
  dataset_evidences_file: optional(text),
  dataset_answers_are: oneOf(['different', 'aliases']).default('different'),
  dataset_skip_bad_rows: flag.default(false),
  shuffle_dataset: flag.default(true),
  max_prompt_length: optional(integer(1)).default(512),
};

const replyKeys = {
  system_prompt: optional(text),
  /** Null applies it if the model has one. */
  apply_chat_template: optional(flag),
  chat_template: optional(text),
  chat_template_kwargs: optional(templateArguments),
  stop: optional(listOf(stopString)),
  constrained_decoding: flag.default(false),
  max_think_tokens: optional(integer(1)),
  max_answer_tokens: integer(1).default(16),
};

const rewardKeys = {
  reward_funcs: rewardNames.default(['accuracy', 'format']),
  reward_weights: optional(listOf(anyNumber)),
  custom_rewards: customRewards,
  strict_scoring: flag.default(true),
};

const samplingKeys = {
  num_generations: integer(2).default(8),
  max_completion_length: integer(1).default(256),
  temperature: positive.default(1),
  top_p: numberWhere('a number above 0 and at most 1', (value) => value > 0 && value <= 1).default(1),
  // TRL writes "off" as 0, and vLLM as -1.
  top_k: optional(integer(-1)).transform((count) => (count !== null && count > 0 ? count : null)),
  min_p: optional(fraction),
  repetition_penalty: positive.default(1),
};

const batchKeys = {
  per_device_train_batch_size: integer(1).default(8),
  gradient_accumulation_steps: integer(1).default(1),
  steps_per_generation: optional(integer(1)),
  generation_batch_size: optional(integer(1)),
  num_iterations: integer(1).default(1),
  /** Negative: `num_train_epochs` decides. */
  max_steps: numberWhere('a whole number', Number.isSafeInteger).default(-1),
  num_train_epochs: positive.default(3),
};

const filterKeys = {
  /** 0 turns the filter off. */
  std_filter_beta: nonNegative.default(0),
  filter_ema_start_step: integer(1).default(6),
  filter_start_step: integer(2).default(11),
  filter_ema_ratio: fraction.default(0.99),
  filter_max_rounds: integer(1).default(4),
};

const lossKeys = {
  loss_type: oneOf(['grpo', 'bnpo', 'dr_grpo', 'dapo']).default('dapo'),
  scale_rewards: oneOf(['none', 'group', 'batch'], {
    true: 'group',
    yes: 'group',
    false: 'none',
    no: 'none',
  }).default('none'),
  importance_sampling_level: oneOf(['token', 'sequence']).default('token'),
  epsilon: nonNegative.default(0.2),
  epsilon_high: optional(nonNegative),
  delta: optional(positive),
  beta: nonNegative.default(0),
  use_bias_correction_kl: flag.default(false),
  entropy_coef: anyNumber.default(0),
  grammar_loss_coef: nonNegative.default(1),
  mask_truncated_completions: flag.default(false),
};

const optimizerKeys = {
  learning_rate: nonNegative.default(1e-6),
  lr_scheduler_type: oneOf(['linear', 'cosine', 'cosine_with_min_lr', 'constant', 'constant_with_warmup']).default(
    'linear',
  ),
  lr_scheduler_kwargs: optional(lowestRate),
  /** Whole once resolved. Above 0, it wins over `warmup_ratio`. */
  warmup_steps: numberWhere(
    'a whole number of steps, or a share of the run below 1',
    (value) => value >= 0 && (value < 1 || Number.isSafeInteger(value)),
  ).default(0),
  warmup_ratio: orWhenNone(fraction, 0),
  adam_beta1: decayRate.default(0.9),
  adam_beta2: decayRate.default(0.999),
  adam_epsilon: positive.default(1e-8),
  weight_decay: nonNegative.default(0),
  /** 0 turns clipping off. */
  max_grad_norm: orWhenNone(nonNegative, 0).default(1),
};

const warmUpKeys = {
  sft_steps: integer(0).default(0),
  sft_learning_rate: positive.default(5e-4),
  sft_batch_size: integer(1).default(8),
  closing_steps: integer(0).default(0),
  closing_learning_rate: positive.default(2e-4),
};

const reportingKeys = {
  eval_strategy: schedule.default('no'),
  eval_steps: orWhenNone(integer(1), 10),
  eval_sample_size: integer(0).default(100),
  num_generations_eval: optional(integer(1)).default(1),
  eval_shuffled_images: flag.default(false),
  log_completions: flag.default(false),
  metric_for_best_model: optional(text),
  greater_is_better: optional(flag),
  save_strategy: schedule.default('steps'),
  save_steps: integer(1).default(500),
  // transformers keeps every checkpoint when the limit is 0.
  save_total_limit: optional(integer(0)).transform((count) => (count === 0 ? null : count)),
};

export const sharedKeys = {
  ...runKeys,
  ...modelKeys,
  ...dataKeys,
  ...replyKeys,
  ...rewardKeys,
  ...turnKeys,
  ...samplingKeys,
  ...batchKeys,
  ...filterKeys,
  ...lossKeys,
  ...optimizerKeys,
  ...warmUpKeys,
  ...reportingKeys,
};

type GivenValues = ValuesOf<typeof sharedKeys>;

/** Flat, with every key resolved. A method's config has its own keys besides. */
export interface SharedConfig extends GivenValues {
  readonly reward_weights: readonly number[];
  readonly num_generations_eval: number;
}

/** Fills in the defaults that depend on another key. */
export function withDerivedKeys(config: GivenValues, rewardWeight = 1 / config.reward_funcs.length): SharedConfig {
  const warmUpIsShare = config.warmup_steps > 0 && config.warmup_steps < 1;
  return {
    ...config,
    // A built-in reward may be written in any case.
    reward_funcs: config.reward_funcs.map((name) =>
      Object.hasOwn(config.custom_rewards, name) ? name : name.toLowerCase(),
    ),
    reward_weights: config.reward_weights ?? config.reward_funcs.map(() => rewardWeight),
    num_generations_eval: config.num_generations_eval ?? config.num_generations,
    warmup_steps: warmUpIsShare ? 0 : config.warmup_steps,
    warmup_ratio: warmUpIsShare ? config.warmup_steps : config.warmup_ratio,
  };
}
