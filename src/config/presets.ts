/** Ready-made configs. Each lists only what differs from the defaults. */
import { isStarterModel, type StarterModel } from '../base/starters.ts';
import { EVO_PI_PRESETS } from '../methods/evo-pi/presets.ts';
import type { Preset } from './keys.ts';
import { SMOLLM2_PRESETS } from './smollm2-presets.ts';
import { STARTER_PRESETS } from '../methods/multi-answer/presets.ts';
import { SUMS_PRESETS } from '../methods/rosa/presets.ts';
import { VERIFIABLE_RL_PRESET } from '../methods/verifiable-rl/studio/config.ts';

const asShipped: Preset = {
  title: 'As shipped',
  description:
    'The RLCR settings that come with the code of "Reaching Beyond the Mode": any correct answer earns the point, and ' +
    'confidences must sum to at most 1. It fully tunes Qwen3-8B, which is beyond a browser: choose a smaller model. ' +
    'Set strict_scoring to false to score as that code does.',
  values: {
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

const paper: Preset = {
  title: 'Paper',
  description:
    'The objective of "Reaching Beyond the Mode": a point for each correct answer, less the mean Brier score, with ' +
    'no duplicates and no limit on the sum of confidences. Model and sizes are as shipped. ' +
    "Set strict_scoring to false to score as the paper's code does.",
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

const presets = {
  ...STARTER_PRESETS,
  ...SUMS_PRESETS,
  ...EVO_PI_PRESETS,
  'verifiable-rl': VERIFIABLE_RL_PRESET,
  ...SMOLLM2_PRESETS,
  'as-shipped': asShipped,
  paper,
};

export type PresetName = keyof typeof presets;

export const PRESETS: Readonly<Record<PresetName, Preset>> = presets;

export const PRESET_NAMES = Object.keys(PRESETS) as readonly PresetName[];

export function isPresetName(name: string): name is PresetName {
  return Object.hasOwn(PRESETS, name);
}

/** The preset whose prompt each starter knows. */
export const OWN_PRESETS: Readonly<Record<StarterModel, PresetName>> = {
  starter: 'starter',
  'starter:sums': 'starter-rlpr',
  'starter:scans': 'starter-evo-pi',
  'starter:blank': 'rosa-parity',
};

/** For a model that was not trained here. Any but a starter gets the first starter's. */
export function ownPreset(model: string): Preset {
  return PRESETS[isStarterModel(model) ? OWN_PRESETS[model] : 'starter'];
}
