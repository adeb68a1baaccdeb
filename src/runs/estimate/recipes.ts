/**
 * What must change, besides the model's name, for a config that was written for a large model to teach a small one.
 * The values are those of the small model's preset. The method, the rewards and the data stay, and so does whatever
 * the user has already set to suit a small run.
 */
import { STARTER_PROMPTS } from '../../methods/presets.ts';
import { hasPlainTask, methodOf, type TrainConfig } from '../../methods/registry.ts';
import { answerCount, PATTERNS, selfSteps } from '../../tasks/tagged/config.ts';
import { presetLayer } from '../config/layers.ts';
import { resolveConfig } from '../config/resolve.ts';

/** Keys that change together, and why. */
export type Advice = readonly [values: Partial<TrainConfig>, reason: string];

export const THINK_TEXT = 'Weighing the evidence.';
export const ANALYSIS_TEXT = 'The evidence leaves room for doubt.';
/** Below this, an adapter barely moves in a hundred steps. */
const LEAST_LORA_RATE = 1e-5;
/** The preset's own task is an easy one. */
const PLAIN_STEPS = 100;
const STARTER_WARM_UP_STEPS = 30;

function when(holds: boolean, ...advice: Advice): Advice[] {
  return holds ? [advice] : [];
}

const PLAIN_PRESET = 'smollm2-grpo';
const LONGEST_PLAIN_REPLY = 512;

function presetConfig(name: string): TrainConfig {
  return resolveConfig([presetLayer(name)]).config;
}

export function loraAdvice(
  config: TrainConfig,
  preset = presetConfig(hasPlainTask(config) ? PLAIN_PRESET : 'smollm2'),
): Advice[] {
  const { lora_r, lora_alpha, learning_rate } = preset;
  return [
    [{ use_peft: true }, 'A LoRA adapter trains in a fraction of the memory that all the weights would take.'],
    ...when(!config.use_peft, { lora_r, lora_alpha }, 'The size of adapter that this model learns with.'),
    ...when(
      !config.use_peft || config.learning_rate < LEAST_LORA_RATE,
      { learning_rate },
      'An adapter needs a far higher rate than full fine-tuning does.',
    ),
  ];
}

/** Tokens for every tag and a long label in each answer. A grammar stops at the last tag, so spare room costs no time. */
function roomForReply({ format_pattern, num_candidates }: TrainConfig): number {
  const pattern = PATTERNS[format_pattern];
  return (pattern.analysis ? 64 : 32) + answerCount(pattern, num_candidates) * (pattern.hasConfidence ? 56 : 40);
}

function formatAdvice(config: TrainConfig): Advice[] {
  const fixedProse = 'A model this small gains nothing from free reasoning, and fixed text is appended in bulk.';
  const hasAnalysis = PATTERNS[config.format_pattern].analysis !== undefined;
  const grammar: Advice = [
    { constrained_decoding: true },
    'Unaided, a small model writes no valid tags: every reward would be 0.',
  ];
  // Fixed or shortened reasoning would leave nothing to learn where its length is what is paid.
  if (methodOf(config).paysForLength?.(config)) return [grammar];
  const { reasoningPreset } = methodOf(config);
  if (reasoningPreset) {
    const length = Math.min(config.max_completion_length, presetConfig(reasoningPreset).max_completion_length);
    return [
      grammar,
      [{ max_completion_length: length }, 'Room for short reasoning, which is what this method pays for.'],
    ];
  }
  return [
    grammar,
    ...when(
      !config.constrained_decoding,
      { answer_slot: 'labels' },
      "Answers are chosen among the data's own labels, so some are right from the first step.",
    ),
    [{ think_text: config.think_text ?? THINK_TEXT }, fixedProse],
    ...when(hasAnalysis, { analysis_text: config.analysis_text ?? ANALYSIS_TEXT }, fixedProse),
    [{ max_completion_length: roomForReply(config) }, 'Room for the tags and the answers, with no reasoning.'],
  ];
}

function scheduleAdvice(config: TrainConfig, preset: TrainConfig): Advice[] {
  const { num_generations, per_device_train_batch_size: size, gradient_accumulation_steps: accumulation } = preset;
  const batch = { num_generations, per_device_train_batch_size: size, gradient_accumulation_steps: accumulation };
  const steps = hasPlainTask(config) ? PLAIN_STEPS : preset.max_steps;
  const isLarger = config.per_device_train_batch_size * config.gradient_accumulation_steps > size * accumulation;
  return [
    ...when(
      isLarger,
      { ...batch, steps_per_generation: null, generation_batch_size: null },
      `${(size * accumulation) / num_generations} prompts a step with ${num_generations} rollouts each: more prompts, in less time.`,
    ),
    ...when(
      config.max_steps < 0 || config.max_steps > steps,
      { max_steps: steps },
      'Enough to see it learn. A whole epoch can be thousands of steps.',
    ),
    [
      { lr_scheduler_type: preset.lr_scheduler_type, lr_scheduler_kwargs: null, warmup_ratio: 0, warmup_steps: 0 },
      'A short run starts at its full rate, on the schedule that this model learns with.',
    ],
    [
      { temperature: Math.max(config.temperature, preset.temperature) },
      "A group's rollouts must differ to teach anything.",
    ],
    ...when(config.entropy_coef === 0, { entropy_coef: preset.entropy_coef }, 'A small bonus keeps it exploring.'),
    ...when(
      config.eval_strategy === 'steps' && config.eval_steps > preset.eval_steps,
      { eval_steps: preset.eval_steps },
      'Held-out scores often enough to draw a curve.',
    ),
  ];
}

function plainAdvice(config: TrainConfig): Advice[] {
  const isLong = config.max_completion_length > LONGEST_PLAIN_REPLY;
  return [
    ...loraAdvice(config),
    ...when(
      isLong,
      { max_completion_length: LONGEST_PLAIN_REPLY },
      'A model this small loses its way in a longer reply.',
    ),
    ...scheduleAdvice(config, presetConfig(PLAIN_PRESET)),
  ];
}

export function smallModelAdvice(config: TrainConfig): Advice[] {
  if (hasPlainTask(config)) return plainAdvice(config);
  const preset = presetConfig(methodOf(config).reasoningPreset ?? 'smollm2');
  const { sft_batch_size, sft_learning_rate } = preset;
  return [
    ...loraAdvice(config, preset),
    ...formatAdvice(config),
    ...when(
      config.sft_steps === 0,
      { sft_steps: preset.sft_steps - selfSteps(preset), sft_batch_size, sft_learning_rate },
      'A supervised warm-up teaches the tags and the labels before RL.',
    ),
    ...scheduleAdvice(config, preset),
  ];
}

export function starterAdvice(config: TrainConfig): Advice[] {
  const preset = presetConfig('starter');
  const { family, hasConfidence } = PATTERNS[config.format_pattern];
  const withConfidence = family === 'multi' ? STARTER_PROMPTS.withConfidences : STARTER_PROMPTS.single;
  return [
    ...loraAdvice(config, preset),
    [
      { system_prompt: hasConfidence ? withConfidence : STARTER_PROMPTS.answersOnly, sys_prompt_name: null },
      'The starter can read only the prompts that it was taught.',
    ],
    ...formatAdvice(config),
    ...when(
      config.sft_steps === 0 && hasConfidence && family === 'multi' && config.confidences_sum_to_less_than_1 !== false,
      { sft_steps: STARTER_WARM_UP_STEPS, sft_learning_rate: 5e-3 },
      'The starter is overconfident. A warm-up teaches it the sum rule, without which no Brier reward is paid.',
    ),
    ...scheduleAdvice(config, preset),
  ];
}
