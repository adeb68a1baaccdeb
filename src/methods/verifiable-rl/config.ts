/** Checks a model's config. Nothing here loads TensorFlow.js. */
import type { Field } from '../../config/fields.ts';
import { configKeys, OPTION_NAMES, type ValuesOf, type VerifiableRLConfig } from '../../config/vrl-model-keys.ts';
import { ConfigError } from './errors.ts';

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

/** Upstream refuses a key that it does not know, so an option is stored only when it is on. */
export function storedConfig(config: VerifiableRLConfig): Partial<VerifiableRLConfig> {
  return Object.fromEntries(
    Object.entries(config).filter(([name, value]) => value === true || !OPTION_NAMES.some((option) => option === name)),
  );
}
