/** Checks a model's config. Nothing here loads TensorFlow.js. */
import type { Field, ValuesOf } from '../../config/fields.ts';
import { inWords } from '../../data/limits.ts';
import { ConfigError } from './errors.ts';
import { configKeys, OPTION_NAMES, type VerifiableRLConfig } from './keys.ts';

export { configKeys, OPTION_NAMES, type VerifiableRLConfig };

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

/** Upstream refuses a key that it does not know, so an option is stored only when it is on. */
export function storedConfig(config: VerifiableRLConfig): Partial<VerifiableRLConfig> {
  return Object.fromEntries(
    Object.entries(config).filter(([name, value]) => value === true || !OPTION_NAMES.some((option) => option === name)),
  );
}
