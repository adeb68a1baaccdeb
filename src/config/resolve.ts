/** Turns layers of raw values (a preset, a file, overrides) into one checked config. */
import { distance } from 'fastest-levenshtein';
import { InputError } from '../base/errors.ts';
import { conflictsOf } from './conflicts.ts';
import { FIXED_KEYS, IGNORED_KEYS } from './foreign-keys.ts';
import { METHOD_RULES } from './methods.ts';
import { CONFIG_KEYS, configKeys, configSchema, isConfigKey, type TrainConfig } from './schema.ts';
import { isTableRun } from './verifiable-rl.ts';

export interface ConfigLayer {
  /** What messages call it: a file's name, a preset or a flag. */
  readonly source: string;
  readonly values: unknown;
  /** The line of each key, when it came from a file. */
  readonly lines?: ReadonlyMap<string, number>;
}

export interface ResolvedConfig {
  readonly config: TrainConfig;
  /** One sentence for each group of keys that was ignored. */
  readonly notices: string[];
}

interface Setting {
  readonly value: unknown;
  readonly source: string;
  /** The source, and the line if it has lines. */
  readonly place: string;
}

/** In the order in which they were last set. */
type Settings = ReadonlyMap<string, Setting>;

const LONGEST_QUOTE = 60;
const MOST_FAULTS = 20;

/** Later layers win. Throws one InputError with a line for each fault. */
export function resolveConfig(layers: readonly ConfigLayer[], { checkConflicts = true } = {}): ResolvedConfig {
  const settings = merge(layers);
  refuse([...settings].flatMap(([key, { value, place }]) => faultsOf(key, value).map((fault) => `${place}: ${fault}`)));

  const given = Object.fromEntries([...settings].map(([key, { value }]) => [key, value]));
  const { defaults } = METHOD_RULES[configKeys.method.parse(given.method)];
  const config = configSchema.parse({ ...defaults?.((key) => settings.has(key)), ...given });
  refuse(
    (checkConflicts ? conflictsOf(config) : []).map(({ keys, message }) => {
      const last = [...settings].findLast(([key]) => keys.includes(key));
      return last ? `${last[1].place}: ${message}` : message;
    }),
  );
  return { config, notices: noticesOf(settings) };
}

/** Scoring needs neither a model nor a data set, so `resolveConfig` lets them be absent. Training calls this too. */
export function checkTrainable(config: TrainConfig, source = 'The config'): void {
  const needed = [
    ['model_name_or_path', 'a Hub id, a folder or "starter"'],
    ['dataset_name', 'a file, a folder of splits or "starter"'],
  ] as const;
  refuse(
    needed
      .filter(([key]) => config[key].trim() === '' && !(key === 'model_name_or_path' && isTableRun(config)))
      .map(([key, kinds]) => `${source} has no ${key}. Training needs one: ${kinds}.`),
  );
}

function refuse(faults: readonly string[]): void {
  const more = faults.length > MOST_FAULTS ? [`... and ${faults.length - MOST_FAULTS} more.`] : [];
  if (faults.length > 0) throw new InputError([...faults.slice(0, MOST_FAULTS), ...more].join('\n'));
}

function merge(layers: readonly ConfigLayer[]): Settings {
  const settings = new Map<string, Setting>();
  for (const { source, values, lines } of layers) {
    if (typeof values !== 'object' || values === null || Array.isArray(values)) {
      throw new InputError(`${source}: a config is a mapping of keys to values, not ${quote(values)}.`);
    }
    for (const [key, value] of Object.entries(values)) {
      if (value === undefined) continue;
      const line = lines?.get(key);
      settings.delete(key);
      settings.set(key, { value, source, place: line === undefined ? source : `${source}, line ${line}` });
    }
  }
  return settings;
}

/** What is wrong with one setting, whatever the others are. */
export function faultsOf(key: string, value: unknown): string[] {
  if (IGNORED_KEYS.has(key)) return [];

  const fixed = FIXED_KEYS.get(key);
  if (fixed) {
    if (fixed.accepts(value)) return [];
    return [`${key} cannot be ${quote(value)}: ${fixed.reason}. Remove the key or set it to ${fixed.only}.`];
  }

  if (!isConfigKey(key)) return [`unknown key ${quote(key)}. The nearest is ${nearestKey(key)}.`];

  return (configKeys[key].safeParse(value).error?.issues ?? []).map(({ path: [index], message }) =>
    Array.isArray(value) && typeof index === 'number'
      ? `entry ${index + 1} of ${key} must be ${message}, not ${quote(value[index])}.`
      : // An address that is refused may have a password in it.
        `${key} must be ${message}${key.endsWith('_url') ? '' : `, not ${quote(value)}`}.`,
  );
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
  const names = [...CONFIG_KEYS, ...FIXED_KEYS.keys(), ...IGNORED_KEYS.keys()];
  return (
    SYNONYMS.get(typed) ?? names.reduce((best, name) => (distance(typed, name) < distance(typed, best) ? name : best))
  );
}

/** Whether the nearest key is near enough to be offered in its place. */
export function isLikelySlip(key: string): boolean {
  const typed = key.slice(0, LONGEST_QUOTE).toLowerCase();
  return SYNONYMS.has(typed) || distance(typed, nearestKey(key)) <= typed.length / 3;
}

function quote(value: unknown): string {
  if (value === null || value === undefined) return 'empty';
  const written = typeof value === 'number' ? String(value) : JSON.stringify(value);
  return written.length > LONGEST_QUOTE ? `${written.slice(0, LONGEST_QUOTE)}...` : written;
}

function noticesOf(settings: Settings): string[] {
  const groups = new Map<string, { source: string; reason: string; keys: string[] }>();
  for (const [key, { source }] of settings) {
    const reason = IGNORED_KEYS.get(key);
    if (reason === undefined) continue;
    const id = `${source}\n${reason}`;
    groups.set(id, { source, reason, keys: [...(groups.get(id)?.keys ?? []), key] });
  }
  return [...groups.values()].map(({ source, reason, keys }) => `${source}: ignoring ${keys.join(', ')} (${reason}).`);
}
