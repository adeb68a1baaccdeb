/**
 * RLPR, after "RLPR: Extrapolating RLVR to General Domains without Verifiers" (Yu et al., arXiv 2506.18254): a rollout is
 * paid the probability that the policy gives to the reference answer after the rollout's own reasoning.
 *
 * It departs from the paper's code in these ways. Scores are not rounded to bfloat16. The length limit is tested for
 * each sequence. Baselines are worked out when first needed, from a kept copy of the starting weights. The prompts are
 * our own words. The grammar and the warm-up are additions. Its filter is the trainer's: see rl/filter.ts.
 */
import { mean } from '../../base/statistics.ts';
import { hasFormat, thinkAnswerTask } from '../../tasks/think-answer.ts';
import type { Method, Preset } from '../method.ts';
import { SMOLLM2, SUMS, SUMS_PROMPTS } from '../presets.ts';
import { probabilityConflicts, probabilityKeys, rlprKeys, type RlprConfig } from './config.ts';

const WINDOW_WORDS = 10;
const MOST_REPEATS = 9;

const presets: Record<string, Preset<RlprConfig>> = {
  'starter-rlpr': {
    title: 'RLPR: no verifier',
    description:
      'A tiny model slips as it works out sums. It is paid the probability that its own working gives to the right answer, and nothing checks what it answered. Nothing to download.',
    values: { ...SUMS, method: 'rlpr', scale_rewards: 'group', epsilon_high: 0.27, std_filter_beta: 0.5 },
  },
  'smollm2-rlpr': {
    title: 'SmolLM2-135M with RLPR',
    description:
      'SmolLM2-135M-Instruct reads a number out of a short note. It is paid the probability that its reasoning gives to ' +
      'the right answer, and nothing checks what it answered. The notes are generated, or bring your own questions.',
    values: {
      ...SMOLLM2,
      method: 'rlpr',
      dataset_name: 'starter:notes',
      system_prompt: SUMS_PROMPTS.system,
      dataset_answer_separator: 'none',
      // Enough for the tags. After 20 it writes only the targets' one sentence, and RL has nothing to choose between.
      sft_steps: 6,
      sft_batch_size: 4,
      max_steps: 40,
      gradient_accumulation_steps: 4,
      learning_rate: 2e-4,
      lr_scheduler_type: 'linear',
      eval_sample_size: 128,
      eval_steps: 20,
      max_prompt_length: 256,
      max_completion_length: 160,
      max_answer_tokens: 32,
      scale_rewards: 'group',
      epsilon_high: 0.27,
      entropy_coef: 0.001,
      std_filter_beta: 0.5,
      filter_max_rounds: 2,
    },
  },
};

/** Whether a reply goes round in circles. */
export function isRepetitive(text: string): boolean {
  const words = (text.match(/\S+/g) ?? []).flatMap((word) => word.split('_'));
  const counts = new Map<string, number>();
  for (let first = 0; first + WINDOW_WORDS <= words.length; first++) {
    const window = words.slice(first, first + WINDOW_WORDS).join(' ');
    const count = (counts.get(window) ?? 0) + 1;
    if (count > MOST_REPEATS) return true;
    counts.set(window, count);
  }
  return false;
}

/** From the weighted sum of a reply's rewards to what it is paid. */
function penalised(config: RlprConfig, text: string, sum: number): number {
  const total = config.rlpr_format_gate && !hasFormat(config.rlpr_format_mode, text) ? -1 : sum;
  return config.rlpr_repetition_penalty && total !== 0 && isRepetitive(text) ? total - 1 : total;
}

export const rlpr: Method<RlprConfig> = {
  name: 'rlpr',
  title: 'RLPR',
  presets,
  keys: rlprKeys,
  keyPrefix: 'rlpr_',
  defaults: (given) =>
    'reward_funcs' in given ? {} : { reward_funcs: ['probability', 'format'], reward_weights: [0.9, 0.1] },

  task: (config) => ({
    ...thinkAnswerTask(config, { mode: config.rlpr_format_mode, template: config.rlpr_template }),
    formatKey: 'rlpr_format_mode',
  }),
  rewardNames: ['probability', 'format', 'accuracy'],
  rewards: {
    probability: {
      keys: probabilityKeys,
      conflicts: probabilityConflicts,
      needsReference: (config) => config.rlpr_debias,
      runsPolicy: true,
      create: async (config, inputs) => (await import('./probability.ts')).probabilityReward(config, inputs),
    },
  },
  hooks: (config) => ({
    rescore(groups, { scores, metrics, notices }) {
      const texts = groups.map(({ rollouts }) => rollouts.map(({ text }) => text));
      return {
        scores: scores.map((group, g) =>
          group.map((score, i) => ({ ...score, reward: penalised(config, texts[g][i], score.reward) })),
        ),
        metrics: { ...metrics, rlpr_repetitive_ratio: mean(texts.flat().map((text) => Number(isRepetitive(text)))) },
        notices,
      };
    },
  }),

  headlineMetrics: ['rlpr_raw', 'accuracy'],
  reasoningPreset: 'smollm2-rlpr',
  trl: {
    omissions: (config) =>
      config.rlpr_debias ? ["RLPR's baselines. They are worked out again, from the exported weights."] : [],
  },
};
