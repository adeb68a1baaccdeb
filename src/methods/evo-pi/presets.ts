/** Evo-PI's presets, each under GRPO and under GSPO as verl defines them. docs/evo-pi.md has what they measure. */
import { SMOLVLM_256M } from '../../base/model-names.ts';
import type { Preset } from '../method.ts';
import { UNTRIED } from '../presets.ts';
import type { EvoPiConfig } from './config.ts';

/** `starter:scans` is too small to read instructions, and knows only this one. */
export const SCANS_PROMPT = 'Describe the image inside think tags, then answer inside answer tags.';

const GRPO = { scale_rewards: 'group', loss_type: 'dapo', delta: 3 } as const;

/** Its ratio is 1 on a batch's first update, so it differs from GRPO only where a batch gives several. */
const GSPO = {
  scale_rewards: 'group',
  loss_type: 'grpo',
  importance_sampling_level: 'sequence',
  epsilon: 3e-4,
  epsilon_high: 4e-4,
} as const;

const STARTER = {
  method: 'evo-pi',
  model_name_or_path: 'starter:scans',
  dataset_name: 'starter:scans',
  system_prompt: SCANS_PROMPT,
  evo_judge: 'rules',
  evo_editor: 'rules',
  evo_editor_traces: 24,
  use_peft: true,
  lora_r: 8,
  lora_alpha: 16,
  learning_rate: 1e-3,
  lr_scheduler_type: 'constant',
  max_steps: 60,
  num_generations: 8,
  per_device_train_batch_size: 48,
  steps_per_generation: 2,
  max_completion_length: 12,
  eval_strategy: 'steps',
  eval_steps: 10,
  eval_sample_size: 240,
  num_generations_eval: 2,
  eval_shuffled_images: true,
} as const;

const SMOLVLM = {
  method: 'evo-pi',
  model_name_or_path: SMOLVLM_256M,
  dataset_name: 'flaviagiammarino/vqa-rad',
  dataset_answer_separator: 'none',
  dataset_skip_bad_rows: true,
  use_peft: true,
  lora_r: 16,
  lora_alpha: 32,
  constrained_decoding: true,
  // After 20 steps every reply reasons in the warm-up's one sentence, and principles have nothing to choose between.
  sft_steps: 6,
  learning_rate: 1e-4,
  lr_scheduler_type: 'constant',
  max_steps: 60,
  num_generations: 8,
  per_device_train_batch_size: 32,
  steps_per_generation: 2,
  max_prompt_length: 256,
  max_completion_length: 96,
  max_answer_tokens: 12,
  eval_strategy: 'steps',
  eval_steps: 20,
  eval_sample_size: 96,
  eval_shuffled_images: true,
  save_steps: 20,
  save_total_limit: 2,
} as const;

export const presets: Record<string, Preset<EvoPiConfig>> = {
  'starter-evo-pi': {
    title: 'Evo-PI: principles that evolve',
    description:
      'A tiny vision model reads toy scans, and is also paid for reasoning by a bank of principles. After each of three rounds, the bank is revised from its failures. Nothing to download.',
    values: { ...STARTER, ...GRPO },
  },
  'starter-evo-pi-gspo': {
    title: 'Evo-PI under GSPO',
    description: 'The same toy scans and principles, with one narrowly clipped ratio for each whole reply.',
    values: { ...STARTER, ...GSPO },
  },
  'smolvlm-evo-pi': {
    title: 'SmolVLM-256M with Evo-PI',
    description:
      'Questions about radiology images from VQA-RAD, or your own. Bring a strong model, here or at an endpoint, to judge the reasoning and revise the principles.',
    caveat:
      'Principles have not been seen to help this model. With a 360M judge it learned less than with none, and no larger judge has been tried.',
    values: { ...SMOLVLM, ...GRPO },
  },
  'smolvlm-evo-pi-gspo': {
    title: 'SmolVLM-256M with Evo-PI, under GSPO',
    description: 'The same model, images and principles, with one narrowly clipped ratio for each whole reply.',
    caveat: UNTRIED,
    values: { ...SMOLVLM, ...GSPO },
  },
};
