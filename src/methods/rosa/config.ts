/** ROSA's part of the config: its keys, and what it refuses. */
import {
  integer,
  listOf,
  nonNegative,
  numberWhere,
  oneOf,
  optional,
  text,
  type Conflict,
  type ValuesOf,
} from '../../config/fields.ts';
import { hasTurns, SCRIPT_KEYS } from '../../config/turns.ts';
import { PLAIN_REWARDS } from '../../tasks/plain.ts';
import { TAGGED_REWARDS, taggedKeys, type TaggedConfig } from '../../tasks/tagged/config.ts';

export const SET_FUNCTIONS = ['max', 'softmax', 'mean'] as const;
export type SetFunction = (typeof SET_FUNCTIONS)[number];

export const ROSA_BASELINES = [
  'multiplicative_diversity',
  'additive_diversity',
  'ensemble_min',
  'mean_minus_std',
] as const;
export type RosaBaseline = (typeof ROSA_BASELINES)[number];

export const MOST_ROSA_REWARDS = 64;

export function isSetFunction(name: string): name is SetFunction {
  return SET_FUNCTIONS.some((each) => each === name);
}

const ownKeys = {
  rosa_objective: oneOf([...SET_FUNCTIONS, ...ROSA_BASELINES], { pg: 'mean' }).default('max'),
  rosa_rewards: oneOf(['functions', 'answers', 'lengths', 'judges', 'noisy_judges', 'parity']).default('functions'),
  /** Null takes the rewards' own: `reward_weights`, a row's, or equal ones. */
  rosa_weights: optional(listOf(nonNegative)),
  /** Null enumerates them. */
  rosa_sampled_rewards: optional(integer(1, 1024)),
  rosa_inverse_temperature: numberWhere('a number above 0 and at most 50', (b) => b > 0 && b <= 50).default(1),
  rosa_diversity_weight: nonNegative.default(1),
  /** Where each band starts, in characters. */
  rosa_length_bands: optional(listOf(integer(0))),
  rosa_judges: optional(listOf(text)),
  rosa_noisy_judges: integer(1, MOST_ROSA_REWARDS).default(8),
  rosa_right_judges: integer(0, MOST_ROSA_REWARDS).default(3),
};

export const rosaKeys = { ...taggedKeys, ...ownKeys };

export type RosaConfig = TaggedConfig & ValuesOf<typeof ownKeys>;

/** The keys that only one list of rewards reads. */
export const LIST_OF_KEY: Readonly<Record<string, RosaConfig['rosa_rewards'] | undefined>> = {
  rosa_length_bands: 'lengths',
  rosa_judges: 'judges',
  rosa_noisy_judges: 'noisy_judges',
  rosa_right_judges: 'noisy_judges',
};

/** Undefined where each row has its own number. */
export function rosaRewardCount(config: RosaConfig): number | undefined {
  return {
    functions: config.reward_funcs.length,
    answers: config.rosa_weights?.length,
    lengths: config.rosa_length_bands?.length,
    judges: config.rosa_judges?.length,
    noisy_judges: config.rosa_noisy_judges,
    parity: 2,
  }[config.rosa_rewards];
}

/** Completes "rosa_weights must ...". */
export function weightsFault(weights: readonly number[], count = weights.length): string | undefined {
  if (weights.length !== count) return `have ${count} entries, one for each reward, not ${weights.length}`;
  if (count > MOST_ROSA_REWARDS) return `have at most ${MOST_ROSA_REWARDS} entries`;
  const areSound = weights.every((weight) => weight >= 0 && weight < Infinity) && weights.some((weight) => weight > 0);
  return areSound ? undefined : 'be at least 0, and not all 0';
}

const isTagReward = (name: string): boolean => TAGGED_REWARDS.some((own) => own === name);

export function rosaConflicts(config: RosaConfig): Conflict[] {
  const { rosa_rewards: rewards, rosa_length_bands: bands } = config;
  const weightsKey = rewards === 'functions' && !config.rosa_weights ? 'reward_weights' : 'rosa_weights';
  const weights = config[weightsKey];
  const fault = weights && weightsFault(weights, rosaRewardCount(config));
  const shifts = 'which moves the policy that ROSA converges to';
  const rules: [broken: boolean, keys: string[], message: string][] = [
    [
      config.scale_rewards !== 'none',
      ['scale_rewards'],
      `scale_rewards ${config.scale_rewards} divides advantages by a deviation, ${shifts}. Set it to none.`,
    ],
    [
      config.loss_type !== 'dr_grpo',
      ['loss_type'],
      `loss_type ${config.loss_type} divides by the length of what was written, ${shifts}. Set it to dr_grpo.`,
    ],
    [
      config.importance_sampling_level === 'sequence',
      ['importance_sampling_level'],
      `importance_sampling_level sequence divides each log-ratio by its rollout's length, ${shifts}. Set it to token.`,
    ],
    [
      hasTurns(config) &&
        (rewards === 'parity' ||
          config.reward_funcs.some((name) => isTagReward(name) && !PLAIN_REWARDS.includes(name))),
      ['rosa_rewards', 'reward_funcs', ...SCRIPT_KEYS],
      'With tools or an environment a reply has no tags, so neither parity nor the rewards that read tags can be paid.',
    ],
    [Boolean(fault), [weightsKey, 'rosa_rewards'], `Under ROSA, ${weightsKey} must ${fault}.`],
    [
      rewards === 'lengths' && !bands?.every((start, band) => band === 0 || start > bands[band - 1]),
      ['rosa_rewards', 'rosa_length_bands'],
      'rosa_rewards lengths needs rosa_length_bands: where each band starts, in characters and rising, such as [0, 400, 1600].',
    ],
    [
      rewards === 'judges' && !config.rosa_judges,
      ['rosa_rewards', 'rosa_judges'],
      'rosa_rewards judges needs rosa_judges: a list of models.',
    ],
    [
      rewards === 'noisy_judges' && config.rosa_right_judges > config.rosa_noisy_judges,
      ['rosa_right_judges', 'rosa_noisy_judges'],
      `rosa_right_judges (${config.rosa_right_judges}) cannot be more than rosa_noisy_judges (${config.rosa_noisy_judges}).`,
    ],
  ];
  return rules.flatMap(([broken, keys, message]) => (broken ? { keys: [...keys, 'method'], message } : []));
}
