/** The rewards that TRL and open-r1 come with, under their own names, and those that check a reply's form. */
import { anyNumber, field, integer, isMapping, numberWhere, optional, type ValuesOf } from '../../config/fields.ts';
import type { SharedConfig } from '../../config/keys.ts';
import type { RewardKind } from '../reward.ts';
import { patternOf } from './pattern.ts';

// Null takes the default of the library whose reward is listed.
const cosineKeys = {
  cosine_max_len: optional(integer(1)),
  cosine_min_value_wrong: optional(anyNumber),
  cosine_max_value_wrong: anyNumber.default(-0.5),
  cosine_min_value_correct: anyNumber.default(0.5),
  cosine_max_value_correct: anyNumber.default(1),
};
const repetitionKeys = {
  repetition_n_grams: integer(1).default(3),
  repetition_max_penalty: numberWhere('a number of at most 0', (value) => value <= 0).default(-1),
};
const overlongKeys = { max_completion_len: optional(integer(1)), soft_punish_cache: optional(integer(0)) };
const regexKeys = {
  reward_regex: optional(
    field('a regular expression', (value) => (typeof value === 'string' && patternOf(value) ? value : undefined)),
  ),
};
const schemaKeys = {
  reward_json_schema: optional(field('a JSON Schema, as a mapping', (value) => (isMapping(value) ? value : undefined))),
};

export type StockConfig = SharedConfig &
  ValuesOf<typeof cosineKeys & typeof repetitionKeys & typeof overlongKeys & typeof regexKeys & typeof schemaKeys>;

export type Kind = RewardKind<StockConfig>;

export const KINDS = {
  accuracy_reward: { needsAnswers: true },
  reasoning_accuracy_reward: { needsAnswers: true },
  think_format_reward: {},
  get_cosine_scaled_reward: { keys: cosineKeys, needsAnswers: true },
  get_repetition_penalty_reward: { keys: repetitionKeys },
  get_soft_overlong_punishment: { keys: overlongKeys },
  tag_count: {},
  reasoning_steps: {},
  length: {},
  cosine: { keys: cosineKeys, needsAnswers: true },
  repetition_penalty: { keys: repetitionKeys },
  soft_overlong_punishment: { keys: overlongKeys },
  regex: {
    keys: regexKeys,
    conflicts: ({ reward_regex: pattern }) =>
      pattern === null
        ? [{ keys: ['reward_funcs', 'reward_regex'], message: 'The reward regex needs a pattern in reward_regex.' }]
        : [],
  },
  json_schema: { keys: schemaKeys },
} satisfies Record<string, Omit<Kind, 'create'>>;

export type StockName = keyof typeof KINDS;

const LOG_NAMES = new Map([
  ['length', 'len_reward'],
  ['cosine', 'cosine_scaled_reward'],
]);

/** Each is logged under the name of its Python function. */
export function stockLogName(name: string): string {
  return LOG_NAMES.get(name) ?? `${name.replace(/^get_|_reward$/g, '')}_reward`;
}

/** The others count tokens, or rank a reply within its group. */
export function readsOneText(name: string): name is StockName {
  return Object.hasOwn(KINDS, name) && !/^get_|^soft_overlong_punishment$|^length$/.test(name);
}
