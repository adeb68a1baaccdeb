/** What the presets of several methods have in common. */
import { SMOLLM2_135M } from '../base/model-names.ts';

export const UNTRIED = 'This preset has not yet been seen to learn: no full run of it has been measured.';

/** `starter:sums` is too small to read instructions, and knows only these. */
export const SUMS_PROMPTS = {
  system: 'Think inside think tags, then answer inside answer tags.',
  inUserTurn: ' Work it out, then answer inside answer tags.',
} as const;

export const SUMS = {
  model_name_or_path: 'starter:sums',
  dataset_name: 'starter:sums',
  system_prompt: SUMS_PROMPTS.system,
  use_peft: true,
  lora_r: 8,
  lora_alpha: 16,
  learning_rate: 2e-3,
  max_steps: 60,
  num_generations: 8,
  per_device_train_batch_size: 128,
  max_completion_length: 16,
  eval_strategy: 'steps',
  eval_steps: 10,
  eval_sample_size: 256,
  num_generations_eval: 4,
} as const;

export const SMOLLM2 = {
  model_name_or_path: SMOLLM2_135M,
  use_peft: true,
  lora_r: 16,
  lora_alpha: 32,
  constrained_decoding: true,
  sft_steps: 60,
  sft_batch_size: 8,
  sft_learning_rate: 5e-4,

  num_generations: 8,
  per_device_train_batch_size: 8,
  gradient_accumulation_steps: 8,
  max_steps: 100,
  learning_rate: 1e-4,
  lr_scheduler_type: 'constant',

  eval_strategy: 'steps',
  eval_steps: 10,
  eval_sample_size: 64,
  save_steps: 20,
  save_total_limit: 2,
} as const;

/** The starter is too small to read instructions: it knows these, and answers each in its own format. */
export const STARTER_PROMPTS = {
  withConfidences: 'Diagnose the case. Give your top {K}, with confidences.',
  answersOnly: 'Diagnose the case. Give your top {K}.',
  single: 'Diagnose the case. Give one answer, an analysis and a confidence.',
} as const;
