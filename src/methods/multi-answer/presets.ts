/** docs/starter.md and docs/recipe.md have what these measure. */
import type { TaggedConfig } from '../../tasks/tagged/config.ts';
import type { Preset } from '../method.ts';
import { SMOLLM2, STARTER_PROMPTS, UNTRIED } from '../presets.ts';

const STARTER = {
  method: 'multi-answer',
  model_name_or_path: 'starter',
  dataset_name: 'starter',
  system_prompt: STARTER_PROMPTS.withConfidences,
  format_pattern: 'multi_answer_no_analysis',
  num_candidates: 3,
  // An overconfident model nearly always breaks the sum rule, which would zero every Brier reward and its gradient.
  confidences_sum_to_less_than_1: false,
  reward_funcs: ['format', 'accuracy', 'brier'],
  // With a Brier weight above K times accuracy's, it would pay to name sure losers at confidence 0.
  reward_weights: [1, 2, 3],
  use_peft: true,
  lora_r: 8,
  lora_alpha: 16,
  learning_rate: 6e-4,
  lr_scheduler_type: 'linear',
  entropy_coef: 0.01,
  max_steps: 60,
  num_generations: 8,
  per_device_train_batch_size: 128,
  gradient_accumulation_steps: 1,
  max_completion_length: 32,
  temperature: 0.7,
  eval_strategy: 'steps',
  eval_steps: 10,
  eval_sample_size: 400,
  num_generations_eval: 3,
} as const;

const asShipped: Preset<TaggedConfig> = {
  title: "Qwen3-8B, as in the paper's code",
  description:
    'The RLCR settings that come with the code of "Reaching Beyond the Mode": any correct answer earns the point, and ' +
    'confidences must sum to at most 1. It fully tunes Qwen3-8B, which is beyond a browser: choose a smaller model. ' +
    'Set strict_scoring to false to score as that code does.',
  caveat: UNTRIED,
  values: {
    method: 'multi-answer',
    model_name_or_path: 'Qwen/Qwen3-8B',
    dataset_name: 'mehuldamani/medDataset_25k',
    seed: 43,

    format_pattern: 'multi_answer',
    num_candidates: 3,
    sys_prompt_name: 'og_multi_answer_short_medical',
    reward_funcs: ['format', 'accuracy', 'brier'],
    reward_weights: [0.5, 0.5, 0.5],
    confidences_sum_to_less_than_1: true,

    num_generations: 32,
    per_device_train_batch_size: 6,
    gradient_accumulation_steps: 32,
    temperature: 0.7,
    max_prompt_length: 3072,
    max_completion_length: 1536,
    num_train_epochs: 1,
    learning_rate: 1e-6,
    warmup_ratio: 0.05,

    eval_strategy: 'steps',
    eval_steps: 50,
    log_completions: true,
    save_steps: 60,
    save_total_limit: 1,
  },
};

const paper: Preset<TaggedConfig> = {
  title: "Qwen3-8B, with the paper's objective",
  description:
    'The objective of "Reaching Beyond the Mode": a point for each correct answer, less the mean Brier score, with ' +
    'no duplicates and no limit on the sum of confidences. Model and sizes are as shipped. ' +
    "Set strict_scoring to false to score as the paper's code does.",
  caveat: UNTRIED,
  values: {
    ...asShipped.values,
    // Count mode divides by K, so a point an answer takes K times the Brier weight.
    reward_weights: [0.5, 1.5, 0.5],
    more_than_one_correctness_point: true,
    enforce_uniqueness: true,
    confidences_sum_to_less_than_1: false,
    // The shipped prompt asks for a sum of at most 1, which this objective does not want.
    format_pattern: 'multi_answer_no_analysis',
    sys_prompt_name: 'rlcr_no_analysis_more_than_one_conf_multi_answer_medical_reasonAboutUncertaintyInPrompt',
    loss_type: 'bnpo',
  },
};

export const presets: Record<string, Preset<TaggedConfig>> = {
  starter: {
    title: 'Starter: three answers, honest confidences',
    description:
      'A tiny, overconfident model gives three diagnoses for each synthetic case. A Brier reward teaches it how sure to be. Nothing to download.',
    values: STARTER,
  },
  'starter-long': {
    title: 'Starter, four times as long',
    description:
      'The same task for 240 bolder steps. Its confidences come closer to the exact probability of each case. It takes a few minutes without a graphics card.',
    // With the short run's rate and entropy bonus, the Brier score stops falling by step 120.
    values: { ...STARTER, max_steps: 240, learning_rate: 2e-3, entropy_coef: 0.02, eval_steps: 40 },
  },
  'starter-rlvr': {
    title: 'Starter without the Brier reward',
    description:
      'The same run, paid for right answers only. It still states confidences, but nothing grades them, so they drift up or down with the seed.',
    values: { ...STARTER, reward_funcs: ['format', 'accuracy'], reward_weights: [1, 2] },
  },
  'starter-single': {
    title: 'Starter with one answer',
    description:
      'The same budget, with one diagnosis and a confidence. Three separate samples stand in for three answers, and mostly repeat each other.',
    values: {
      ...STARTER,
      system_prompt: STARTER_PROMPTS.single,
      format_pattern: 'rlcr_single_answer',
      num_candidates: 1,
      // The Brier reward is a mean over answers, so this gives one answer's error the weight that it has in `starter`.
      reward_weights: [1, 2, 1],
    },
  },
  smollm2: {
    title: 'SmolLM2-135M with confidences',
    description:
      'Three answers with confidences from SmolLM2-135M-Instruct, under LoRA. A supervised warm-up teaches the ' +
      'tags, and then confidences from which of its own samples agree and are right. A grammar keeps rollouts to the labels of the data. Measured on DDXPlus; it takes generated cases until you give it a file.',
    values: {
      ...SMOLLM2,
      method: 'multi-answer',
      dataset_name: 'starter',
      format_pattern: 'multi_answer_no_analysis',
      num_candidates: 3,
      system_prompt: 'Give {K} answers, with confidences.',
      reward_funcs: ['format', 'accuracy', 'brier'],
      reward_weights: [1, 1, 3],
      more_than_one_correctness_point: true,
      // A row can have many reference answers, and honest confidences then sum to more than 1.
      confidences_sum_to_less_than_1: false,
      answer_slot: 'labels',
      // A model this small gains nothing from free reasoning, and forced tokens are appended in bulk.
      think_text: 'Ranking.',
      max_completion_length: 160,
      sft_steps: 360,
      sft_learning_rate: 1e-3,
      // From random ones, sorted or not, RL finds no better than a constant for each rank.
      sft_confidences: 'self',
      sft_self_steps: 200,
      max_steps: 40,
      learning_rate: 2e-4,
      lr_scheduler_type: 'linear',
      // At its optimum a stated confidence varies by K * entropy_coef / (2 * Brier's weight), and all of that is error.
      entropy_coef: 0.002,
      eval_steps: 20,
      // What its samples know takes several of them to measure.
      num_generations_eval: 4,
    },
  },
  'as-shipped': asShipped,
  paper,
};
