/** docs/grpo.md has what these measure. */
import type { SharedConfig } from '../../config/keys.ts';
import type { Extractor } from '../../tasks/extract.ts';
import type { Preset } from '../method.ts';
import { UNTRIED } from '../presets.ts';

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
      method: 'grpo',
      model_name_or_path: 'starter:animals',
      dataset_name: 'starter:animals',
      use_peft: true,
      lora_r: 8,
      lora_alpha: 16,
      learning_rate: 2e-3,
      max_steps: 60,
      num_generations: 8,
      per_device_train_batch_size: 128,
      max_completion_length: 8,
      eval_strategy: 'steps',
      eval_steps: 10,
      eval_sample_size: 200,
      num_generations_eval: 4,
    },
  },
  'smollm2-grpo': {
    title: 'SmolLM2-135M: find the number',
    description:
      'SmolLM2-135M-Instruct, under LoRA, learns to read a number out of a short note, where it would rather do sums with them all. The notes are generated, or bring your own prompts.',
    values: {
      ...REAL_MODEL,
      model_name_or_path: 'HuggingFaceTB/SmolLM2-135M-Instruct',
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
