/** Turns layers of raw values (a preset, a file, overrides) into one checked config. */
import { firstLines, InputError } from '../../base/errors.ts';
import { isMapping } from '../../config/fields.ts';
import { withDerivedKeys } from '../../config/keys.ts';
import { ENVIRONMENT_REWARD, NUMBERED_EPISODES } from '../../config/turns.ts';
import {
  BUILT_IN_KEYS,
  configKeys,
  isConfigKey,
  methodNameOf,
  methodOf,
  rewardKindsOf,
  type TrainConfig,
} from '../../methods/registry.ts';
import { conflictsOf, whyUnread } from './conflicts.ts';
import { faultsOf, isLikelySlip, nearestKey, whyIgnored } from './faults.ts';
import { merge, type ConfigLayer, type Settings } from './layers.ts';

export interface ResolvedConfig {
  readonly config: TrainConfig;
  /** One sentence for each group of keys that was ignored. */
  readonly notices: string[];
}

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
