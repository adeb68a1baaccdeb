/** Turns layers of raw values (a preset, a file, overrides) into one checked config. */
import { distance } from 'fastest-levenshtein';
import type { ByteSource } from '../../base/bytes.ts';
import { firstLines, InputError, messageOf } from '../../base/errors.ts';
import { rewardNameConflicts, sharedConflicts } from '../../config/conflicts.ts';
import { isRewardPath, PASSED_FUNCTION } from '../../config/custom-rewards.ts';
import { isMapping, type Conflict, type Keys } from '../../config/fields.ts';
import { FIXED_KEYS, IGNORED_KEYS, loadingFaults, ROUNDED_ADAMW } from '../../config/foreign-keys.ts';
import { sharedKeys, withDerivedKeys } from '../../config/keys.ts';
import { ENVIRONMENT_REWARD, hasTurns, NUMBERED_EPISODES, SCRIPT_KEYS } from '../../config/turns.ts';
import type { Unread } from '../../methods/method.ts';
import {
  allMethods,
  allRewardKinds,
  BUILT_IN_KEYS,
  canPlayEpisodes,
  configKeys,
  isConfigKey,
  methodNameOf,
  methodOf,
  PRESETS,
  reservedRewardNames,
  rewardKindsOf,
  type ConfigKey,
  type TrainConfig,
} from '../../methods/registry.ts';
import { readCode } from '../../rewards/custom.ts';

export interface ConfigLayer {
  /** What messages call it: a file's name, a preset or a flag. */
  readonly source: string;
  readonly values: unknown;
  /** The line of each key, when it came from a file. */
  readonly lines?: ReadonlyMap<string, number>;
  /** Someone wrote these keys, as YAML or as a flag. A preset or a form may hold keys that its method has no use for. */
  readonly isWritten?: boolean;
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
  /** Undefined unless the layer `isWritten`. */
  readonly writer?: 'person' | 'run';
}

/** In the order in which they were last set. */
type Settings = ReadonlyMap<string, Setting>;

const LONGEST_QUOTE = 60;
/** A run's config.yaml spells out every key of every method, which is more than anyone writes. */
const KEYS_OF_A_RUN = 80;

/** Rules about the second key also read the first, and so cannot be judged while it is at fault. */
const ALSO_READ = [
  ['custom_rewards', 'reward_funcs'],
  ['steps_per_generation', 'num_generations'],
  ['generation_batch_size', 'num_generations'],
];

export interface UnreadKey {
  readonly reason: string;
  /** Undefined in a run's own config, which has to load whatever it holds. */
  readonly fault?: string;
}

/** Later layers win. Throws one InputError with a line for each fault. No rule about an `unused` key is judged. */
export function resolveConfig(
  layers: readonly ConfigLayer[],
  { checkConflicts = true, unused = [] }: { checkConflicts?: boolean; unused?: readonly string[] } = {},
): ResolvedConfig {
  const settings = merge(layers);
  const faulty = [...settings].flatMap(([key, { value, place }]) =>
    faultsOf(key, value).map((fault) => ({ key, fault: `${place}: ${fault}` })),
  );
  const config = soundConfig(settings);

  // A rule is judged only if the keys that it reads hold what was meant.
  const doubted = new Set(faulty.map(({ key }) => (!isConfigKey(key) && isLikelySlip(key) ? nearestKey(key) : key)));
  for (const [read, key] of ALSO_READ) if (doubted.has(read)) doubted.add(key);
  const isJudged = checkConflicts && !doubted.has('method');
  const unread = isJudged ? unreadAmong(settings, config) : new Map<string, UnreadKey>();
  const refused = [...unread].flatMap(([key, { fault }]) => (fault ? { keys: [key], message: fault } : []));
  const conflicts = (isJudged ? conflictsOf(config) : []).filter(({ keys }) =>
    keys.every((key) => !doubted.has(key) && !unused.includes(key) && !unread.get(key)?.fault),
  );
  refuse([
    ...faulty.map(({ fault }) => fault),
    ...[...refused, ...conflicts].map(({ keys, message }) => {
      const last = [...settings].findLast(([key]) => keys.includes(key));
      return last ? `${last[1].place}: ${message}` : message;
    }),
  ]);
  return { config, notices: [...noticesOf(settings, unread), ...paperNotice(settings), ...unpaidNotices(config)] };
}

/** An environment brings its own reward, and needs no rows. */
function environmentDefaults({ environment, custom_rewards: own }: Readonly<Record<string, unknown>>): object {
  if (!configKeys.environment.parse(environment)) return {};
  const rewards = new Set([ENVIRONMENT_REWARD, ...Object.keys(isMapping(own) ? own : {})]);
  return { reward_funcs: [...rewards], dataset_name: NUMBERED_EPISODES };
}

function configOf(given: Readonly<Record<string, unknown>>): TrainConfig {
  const method = methodOf({ method: methodNameOf(given) });
  const values: Record<string, unknown> = {
    ...method.defaults?.(given),
    ...environmentDefaults(given),
    ...given,
    method: method.name,
  };
  const parsed = (keys: readonly string[]): object =>
    Object.fromEntries(keys.map((key) => [key, configKeys[key].parse(values[key])]));
  const builtIn = parsed(BUILT_IN_KEYS) as TrainConfig;
  const owners = [method, ...rewardKindsOf(builtIn).map(([, kind]) => kind)];
  const config = { ...builtIn, ...parsed(owners.flatMap(({ keys = {} }) => Object.keys(keys))) };
  return withDerivedKeys(config, method.rewardWeight) as TrainConfig;
}

/** Every key at its own default, before a method has changed any. Stored configs that name no method are of this one. */
export const DEFAULT_CONFIG = configOf({ method: 'multi-answer' });

/** A reward that would cost a model, a server or a program's function, only to be thrown away. */
function unpaidConflicts(config: TrainConfig): Conflict[] {
  const why = methodOf(config).whyUnpaid?.(config);
  const passed = config.reward_funcs.filter((name) => config.custom_rewards[name] === PASSED_FUNCTION);
  return (why ? [...rewardKindsOf(config).map(([name]) => name), ...passed] : []).map((name) => ({
    keys: ['reward_funcs'],
    message: `The reward ${name} would not be paid, because ${why}. Change that, or leave the reward out.`,
  }));
}

function turnConflicts(config: TrainConfig): Conflict[] {
  const key = SCRIPT_KEYS.find((each) => config[each]);
  const probing = rewardKindsOf(config).find(([, { runsPolicy }]) => runsPolicy)?.[0];
  const isPaid = config.reward_funcs.includes(ENVIRONMENT_REWARD) && !(ENVIRONMENT_REWARD in config.custom_rewards);
  const rules: [broken: unknown, keys: string[], message: string][] = [
    [isPaid && !config.environment, ['reward_funcs'], 'The reward environment needs code in environment.'],
    [
      key && !canPlayEpisodes(config),
      ['method'],
      `${key} needs a method that plays several turns, such as grpo, and ${config.method} does not.`,
    ],
    [key && probing, ['reward_funcs'], `The reward ${probing} reads a reply of one turn, so it cannot go with ${key}.`],
    [key && config.constrained_decoding, ['constrained_decoding'], `constrained_decoding cannot go with ${key}.`],
  ];
  return rules.flatMap(([broken, keys, message]) => (broken ? { keys: [...keys, ...SCRIPT_KEYS], message } : []));
}

function conflictsOf(config: TrainConfig): Conflict[] {
  const method = methodOf(config);
  return [
    ...sharedConflicts(config),
    ...unpaidConflicts(config),
    ...turnConflicts(config),
    ...(method.kind
      ? []
      : rewardNameConflicts(config, reservedRewardNames(config), [
          ...(method.rewardNames ?? []),
          ...allRewardKinds().keys(),
          ENVIRONMENT_REWARD,
        ])),
    ...[method, ...rewardKindsOf(config).map(([, kind]) => kind)].flatMap((each) => each.conflicts?.(config) ?? []),
  ];
}

/** Whoever writes a key expects it to count, so one that the run would not read is refused. Undefined if it is read. */
export function whyUnread(config: TrainConfig, key: string): Unread | undefined {
  if (key === 'max_turns' && !hasTurns(config))
    return { reason: 'there are no tools and no environment', advice: 'Remove it, or set one of those.' };
  const method = methodOf(config);
  const has = ({ keys = {} }: { keys?: Keys }): boolean => key in keys;
  const isOwn = key in sharedKeys || has(method) || rewardKindsOf(config).some(([, kind]) => has(kind));
  const unread = method.unread?.(config, key);
  if (isOwn) return unread;
  const owner = allMethods().find(has);
  if (owner) return { reason: `the method is ${method.name}`, advice: `Remove it, or set method to ${owner.name}.` };
  const [reward] = [...allRewardKinds()].find(([, kind]) => has(kind)) ?? [];
  return unread ?? { reason: `reward_funcs has no ${reward}`, advice: `Remove it, or add ${reward} to reward_funcs.` };
}

/** A key whose value is at fault takes its default. */
function soundConfig(settings: Settings): TrainConfig {
  const sound = [...settings].filter(([key, { value }]) => isConfigKey(key) && faultsOf(key, value).length === 0);
  return configOf(Object.fromEntries(sound.map(([key, { value }]) => [key, value])));
}

function unreadAmong(settings: Settings, config: TrainConfig): Map<string, UnreadKey> {
  const unread = new Map<string, UnreadKey>();
  let blank: TrainConfig | undefined;
  for (const [key, { writer }] of settings) {
    if (writer === undefined || !isConfigKey(key)) continue;
    const why = whyUnread(config, key);
    if (!why) continue;
    blank ??= configOf({ method: config.method });
    const isDefault = key in config && JSON.stringify(config[key]) === JSON.stringify(blank[key]);
    if (writer === 'run' ? isDefault : isDefault && !why.isReplaced) continue;
    const fault = `${key} would have no effect: ${why.reason}. ${why.advice}`;
    unread.set(key, { reason: why.reason, ...(writer === 'person' && { fault }) });
  }
  return unread;
}

/** The keys of one layer that `config`, or else the layer's own, does not read. */
export function unreadKeys(layer: ConfigLayer, config?: TrainConfig): Map<string, UnreadKey> {
  const settings = merge([layer]);
  const isInDoubt = settings.has('method') && faultsOf('method', settings.get('method')?.value).length > 0;
  return isInDoubt ? new Map<string, UnreadKey>() : unreadAmong(settings, config ?? soundConfig(settings));
}

/** Scoring needs neither a model nor a data set, so `resolveConfig` lets them be absent. Training calls this too. */
export function checkTrainable(config: TrainConfig, source = 'The config'): void {
  const needed = [
    ['model_name_or_path', 'a Hub id, a folder or "starter"'],
    ['dataset_name', 'a file, a folder of splits or "starter"'],
  ] as const;
  refuse(
    needed
      .filter(([key]) => config[key].trim() === '' && !(key === 'model_name_or_path' && methodOf(config).kind))
      .map(([key, kinds]) => `${source} has no ${key}. Training needs one: ${kinds}.`),
  );
}

function refuse(faults: readonly string[]): void {
  if (faults.length > 0) throw new InputError(firstLines(faults));
}

/** Other trainers' names for keys of ours. */
const ALIASES: ReadonlyMap<string, string> = new Map([
  ['dataset_prompt_column', 'dataset_problem_column'],
  ['dataset_id_or_path', 'dataset_name'],
]);

export function ownNameOf(key: string): string {
  return ALIASES.get(key) ?? key;
}

function merge(layers: readonly ConfigLayer[]): Settings {
  const settings = new Map<string, Setting>();
  for (const { source, values, lines, isWritten } of layers) {
    if (!isMapping(values)) {
      throw new InputError(`${source}: a config is a mapping of keys to values, not ${quote(values)}.`);
    }
    const isOfRun = Object.keys(values).filter(isConfigKey).length >= KEYS_OF_A_RUN;
    const set = (key: string, value: unknown, line: number | undefined): void => {
      if (value === undefined) return;
      const place = line === undefined ? source : `${source}, line ${line}`;
      settings.delete(key);
      settings.set(key, { value, source, place, ...(isWritten && { writer: isOfRun ? 'run' : 'person' }) });
    };
    for (const [key, value] of Object.entries(values)) set(ownNameOf(key), value, lines?.get(key));
    // As in TRL, it wins over a model_revision beside it.
    set('model_revision', revisionIn(values.model_init_kwargs), lines?.get('model_init_kwargs'));
  }
  return settings;
}

function revisionIn(kwargs: unknown): unknown {
  return (isMapping(kwargs) ? kwargs.revision : undefined) ?? undefined;
}

/** What is wrong with one setting, whatever the others are. */
export function faultsOf(key: string, value: unknown): string[] {
  if (key === 'model_init_kwargs') return loadingFaults(value);
  if (IGNORED_KEYS.has(key)) return [];

  const fixed = FIXED_KEYS.get(key);
  if (fixed) {
    if (fixed.accepts(value)) return [];
    return [`${key} cannot be ${quote(value)}: ${fixed.reason}. Remove the key or set it to ${fixed.only}.`];
  }

  if (!isConfigKey(key)) return [`unknown key ${quote(key)}. The nearest is ${nearestKey(key)}.`];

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
  return SYNONYMS.has(typed) || distance(typed, nearestKey(key)) <= typed.length / 3;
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

/** The configs that come with the multi-answer paper's code are those that name one of its prompts. */
function paperNotice(settings: Settings): string[] {
  const prompt = settings.get('sys_prompt_name');
  if (!prompt?.value || prompt.writer !== 'person' || settings.has('strict_scoring')) return [];
  return [`${prompt.source}: to score as the paper's code does, loopholes included, set strict_scoring to false.`];
}

function unpaidNotices(config: TrainConfig): string[] {
  const why = methodOf(config).whyUnpaid?.(config);
  const own = [...Object.keys(config.custom_rewards), ...(config.environment ? [ENVIRONMENT_REWARD] : [])];
  const unpaid = own.filter((name) => why ?? !config.reward_funcs.includes(name));
  return unpaid.map(
    (name) => `The reward ${name} is not paid ${why ? `while ${why}` : 'until reward_funcs lists it'}.`,
  );
}

function noticesOf(settings: Settings, unread: ReadonlyMap<string, UnreadKey>): string[] {
  const groups = new Map<string, { source: string; reason: string; keys: string[] }>();
  for (const [key, { source, value }] of settings) {
    const reason = whyIgnored(key, value) ?? unread.get(key)?.reason;
    if (reason === undefined) continue;
    const id = `${source}\n${reason}`;
    groups.set(id, { source, reason, keys: [...(groups.get(id)?.keys ?? []), key] });
  }
  return [...groups.values()].map(({ source, reason, keys }) => `${source}: ignoring ${keys.join(', ')} (${reason}).`);
}

/** Puts what each file holds in the place of its path, so that a run's own config says what the run did. */
export async function withFiles(
  config: TrainConfig,
  open: (path: string) => Promise<ByteSource>,
): Promise<TrainConfig> {
  const naming = (place: string) => (error: unknown) => {
    throw new InputError(`${place}: ${messageOf(error)}`);
  };
  const rewards = { ...config.custom_rewards };
  for (const [name, value] of Object.entries(rewards)) {
    if (isRewardPath(value))
      rewards[name] = await open(value.trim())
        .then(readCode)
        .catch(naming(`custom_rewards, ${name}`));
  }
  const values: Record<string, unknown> = { custom_rewards: rewards };
  for (const key of SCRIPT_KEYS) {
    const path = config[key]?.trim() ?? '';
    if (isRewardPath(path)) values[key] = await open(path).then(readCode).catch(naming(key));
  }
  for (const [key, read] of Object.entries(methodOf(config).fileKeys ?? {})) {
    const path = config[key as ConfigKey];
    if (typeof path === 'string') values[key] = await read(await open(path).catch(naming(key)));
  }
  return { ...config, ...values };
}

export function presetLayer(name: string): ConfigLayer {
  return { source: `preset ${name}`, values: PRESETS[name].values };
}

/** Whether a config names a method, or implies one. */
export function choosesTask(values: Readonly<Record<string, unknown>>): boolean {
  return values.method !== undefined || allMethods().some((method) => method.isImplied?.(values));
}
