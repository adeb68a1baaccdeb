import { expect, it } from 'vitest';
import { layersAsBegun } from './earlier-presets.ts';
import { PRESETS } from './presets.ts';
import { resolveConfig } from '../runs/config/resolve.ts';

/** As released. Never edit these: add another. */
const FIRST = {
  ...{ model_name_or_path: 'HuggingFaceTB/SmolLM2-135M-Instruct', use_peft: true, lora_r: 16, lora_alpha: 32 },
  ...{ dataset_name: 'starter', format_pattern: 'multi_answer_no_analysis', num_candidates: 3, strict_scoring: true },
  system_prompt: 'Give {K} different likely answers, each with its probability of being right.',
  ...{ reward_funcs: ['format', 'accuracy', 'brier'], reward_weights: [1, 1, 1] },
  ...{ more_than_one_correctness_point: true, confidences_sum_to_less_than_1: false },
  ...{ constrained_decoding: true, answer_slot: 'labels', think_text: 'Weighing the evidence.' },
  ...{ sft_steps: 60, sft_batch_size: 8, sft_learning_rate: 5e-4, max_completion_length: 160 },
  ...{ num_generations: 8, per_device_train_batch_size: 8, gradient_accumulation_steps: 8 },
  ...{ max_steps: 100, learning_rate: 1e-4, lr_scheduler_type: 'constant', entropy_coef: 0.01, grammar_loss_coef: 0 },
  ...{ eval_strategy: 'steps', eval_steps: 10, eval_sample_size: 64, save_steps: 20, save_total_limit: 2 },
};
const SECOND = { ...FIRST, reward_weights: [1, 1, 2], learning_rate: 1.5e-4, entropy_coef: 0.005, closing_steps: 16 };

const layersOf = (...all: object[]) => all.map((values) => ({ source: 'test', values }));
const configOf = (...all: object[]) => resolveConfig(layersOf(...all)).config;
const resumed = (saved, ...overrides: object[]) =>
  resolveConfig(layersAsBegun(saved, 'smollm2', layersOf(...overrides))).config;

it.each([
  ['first', FIRST],
  ['second', SECOND],
  ['present', PRESETS.smollm2.values],
])('gives the config that a run began with, under the %s release of smollm2', (_, values) => {
  expect(resumed(configOf(values))).toEqual(configOf(values));
  const mine = { learning_rate: 3e-4, sft_steps: 160 };
  expect(resumed(configOf(values, mine), mine)).toEqual(configOf(values, mine));
});

it('leaves a changed override to be refused', () => {
  const changed = { learning_rate: 3e-4 };
  expect(resumed(configOf(SECOND), changed)).toEqual(configOf(SECOND, changed));
});
