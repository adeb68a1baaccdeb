/** The one place that knows methods by name. A config has the shared keys and theirs. */
import { InputError } from '../base/errors.ts';
import { isStarterModel, STARTER } from '../base/starters.ts';
import { PASSED_FUNCTION } from '../config/custom-rewards.ts';
import { oneOf, type Field, type Keys } from '../config/fields.ts';
import { sharedKeys, type SharedConfig } from '../config/keys.ts';
import { hasTurns } from '../config/turns.ts';
import { judgeReward, type JudgeConfig } from '../rewards/judge/reward.ts';
import type { Departure, RewardKind } from '../rewards/reward.ts';
import { plainTask } from '../tasks/plain.ts';
import { distillingSteps } from '../tasks/tagged/config.ts';
import type { SavedPrompt, Task } from '../tasks/task.ts';
import { evoPi } from './evo-pi/method.ts';
import { grpo } from './grpo/method.ts';
import type { Method, MethodFile, Preset } from './method.ts';
import { multiAnswer } from './multi-answer/method.ts';
import { rlpr } from './rlpr/method.ts';
import { rosa } from './rosa/method.ts';
import { verifiableRl } from './verifiable-rl/method.ts';

const BUILT_IN = [grpo, multiAnswer, rlpr, rosa, evoPi, verifiableRl] as const;

type AllOf<Methods> = (Methods extends Method<infer Config> ? (config: Config) => void : never) extends (
  all: infer All,
) => void
  ? All
  : never;

/** Flat, with every key of every built-in method resolved. */
export type TrainConfig = JudgeConfig & AllOf<(typeof BUILT_IN)[number]>;
export type ConfigKey = keyof TrainConfig;

const methods = new Map<string, Method<TrainConfig>>();
const rewardKinds = new Map<string, RewardKind<TrainConfig>>([
  ['judge', judgeReward],
  ['tool_calls', { create: async (_, inputs) => (await import('../rewards/tool-calls.ts')).toolCallsReward(inputs) }],
]);

/** In the order in which a config file is written. */
export const configKeys = { ...sharedKeys, ...judgeReward.keys } as Keys as Keys & {
  [Key in ConfigKey]: Field<TrainConfig[Key]>;
};
export const PRESETS: Record<string, Preset<TrainConfig>> = {};
export const METHOD_FILES: Record<string, MethodFile> = {};

/** From then on, a config can name it as its `method`, and use its keys, presets and rewards. */
export function registerMethod<Config extends SharedConfig>(added: Method<Config>): void {
  const method = added as Method as Method<TrainConfig>;
  const owners = [method, ...Object.values(method.rewards ?? {})];
  const keys = Object.fromEntries(owners.flatMap((owner) => Object.entries(owner.keys ?? {})));
  const clash = [
    ...(methods.has(method.name) ? [method.name] : []),
    ...Object.entries(keys).flatMap(([key, own]) => ((configKeys[key] ?? own) === own ? [] : key)),
    ...Object.keys(method.presets ?? {}).filter(isPresetName),
    ...Object.keys(method.rewards ?? {}).filter((name) => rewardKinds.has(name)),
  ].at(0);
  if (clash) throw new InputError(`The method ${method.name} cannot be added: the name ${clash} is taken.`);

  methods.set(method.name, method);
  for (const [name, kind] of Object.entries(method.rewards ?? {})) rewardKinds.set(name, kind);
  Object.assign(configKeys, keys, { method: oneOf([...methods.keys()]).default(grpo.name) });
  Object.assign(PRESETS, method.presets);
  Object.assign(METHOD_FILES, method.files);
}

for (const method of BUILT_IN) registerMethod(method as Method);

/** Those that every config has. Another method's are only in the configs of its own runs, which need it registered. */
export const BUILT_IN_KEYS = Object.keys(configKeys) as readonly ConfigKey[];

export function isConfigKey(key: string): key is ConfigKey {
  return Object.hasOwn(configKeys, key);
}

export function isPresetName(name: string): boolean {
  return Object.hasOwn(PRESETS, name);
}

/** The name of the preset whose prompt a starter knows. Any other model gets `starter`. */
export function ownPresetName(model: string): string {
  const isOwn = (name: string): boolean => isStarterModel(model) && PRESETS[name].values.model_name_or_path === model;
  return Object.keys(PRESETS).find(isOwn) ?? STARTER;
}

/** Of a config that has the keys in `given`. */
export function methodNameOf(given: Readonly<Record<string, unknown>>): string {
  const implied = (): string | undefined => allMethods().find((method) => method.isImplied?.(given))?.name;
  return configKeys.method.parse(given.method ?? implied());
}

export function hasAddedMethods(): boolean {
  return methods.size > BUILT_IN.length;
}

export function allMethods(): Method<TrainConfig>[] {
  return [...methods.values()];
}

export function isMethodName(name: string): boolean {
  return methods.has(name);
}

/** A stored run may be of a method that only the program which began it has. No config of it resolves, so it is only shown. */
export function methodOf({ method: name }: Pick<SharedConfig, 'method'>): Method<TrainConfig> {
  return methods.get(name) ?? { name, title: name };
}

export function allRewardKinds(): ReadonlyMap<string, RewardKind<TrainConfig>> {
  return rewardKinds;
}

/** Those that `reward_funcs` lists. A reward of the user's own wins over one of the same name. */
export function rewardKindsOf(config: TrainConfig): [name: string, kind: RewardKind<TrainConfig>][] {
  return [...rewardKinds].filter(([name]) => config.reward_funcs.includes(name) && !(name in config.custom_rewards));
}

/** `saved` is what the weights were trained with. `withTurns` adds any tools and environment, whose code must be run. */
export function taskFor(config: TrainConfig, saved?: SavedPrompt<TrainConfig>): Task {
  const method = methodOf(config);
  if (method.kind) throw new InputError(`${method.title} has ${method.kind.lacks}`);
  return hasPlainTask(config) ? plainTask(config) : method.task!(config, saved);
}

/** Whether a run keeps a copy of its weights: those that RL starts from and, before that, those that it distils. */
export function keepsReference(config: TrainConfig): boolean {
  const isNeededByReward = rewardKindsOf(config).some(([, kind]) => kind.needsReference?.(config));
  return config.beta > 0 || isNeededByReward || (!hasPlainTask(config) && distillingSteps(config) > 0);
}

/** The models that judge a run on this machine, each once. */
export function localJudges(config: TrainConfig): string[] {
  const parts = [methodOf(config), ...rewardKindsOf(config).map(([, kind]) => kind)];
  return [...new Set(parts.flatMap((part) => part.localJudges?.(config) ?? []))];
}

/** Empty if nothing leaves this machine. */
export function departures(config: TrainConfig): Departure[] {
  return [...(methodOf(config).departures?.(config) ?? []), ...rewardDepartures(config)];
}

/** What the rewards, unlike the method's hooks, send away from this machine. */
export function rewardDepartures(config: TrainConfig): Departure[] {
  return rewardKindsOf(config).flatMap(([, kind]) => kind.departures?.(config) ?? []);
}

/** The plain task has no tags to teach, by a grammar or by a warm-up. */
export function hasPlainTask(config: TrainConfig): boolean {
  return !methodOf(config).task || hasTurns(config);
}

/** Whether its method can go with `tools` and `environment`. */
export function canPlayEpisodes(config: TrainConfig): boolean {
  const method = methodOf(config);
  return method.playsEpisodes ?? (!method.task && !method.kind);
}

/** The forms in which a run's weights can be exported. */
export function formatsOf(config: TrainConfig): readonly string[] {
  const { kind } = methodOf(config);
  return kind ? [kind.format] : config.use_peft ? ['adapter', 'merged'] : ['merged'];
}

export function warmUpLength(config: TrainConfig): number {
  return methodOf(config).kind?.warmUpSteps(config) ?? config.sft_steps;
}

/** Takes their weights out too. A list that would be left empty stays as it is. */
export function withoutRewards(config: TrainConfig, isUnwanted: (name: string) => boolean): TrainConfig {
  const names = config.reward_funcs;
  if (names.every(isUnwanted)) return config;
  const keys = ['reward_funcs', 'reward_weights', ...(methodOf(config).perRewardKeys?.(config) ?? [])];
  const kept = (values: unknown): unknown =>
    Array.isArray(values) ? values.filter((_, i) => !isUnwanted(names[i])) : values;
  return { ...config, ...Object.fromEntries(keys.map((key) => [key, kept(config[key as ConfigKey])])) };
}

/** Those that no reward of the user's may be called, because the method's task and charts read them. */
export function reservedRewardNames(config: TrainConfig): readonly string[] {
  const method = methodOf(config);
  return method.task ? (method.rewardNames ?? []) : [];
}

export function rewardsNeedAnswers(config: TrainConfig): boolean {
  const scoresAccuracy = config.reward_funcs.includes('accuracy') && !('accuracy' in config.custom_rewards);
  return scoresAccuracy || rewardKindsOf(config).some(([, kind]) => kind.needsAnswers);
}

/** A program's own functions can do without, unless the method's hooks or a warm-up would read them. */
export function needsAnswers(config: TrainConfig): boolean {
  const method = methodOf(config);
  const isAllPassed = config.reward_funcs.every((name) => config.custom_rewards[name] === PASSED_FUNCTION);
  if (rewardsNeedAnswers(config)) return true;
  return !method.answersAreOptional && !hasTurns(config) && !(isAllPassed && !method.hooks && config.sft_steps === 0);
}

/** What a run asks of its data, as `DataKeys` has it. */
export function dataNeeds(config: TrainConfig): { needsAnswers: boolean; prefersPrompt: boolean } {
  return { needsAnswers: needsAnswers(config), prefersPrompt: hasPlainTask(config) };
}
