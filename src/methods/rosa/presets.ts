/** docs/rosa.md has what these measure. */
import type { Preset } from '../method.ts';
import { SMOLLM2, SUMS } from '../presets.ts';
import type { RosaConfig } from './config.ts';

const ROSA = {
  ...SUMS,
  method: 'rosa',
  format_pattern: 'rlvr_single_answer',
  num_candidates: 1,
  eval_steps: 20,
  eval_sample_size: 128,
  num_generations_eval: 16,
} as const;

export const presets: Record<string, Preset<RosaConfig>> = {
  'starter-rosa': {
    title: 'ROSA: three right answers',
    description:
      'Each prompt has three right answers, weighted 0.5, 0.3 and 0.2. Plain policy gradient would keep only the first; ROSA spreads over all three. Move the weights as it trains.',
    values: {
      ...ROSA,
      dataset_name: 'starter:fruit',
      rosa_rewards: 'answers',
      rosa_weights: [0.5, 0.3, 0.2],
      num_generations: 4,
      per_device_train_batch_size: 256,
      learning_rate: 4e-3,
      max_steps: 200,
      max_completion_length: 8,
      eval_steps: 25,
      eval_sample_size: 256,
    },
  },
  'rosa-parity': {
    title: 'ROSA: conflicting preferences',
    description:
      "One reward wants five numbers with the prompt's parity, and the other wants the opposite, so their mean is always 0. A model with random weights learns to serve both.",
    values: {
      method: 'rosa',
      model_name_or_path: 'starter:blank',
      dataset_name: 'starter:parity',
      system_prompt: '',
      rosa_rewards: 'parity',
      // In groups of 8, each prompt comes to serve only one of the preferences.
      num_generations: 16,
      // The paper's 0.01 holds pass@1 below 0.2 at this batch size.
      entropy_coef: 0.002,
      per_device_train_batch_size: 128,
      max_completion_length: 10,
      learning_rate: 1e-3,
      lr_scheduler_type: 'constant',
      max_steps: 1600,
      eval_strategy: 'steps',
      eval_steps: 100,
      eval_sample_size: 128,
      num_generations_eval: 16,
    },
  },
  'rosa-lengths': {
    title: 'ROSA: several valid lengths',
    description:
      'Four rewards each pay for a right answer whose length lies in their own band. ROSA learns the sums and keeps all four manners of working them.',
    values: { ...ROSA, rosa_rewards: 'lengths', rosa_length_bands: [0, 70, 105, 145], max_steps: 100 },
  },
  'rosa-judges': {
    title: 'ROSA: noisy judges',
    description:
      'Eight simulated judges mark each sum, and only three of them hold the true answer. The learner is not told which.',
    values: { ...ROSA, rosa_rewards: 'noisy_judges' },
  },
  'smollm2-rosa': {
    title: 'SmolLM2-135M with ROSA',
    description:
      'SmolLM2-135M-Instruct names a word of the kind asked for, from a list that has three. Plain policy gradient would ' +
      'keep only the best paid; ROSA spreads over all three. The lists are generated, or bring rows with several answers.',
    values: {
      ...SMOLLM2,
      method: 'rosa',
      dataset_name: 'starter:kinds',
      rosa_rewards: 'answers',
      format_pattern: 'rlvr_single_answer',
      num_candidates: 1,
      system_prompt: 'Give one short answer.',
      think_text: 'Choosing.',
      max_completion_length: 32,
      max_answer_tokens: 6,
      // Enough for the tags. Its targets have only a row's first answer, so more would teach that one alone.
      sft_steps: 20,
      sft_batch_size: 4,
      num_generations: 4,
      gradient_accumulation_steps: 4,
      max_steps: 60,
      learning_rate: 2e-4,
      eval_steps: 20,
      num_generations_eval: 8,
    },
  },
};
