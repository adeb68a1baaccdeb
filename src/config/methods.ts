/** What each method asks of a config. Its keys are spread into schema.ts. */
import { EVO_PI_REWARDS, evoPiConflicts } from '../methods/evo-pi/config.ts';
import type { Conflict } from './fields.ts';
import { multiAnswerConflicts, REWARD_NAMES } from '../tasks/tagged/config.ts';
import type { PresetName } from './presets.ts';
import { RLPR_REWARDS, rlprConflicts } from '../methods/rlpr/config.ts';
import { rosaConflicts } from '../methods/rosa/config.ts';
import type { ConfigKey, TrainConfig } from './keys.ts';
import { verifiableRlConflicts } from '../methods/verifiable-rl/studio/config.ts';

interface MethodRules {
  /** What `reward_funcs` may list, besides the user's own. */
  readonly rewards: readonly string[];
  readonly conflicts: (config: TrainConfig) => Conflict[];
  /** In place of the usual defaults, given the keys that were set. */
  readonly defaults?: (given: Readonly<Record<string, unknown>>) => Partial<Record<ConfigKey, unknown>>;
  /** Whether it scores with the weights that RL started from. */
  readonly readsReference?: (config: TrainConfig) => boolean;
  /** Set if it pays for free reasoning in think tags: the preset that a small real model learns with. */
  readonly reasoningPreset?: PresetName;
  /** Whether its reward takes a forward pass of the policy. */
  readonly rescores?: boolean;
}

export const METHOD_RULES: Readonly<Record<TrainConfig['method'], MethodRules>> = {
  'multi-answer': { rewards: REWARD_NAMES, conflicts: multiAnswerConflicts },
  rlpr: {
    rewards: RLPR_REWARDS,
    conflicts: rlprConflicts,
    defaults: (given) =>
      'reward_funcs' in given ? {} : { reward_funcs: ['probability', 'format'], reward_weights: [0.9, 0.1] },
    readsReference: (config) => config.rlpr_debias,
    reasoningPreset: 'smollm2-rlpr',
    rescores: true,
  },
  rosa: {
    rewards: REWARD_NAMES,
    conflicts: (config) => [...multiAnswerConflicts(config), ...rosaConflicts(config)],
    defaults: (given) => ({
      loss_type: 'dr_grpo',
      num_generations_eval: null,
      // That grammar stands for the paper's vocabulary, so it is no format to teach.
      ...(given.rosa_rewards === 'parity' && { grammar_loss_coef: 0 }),
    }),
  },
  'evo-pi': {
    rewards: EVO_PI_REWARDS,
    conflicts: evoPiConflicts,
    // With these weights, any right answer outranks any wrong one.
    defaults: (given) => ({
      metric_for_best_model: 'accuracy',
      ...(!('reward_funcs' in given) && { reward_funcs: EVO_PI_REWARDS, reward_weights: [1, 0.1, 0.5] }),
    }),
    reasoningPreset: 'smolvlm-evo-pi',
  },
  'verifiable-rl': {
    rewards: REWARD_NAMES,
    conflicts: verifiableRlConflicts,
    defaults: () => ({ metric_for_best_model: 'f05' }),
  },
};

/** Whether a run keeps a copy of the weights that RL starts from. */
export function keepsReference(config: TrainConfig): boolean {
  return config.beta > 0 || (METHOD_RULES[config.method].readsReference?.(config) ?? false);
}
