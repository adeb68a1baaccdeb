/** Each method on SmolLM2-135M-Instruct. */
import type { Preset } from './keys.ts';

const SMOLLM2 = {
  model_name_or_path: 'HuggingFaceTB/SmolLM2-135M-Instruct',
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

export const SMOLLM2_PRESETS = {
  smollm2: {
    title: 'SmolLM2-135M',
    description:
      'Three answers with confidences from SmolLM2-135M-Instruct, under LoRA. A supervised warm-up teaches the ' +
      'tags, and a grammar keeps rollouts to the labels of the data. Runs on generated cases, or on your own file.',
    values: {
      ...SMOLLM2,
      dataset_name: 'starter',
      format_pattern: 'multi_answer_no_analysis',
      num_candidates: 3,
      system_prompt: 'Give {K} different likely answers, each with its probability of being right.',
      reward_funcs: ['format', 'accuracy', 'brier'],
      reward_weights: [1, 1, 3],
      more_than_one_correctness_point: true,
      // A case can have many golds, and honest confidences then sum to more than 1.
      confidences_sum_to_less_than_1: false,
      answer_slot: 'labels',
      // A model this small gains nothing from free reasoning, and forced tokens are appended in bulk.
      think_text: 'Weighing the evidence.',
      max_completion_length: 160,
      sft_steps: 160,
      // From unsorted ones, RL settles on much the same confidence for every answer.
      sft_confidences: 'descending',
      max_steps: 80,
      learning_rate: 2e-4,
      lr_scheduler_type: 'linear',
      // At its optimum a stated confidence varies by K * entropy_coef / (2 * Brier's weight), and all of that is error.
      entropy_coef: 0.002,
    },
  },
  'smollm2-rlpr': {
    title: 'SmolLM2-135M with RLPR',
    description:
      "Questions from every subject, with free-text answers that no rule can check. It downloads RLPR's own training " +
      'set, which is for non-commercial use (CC BY-NC 4.0), or runs on your own file.',
    values: {
      ...SMOLLM2,
      method: 'rlpr',
      dataset_name: 'openbmb/RLPR-Train-Dataset',
      dataset_answer_separator: 'none',
      dataset_skip_bad_rows: true,
      // Enough for the tags. More would teach it to reason as briefly as the targets do.
      sft_steps: 20,
      max_prompt_length: 256,
      max_completion_length: 160,
      max_answer_tokens: 32,
      scale_rewards: 'group',
      epsilon_high: 0.27,
      entropy_coef: 0.001,
      std_filter_beta: 0.5,
    },
  },
  'smollm2-rosa': {
    title: 'SmolLM2-135M with ROSA',
    description:
      "ProtoQA's survey questions. Each cluster of people's answers is a reward, weighted by how many gave it, so the " +
      'model learns to vary its answer as people do. Downloads the data, or runs on your own file.',
    values: {
      ...SMOLLM2,
      method: 'rosa',
      dataset_name: 'community-datasets/proto_qa',
      dataset_config: 'proto_qa',
      dataset_test_split: 'validation',
      dataset_skip_bad_rows: true,
      rosa_rewards: 'answers',
      format_pattern: 'rlvr_single_answer',
      num_candidates: 1,
      system_prompt: 'Give one short answer that many people would give.',
      think_text: 'One of many.',
      max_completion_length: 32,
      max_answer_tokens: 6,
      num_generations_eval: 8,
    },
  },
} as const satisfies Record<string, Preset>;
