/** A model's config: think-reason-learn's 35 keys with its defaults, and our options, which are off by default. */
import type { z } from 'zod';
import {
  anyNumber,
  flag,
  fraction,
  integer,
  numberWhere,
  positive,
  type Field,
  type ValuesOf,
} from '../../config/fields.ts';
import { inWords } from '../../data/limits.ts';
import { ConfigError } from './errors.ts';

export function key<Value>(kind: Field<Value>, fallback: Value, description: string): Field<Value> {
  return kind.default(fallback as z.util.NoUndefined<Value>).describe(description);
}

const whole = numberWhere('a whole number', Number.isInteger);
/** The later layers are half as wide, so a width of 1 would leave them empty. */
const width = integer(2);

const originalKeys = {
  policy_hidden: key(width, 512, "The width of the policy's first layer. The next two are half as wide"),
  clf_hidden: key(width, 256, "The width of the classifier's first layer. The next two are half as wide"),
  max_steps: key(integer(1), 5, 'The most actions in an episode or a prediction'),
  max_depth: key(integer(1), 4, 'The most queries in a rollout'),
  n_rollouts: key(integer(1), 10, 'Rollouts for each slot that could come next'),
  min_queries: key(integer(0), 3, 'Slots that must be revealed before a target favours STOP'),
  predict_min_queries: key(integer(0), 1, 'Queries that a prediction makes before it may stop'),
  reward_tp: key(anyNumber, 4, 'The reward for a true positive'),
  reward_fp: key(anyNumber, -16, 'The reward for a false positive'),
  reward_tn: key(anyNumber, 0, 'The reward for a true negative'),
  reward_fn: key(anyNumber, -0.25, 'The reward for a false negative'),
  step_penalty: key(anyNumber, -0.1, 'Added for each query'),
  repeat_penalty: key(anyNumber, -5, 'Added for each query of a slot that is already revealed'),
  clf_threshold: key(fraction, 0.3, 'The probability from which a rollout calls a case positive'),
  predict_threshold: key(fraction, 0.3, 'The probability from which a prediction is positive'),
  tau_info: key(positive, 1, "The temperature of the slots' target"),
  tau_stop: key(positive, 4, "The temperature of STOP's target, unless it shares the slots' softmax"),
  n_iterations: key(integer(1), 1, 'Passes over the training rows'),
  update_every: key(integer(1), 25, 'Episodes between updates'),
  train_epochs: key(integer(1), 1, 'Passes that an update makes over the examples that it draws'),
  policy_lr: key(anyNumber, 5e-5, "Adam's learning rate for the policy"),
  clf_lr: key(anyNumber, 1e-5, "Adam's learning rate for the classifier"),
  policy_batch: key(integer(1), 128, "Examples in one of the policy's mini-batches"),
  clf_batch: key(integer(1), 512, "Examples in one of the classifier's mini-batches"),
  grad_clip: key(anyNumber.nullable(), 5, "The limit on a gradient's norm. 0 or null is none"),
  eps: key(fraction, 0.1, 'The chance that an episode takes a random action'),
  policy_replay_max: key(whole, 20000, 'Policy examples that are kept. 0 keeps all'),
  clf_replay_max: key(whole, 40000, 'Classifier examples that are kept. 0 keeps all'),
  policy_sample: key(whole, 2000, 'Policy examples that an update draws. 0 takes all'),
  clf_sample: key(whole, 4000, 'Classifier examples that an update draws. 0 takes all'),
  freeze_clf_updates: key(integer(0), 10, 'The first update that trains the classifier'),
  clf_target_update_every: key(
    integer(0),
    5,
    "Updates between copies to the rollouts' classifier. 0 uses the live one",
  ),
  uncertain_delta: key(anyNumber, 0.01, 'The supervisor is asked when the two likeliest slots are closer than this'),
  llm_bias: key(anyNumber, 0.05, "The probability that is added to the supervisor's choice"),
  greedy: key(flag, true, 'Predictions take the likeliest action instead of sampling one'),
};

const optionKeys = {
  mask_revealed: key(flag, false, 'A revealed slot cannot be asked for again'),
  train_empty_state: key(flag, false, 'The first choice of an episode is trained too'),
  mask_bits: key(flag, false, 'The state ends with a 1 for each revealed slot and a 0 for each hidden one'),
  slot_costs: key(flag, false, "Rollouts pay each slot's cost, and STOP competes with the slots in one softmax"),
  revealed_text_only: key(flag, false, 'The supervisor is shown the text of revealed slots only'),
  expected_return: key(
    flag,
    false,
    'The policy learns the action that is best on average, not the one most often best',
  ),
};

/** Each has a default and a `description`. */
export const configKeys = { ...originalKeys, ...optionKeys };
const OPTION_NAMES = Object.keys(optionKeys) as (keyof typeof optionKeys)[];

export type VerifiableRLConfig = ValuesOf<typeof configKeys>;

/** Fills in the defaults. A key that is unknown or out of range is refused by name. */
export function resolveKeys<Keys extends Record<string, Field<unknown>>>(keys: Keys, given: object): ValuesOf<Keys> {
  const unknown = Object.keys(given).find((name) => !Object.hasOwn(keys, name));
  if (unknown !== undefined) throw new ConfigError(`There is no setting ${unknown}.`);
  const entries = Object.entries(keys).map(([name, kind]) => {
    const value = (given as Record<string, unknown>)[name];
    const result = kind.safeParse(value);
    if (result.success) return [name, result.data];
    const shown = typeof value === 'number' ? value : JSON.stringify(value);
    throw new ConfigError(`${name} must be ${result.error.issues[0].message}, not ${shown}.`);
  });
  return Object.freeze(Object.fromEntries(entries)) as ValuesOf<Keys>;
}

export function resolveConfig(given: Partial<VerifiableRLConfig> = {}): VerifiableRLConfig {
  return resolveKeys(configKeys, given);
}

const MOST = { policy_hidden: 4096, clf_hidden: 4096, train_epochs: 1000 } as const;
/** Each has a random number, which is drawn before the update begins. */
const MOST_ROLLOUT_QUERIES = 8_000_000;

/** Refuses to train with sizes that would fill the memory. A saved model of any size still loads. */
export function checkSizes(config: VerifiableRLConfig, slotCount: number, rows: number): void {
  for (const [name, most] of Object.entries(MOST)) {
    const size = config[name as keyof typeof MOST];
    if (size > most) throw new ConfigError(`${name} is ${inWords(size)}, but can be at most ${inWords(most)}.`);
  }
  const longest = config.mask_revealed ? slotCount : Infinity;
  const [steps, depth] = [Math.min(config.max_steps, longest), Math.min(config.max_depth, longest)];
  const queries = Math.min(config.update_every, rows) * (steps + 1) * slotCount * config.n_rollouts * depth;
  if (queries <= MOST_ROLLOUT_QUERIES) return;
  throw new ConfigError(
    `update_every x (max_steps + 1) x ${slotCount} slots x n_rollouts x max_depth is ${inWords(queries)}, ` +
      `but an update's rollouts can make at most ${inWords(MOST_ROLLOUT_QUERIES)} queries.`,
  );
}

/** think-reason-learn refuses a key that it does not know, so an option is stored only when it is on. */
export function storedConfig(config: VerifiableRLConfig): Partial<VerifiableRLConfig> {
  return Object.fromEntries(
    Object.entries(config).filter(([name, value]) => value === true || !OPTION_NAMES.some((option) => option === name)),
  );
}

/** A pass always ends with an update of its own, even one that has no new episodes. */
export function updatesPerPass(rows: number, config: Pick<VerifiableRLConfig, 'update_every'>): number {
  return Math.floor(rows / config.update_every) + 1;
}
