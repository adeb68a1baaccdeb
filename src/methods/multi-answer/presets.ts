/** The presets that train the starter model on the synthetic clinic. docs/starter.md has what they measure. */

/** The starter is too small to read instructions: it knows these, and answers each in its own format. */
export const STARTER_PROMPTS = {
  withConfidences: 'Diagnose the case. Give your top {K}, with confidences.',
  answersOnly: 'Diagnose the case. Give your top {K}.',
  single: 'Diagnose the case. Give one answer, an analysis and a confidence.',
} as const;

const STARTER = {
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

export const STARTER_PRESETS = {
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
} as const;
