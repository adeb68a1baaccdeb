/** What is wrong with one key or its value, and what may have been meant. */
import { distance } from 'fastest-levenshtein';
import { FIXED_KEYS, IGNORED_KEYS, loadingFaults, ROUNDED_ADAMW, revisionIn } from '../../config/foreign-keys.ts';
import { allMethods, configKeys, isConfigKey } from '../../methods/registry.ts';

const LONGEST_QUOTE = 60;

/** What is wrong with one setting, whatever the others are. */
export function faultsOf(key: string, value: unknown): string[] {
  if (key === 'model_init_kwargs') return loadingFaults(value);
  if (IGNORED_KEYS.has(key)) return [];

  const fixed = FIXED_KEYS.get(key);
  if (fixed) {
    if (fixed.accepts(value)) return [];
    return [`${key} cannot be ${quote(value)}: ${fixed.reason}. Remove the key or set it to ${fixed.only}.`];
  }

  if (!isConfigKey(key))
    return [`unknown key ${quote(key)}.${isLikelySlip(key) ? ` The nearest is ${nearestKey(key)}.` : ''}`];

  const isPath =
    /(dataset_name|name_or_path|_from|_file)$/.test(key) || allMethods().some(({ fileKeys = {} }) => key in fileKeys);
  if (isPath && typeof value === 'string' && value.includes('\0'))
    return [`${key} has a NUL character in it: ${quote(value)}.`];

  return (configKeys[key].safeParse(value).error?.issues ?? []).map(({ path, message }) =>
    mustBe(key, value, message, path[0]),
  );
}

/** `expected` is what the key's field says. `index` is that of the entry at fault, if the value is a list. */
export function mustBe(key: string, value: unknown, expected: string, index?: PropertyKey): string {
  const isEntry = Array.isArray(value) && typeof index === 'number';
  // An address that is refused may have a password in it.
  const instead = key.endsWith('_url') ? '' : `, not ${quote(isEntry ? value[index] : value)}`;
  return `${isEntry ? `entry ${index + 1} of ` : ''}${key} must be ${expected}${instead}.`;
}

/** What people who come from other trainers write, where spelling alone would point elsewhere. */
const SYNONYMS: ReadonlyMap<string, string> = new Map([
  ['model', 'model_name_or_path'],
  ['model_name', 'model_name_or_path'],
  ['dataset', 'dataset_name'],
  ['lr', 'learning_rate'],
  ['batch_size', 'per_device_train_batch_size'],
  ['epochs', 'num_train_epochs'],
  ['steps', 'max_steps'],
  ['max_tokens', 'max_completion_length'],
  ['max_new_tokens', 'max_completion_length'],
  ['evaluation_strategy', 'eval_strategy'],
  ['kl_coef', 'beta'],
  ['k', 'num_candidates'],
]);

export function nearestKey(key: string): string {
  const typed = key.slice(0, LONGEST_QUOTE).toLowerCase();
  // A key with a method's prefix is offered only for what was surely meant as one.
  const mayBeMeant = (name: string): boolean => {
    const prefix = `${name.split('_', 1)[0]}_`;
    const isPrefixed = allMethods().some(({ keyPrefix }) => keyPrefix === prefix);
    return !isPrefixed || typed.startsWith(prefix) || distance(typed, name) <= 2 || name === prefix + typed;
  };
  const names = [...Object.keys(configKeys).filter(mayBeMeant), ...FIXED_KEYS.keys(), ...IGNORED_KEYS.keys()];
  return (
    SYNONYMS.get(typed) ?? names.reduce((best, name) => (distance(typed, name) < distance(typed, best) ? name : best))
  );
}

/** Whether the nearest key is near enough to be offered in its place. */
export function isLikelySlip(key: string): boolean {
  const typed = key.slice(0, LONGEST_QUOTE).toLowerCase();
  const nearest = nearestKey(key);
  return SYNONYMS.has(typed) || nearest.endsWith(`_${typed}`) || distance(typed, nearest) <= typed.length / 3;
}

export function quote(value: unknown): string {
  if (value === null || value === undefined) return 'empty';
  const written = typeof value === 'number' ? String(value) : JSON.stringify(value);
  return written.length > LONGEST_QUOTE ? `${written.slice(0, LONGEST_QUOTE)}...` : written;
}

/** Undefined for a key that counts. */
export function whyIgnored(key: string, value: unknown): string | undefined {
  if (key === 'optim' && ROUNDED_ADAMW.includes(String(value))) return 'AdamW is run in 32 bits';
  return key === 'model_init_kwargs' && revisionIn(value) !== undefined ? undefined : IGNORED_KEYS.get(key);
}
