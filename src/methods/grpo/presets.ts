/** docs/grpo.md and docs/tools.md have what these measure. */
import { SMOLLM2_135M } from '../../base/model-names.ts';
import type { SharedConfig } from '../../config/keys.ts';
import type { Extractor } from '../../tasks/extract.ts';
import { CALCULATOR, GUESSING_GAME } from '../../tasks/starters/scripts.ts';
import type { Preset } from '../method.ts';
import { UNTRIED } from '../presets.ts';

const STARTER = {
  method: 'grpo',
  use_peft: true,
  lora_r: 8,
  lora_alpha: 16,
  learning_rate: 2e-3,
  num_generations: 8,
  per_device_train_batch_size: 128,
  eval_strategy: 'steps',
  eval_steps: 10,
  eval_sample_size: 200,
  num_generations_eval: 4,
} as const;

const REAL_MODEL = {
  method: 'grpo',
  use_peft: true,
  num_generations: 8,
  per_device_train_batch_size: 8,
  gradient_accumulation_steps: 8,
  lr_scheduler_type: 'constant',
  eval_strategy: 'steps',
  eval_steps: 10,
  num_generations_eval: 1,
  save_steps: 20,
  save_total_limit: 2,
} as const;

export const presets: Record<string, Preset<SharedConfig & { readonly answer_extractor: Extractor }>> = {
  'starter-grpo': {
    title: 'Starter: animals in order of size',
    description:
      'A tiny model sorts four animals by size, and mostly gets it wrong. It is paid only when the whole order is right. Read its replies before and after. Nothing to download.',
    values: {
      ...STARTER,
      model_name_or_path: 'starter:animals',
      dataset_name: 'starter:animals',
      max_steps: 60,
      max_completion_length: 8,
    },
  },
  'starter-tools': {
    title: 'Starter: when to use a calculator',
    description:
      'A tiny model cannot add, and reaches for its calculator at random. It is paid only for the right answer, and learns when to call. Nothing to download.',
    values: {
      ...STARTER,
      model_name_or_path: 'starter:tools',
      dataset_name: 'starter:arithmetic',
      tools: CALCULATOR,
      max_turns: 3,
      max_steps: 30,
      max_completion_length: 24,
    },
  },
  'starter-game': {
    title: 'Starter: guess the number',
    description:
      'A tiny model has three guesses at a number from 1 to 7, and mostly ignores "Higher" and "Lower". It is paid only for a win. Play the game yourself first. Nothing to download.',
    values: {
      ...STARTER,
      model_name_or_path: 'starter:game',
      environment: GUESSING_GAME,
      max_turns: 3,
      num_generations: 4,
      learning_rate: 3e-3,
      max_steps: 40,
      num_generations_eval: 2,
      max_completion_length: 16,
    },
  },
  'smollm2-grpo': {
    title: 'SmolLM2-135M: find the number',
    description:
      'SmolLM2-135M-Instruct, under LoRA, learns to read a number out of a short note, where it would rather do sums with them all. The notes are generated, or bring your own prompts.',
    values: {
      ...REAL_MODEL,
      model_name_or_path: SMOLLM2_135M,
      dataset_name: 'starter:notes',
      answer_extractor: 'last_number',
      gradient_accumulation_steps: 4,
      learning_rate: 2e-4,
      temperature: 0.8,
      max_steps: 40,
      max_completion_length: 24,
      eval_sample_size: 128,
    },
  },
  'smollm2-tools': {
    title: 'SmolLM2-135M: use a calculator',
    description:
      'SmolLM2-135M-Instruct, under LoRA, has never seen a tool. A short warm-up shows it the form of a call, and RL then pays it for right products of two-digit numbers.',
    values: {
      ...REAL_MODEL,
      model_name_or_path: SMOLLM2_135M,
      dataset_name: 'starter:products',
      tools: CALCULATOR,
      max_turns: 3,
      answer_extractor: 'last_number',
      sft_steps: 5,
      gradient_accumulation_steps: 4,
      learning_rate: 1e-4,
      max_steps: 20,
      max_completion_length: 96,
      eval_sample_size: 48,
    },
  },
  'qwen3-gsm8k': {
    title: 'Qwen3-0.6B on GSM8K',
    description:
      'School word problems, with Qwen3-0.6B under LoRA and its thinking mode off. It is paid when the boxed answer is right. It downloads 1.5 GB, and needs a graphics card with 4 GiB.',
    caveat: UNTRIED,
    values: {
      ...REAL_MODEL,
      model_name_or_path: 'Qwen/Qwen3-0.6B',
      dataset_name: 'openai/gsm8k',
      dataset_config: 'main',
      system_prompt: 'Solve the problem in a few short steps. Put the final number in \\boxed{}.',
      chat_template_kwargs: { enable_thinking: false },
      learning_rate: 2e-5,
      max_steps: 100,
      max_completion_length: 320,
      eval_steps: 20,
      eval_sample_size: 200,
      gpu_memory_gib: 4,
    },
  },
};
