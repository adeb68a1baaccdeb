/** How an entry's model is asked and scored: what the entry says, over what the model was trained with. */
import { InputError } from '../base/errors.ts';
import { hasTurns } from '../config/turns.ts';
import { cellOf, shortCellsOf, type Row } from '../data/dataset.ts';
import { DATA_RULES, rulesOf, type DataKeys, type DataRules } from '../data/keys.ts';
import {
  BUILT_IN_KEYS,
  dataNeeds,
  rewardKindsOf,
  rewardsNeedAnswers,
  taskFor,
  type ConfigKey,
  type TrainConfig,
} from '../methods/registry.ts';
import type { ChatMessage } from '../model/types.ts';
import { whyUnread } from '../runs/config/conflicts.ts';
import { DEFAULT_CONFIG, resolveConfig } from '../runs/config/resolve.ts';
import type { TrainedWith } from '../runs/open-model.ts';
import { withRewards } from '../runs/rewards.ts';
import { PATTERNS } from '../tasks/tagged/config.ts';
import { conversation, inheritedPrompt } from '../tasks/tagged/prompts.ts';
import { setUpNotices } from '../tasks/tagged/set-up.ts';
import { taggedTask } from '../tasks/tagged/task.ts';
import { hasTags, type Task } from '../tasks/task.ts';
import { overlaid } from './config.ts';
import { INHERITED_KEYS, REWARD_KEYS, TASK_KEYS, TEMPLATE_KEYS } from './keys.ts';
import { readingRules, trainingPattern } from './reading.ts';
import type { EvalPattern, ModelEntry } from './types.ts';

export interface EntrySettings {
  /** The entry as a training config. Its `reward_funcs` may be empty. */
  readonly config: TrainConfig;
  /** Absent for replies of any form, which the task itself reads. */
  readonly pattern?: EvalPattern;
  readonly systemPrompt: string;
  /** How the model is asked, and how rewards are shown its replies. */
  readonly task: Task;
  /** Those by which its run made prompts of rows. */
  readonly rules: DataRules;
  /** Whether the rewards are only some of its run's, which nobody asked for: they are reported if they can be had. */
  readonly areRewardsExtra: boolean;
  readonly inherited: readonly string[];
  readonly notices: readonly string[];
}

/** For a model that brings no settings. */
const DEFAULTS = {
  format_pattern: 'tabc',
  num_candidates: 1,
  max_completion_length: 4096,
  strict_scoring: true,
} as const;

const AS_BESIDE = 'It is asked with the template of the checkpoint that it is compared with.';
const OTHER_PROMPT = 'The system prompt is not the one that this model was trained with.';

/** A model that brings no settings is asked as one `beside` it was trained, unless its entry asks otherwise. */
export function settingsOf(
  entry: ModelEntry,
  trainedWith?: TrainedWith,
  beside: readonly TrainedWith[] = [],
): EntrySettings {
  const plain = [trainedWith ?? [], beside].flat().find((each) => !hasTags(taskFor(each.config, each)));
  const { method, reward_funcs: rewards, answer_extractor: extractor } = entry.taskKeys;
  const namesPattern =
    (entry.format_pattern ?? entry.sys_prompt_name ?? entry.num_candidates ?? entry.vllm_task.at(0)) !== undefined;
  const seemsPlain = trainedWith
    ? trainedWith === plain
    : (plain ?? rewards ?? extractor) !== undefined || hasTurns(entry.taskKeys);
  const isPlain = method
    ? !hasTags(taskFor({ ...DEFAULT_CONFIG, ...plain?.config, method }))
    : seemsPlain && !namesPattern;
  return isPlain ? plainSettings(entry, trainedWith, plain) : taggedSettings(entry, trainedWith, beside);
}

/** `models` are those of the entries, as far as they are known. */
export function settingsOfAll(
  entries: readonly ModelEntry[],
  models: readonly ({ readonly trainedWith?: TrainedWith } | undefined)[],
): EntrySettings[] {
  const beside = models.flatMap((model) => model?.trainedWith ?? []);
  return entries.map((entry, index) => settingsOf(entry, models[index]?.trainedWith, beside));
}

/** What the entries ask of the data that they share. */
export function dataNeedsOf(
  entries: readonly ModelEntry[],
  settings: readonly EntrySettings[],
): Pick<DataKeys, 'needsAnswers' | 'prefersPrompt' | 'rules'> {
  const isMarked = ({ pattern }: EntrySettings, { check_fn, judge }: ModelEntry): boolean =>
    (pattern ? check_fn : judge) !== null;
  return {
    needsAnswers: settings.some((each, index) => isMarked(each, entries[index]) || rewardsNeedAnswers(each.config)),
    prefersPrompt: settings.every(({ rules, config }) => rules > 2 && dataNeeds(config).prefersPrompt),
    // Under the later rules, such runs would be asked from another column than they were trained on.
    rules: settings.length > 0 ? (Math.max(2, ...settings.map(({ rules }) => rules)) as DataRules) : DATA_RULES,
  };
}

function picked(config: Partial<TrainConfig> | undefined, keys: readonly ConfigKey[]): Partial<TrainConfig> {
  return Object.fromEntries(keys.flatMap((key) => (config?.[key] === undefined ? [] : [[key, config[key]]])));
}

/** The entry's task keys over `inherited`, checked as a training config's are. */
function resolved(entry: ModelEntry, inherited: Partial<TrainConfig>, fixed: Partial<TrainConfig>): TrainConfig {
  const values = { ...overlaid(inherited, entry.taskKeys), ...fixed };
  const unused = BUILT_IN_KEYS.filter((key) => !TASK_KEYS.includes(key));
  return resolveConfig([{ source: entry.name, values }], { unused }).config;
}

function unreadNotices({ taskKeys }: ModelEntry, config: TrainConfig): string[] {
  const unread = Object.keys(taskKeys).flatMap((key) => {
    const why = whyUnread(config, key);
    return why ? `${key} is ignored: ${why.reason}.` : [];
  });
  const unlisted = Object.keys(taskKeys.custom_rewards ?? {}).filter((name) => !config.reward_funcs.includes(name));
  return [...unread, ...unlisted.map((name) => `The reward ${name} is not scored until reward_funcs lists it.`)];
}

function rulesOfRun(trainedWith: TrainedWith | undefined): DataRules {
  return trainedWith ? rulesOf(trainedWith.data ?? {}) : DATA_RULES;
}

/** `lender` is the model's own run if that was of a plain task, and otherwise one that it is compared with. */
function plainSettings(
  entry: ModelEntry,
  own: TrainedWith | undefined,
  lender: TrainedWith | undefined,
): EntrySettings {
  const full = resolved(entry, lender?.config ?? { method: 'grpo' }, {
    ...(entry.system_prompt !== undefined && { system_prompt: entry.system_prompt }),
    ...(entry.max_tokens && { max_completion_length: entry.max_tokens }),
    load_in_4bit: entry.load_in_4bit ?? (own ?? lender)?.config.load_in_4bit,
  });
  const config = (entry.taskKeys.reward_funcs ?? lender) ? full : withRewards(full, []);
  const task = taskFor(config, lender);
  const tagKeys = [...INHERITED_KEYS, 'format_pattern' as const].filter(
    (key) => entry[key] !== undefined && key !== 'system_prompt' && key !== 'load_in_4bit',
  );
  const idle = [...tagKeys, ...(['vllm_task', 'pass_k_vals'] as const).filter((key) => entry[key].length > 0)];
  const unsaid = [
    ...(['system_prompt', 'max_tokens'] as const).filter((key) => entry[key] === undefined),
    ...(['reward_funcs', ...TEMPLATE_KEYS] as const).filter((key) => entry.taskKeys[key] === undefined),
  ];
  return {
    config,
    systemPrompt: isFromColumn(entry) ? '' : task.systemPrompt,
    task: isFromColumn(entry) ? { ...task, messages: (row) => messagesIn({ answers: [], ...row }, entry) } : task,
    rules: rulesOfRun(lender),
    areRewardsExtra: false,
    inherited: lender ? unsaid.filter((key) => key === 'max_tokens' || config[key] !== null) : [],
    notices: [
      ...(lender && lender !== own && !entry.taskKeys.method ? [AS_BESIDE] : []),
      ...(own && task.systemPrompt !== taskFor(own.config, own).systemPrompt ? [OTHER_PROMPT] : []),
      ...(idle.length > 0 ? [`Ignoring ${idle.join(', ')}, which only answers between tags have a use for.`] : []),
      ...unreadNotices(entry, config),
      ...samplingNotices(entry),
    ],
  };
}

function taggedSettings(
  entry: ModelEntry,
  own: TrainedWith | undefined,
  beside: readonly TrainedWith[],
): EntrySettings {
  const settings = patternSettings(entry, own && { ...own, config: asEvaluated(own.config) });
  const alike = (own ? [own] : beside).find(
    (each) => taskFor(each.config, each).systemPrompt === settings.systemPrompt && !isFromColumn(entry),
  );
  const template = alike && taskFor(alike.config, alike);
  const lender = own ?? alike;
  const notice = own ? taskFor(own.config, own).asPattern?.notice : template?.asPattern && AS_BESIDE;

  const areRewardsExtra = entry.taskKeys.reward_funcs === undefined;
  const inherited = { ...settings.config, ...picked(lender?.config, [...TEMPLATE_KEYS, ...REWARD_KEYS]) };
  const listed = areRewardsExtra
    ? { ...inherited, ...overlaid(inherited, entry.taskKeys) }
    : resolved(entry, inherited, { method: settings.config.method });
  // The task's own are what the metrics measure. A judge or a pass of the policy is a cost that nobody asked for.
  const rules = rewardKindsOf(listed).flatMap(([name, kind]) => (kind.runsPolicy || kind.departures ? [] : name));
  const extras = listed.reward_funcs.filter((name) => name in listed.custom_rewards || rules.includes(name));
  const config = { ...(areRewardsExtra ? withRewards(listed, extras) : listed), method: settings.config.method };

  const messages: Task['messages'] = (row) =>
    isFromColumn(entry)
      ? messagesIn({ answers: [], ...row }, entry)
      : (template?.messages(row) ?? conversation(settings.systemPrompt, row));
  return {
    ...settings,
    config,
    task: template?.asPattern ? template : { ...taggedTask(config), messages, weights: undefined },
    rules: rulesOfRun(lender),
    areRewardsExtra,
    notices: [...settings.notices, ...(notice ? [notice] : []), ...unreadNotices(entry, config)],
  };
}

/** A training config in the terms of the format patterns, if its task has tags of another form. */
export function asEvaluated(trained: TrainConfig): TrainConfig {
  return { ...trained, ...taskFor(trained).asPattern?.values };
}

function isFromColumn(entry: ModelEntry): boolean {
  return entry.task_spec !== 'gen' || entry.tokenize_key !== 'prompt';
}

function patternSettings(
  entry: ModelEntry,
  trainedWith?: TrainedWith,
): Omit<EntrySettings, 'task' | 'rules' | 'areRewardsExtra'> {
  const trained = trainedWith?.config;
  const defaults = { ...DEFAULT_CONFIG, ...DEFAULTS };
  const namesPrompt = entry.sys_prompt_name !== undefined || entry.system_prompt !== undefined;
  const taken = INHERITED_KEYS.filter(
    (key) => entry[key] === undefined && !(namesPrompt && key.includes('prompt')) && (trained?.[key] ?? null) !== null,
  );
  const pattern = entry.format_pattern ?? trained?.format_pattern ?? DEFAULTS.format_pattern;
  const config: TrainConfig = {
    ...defaults,
    ...Object.fromEntries(INHERITED_KEYS.map((key) => [key, entry[key] ?? defaults[key]])),
    ...Object.fromEntries(taken.map((key) => [key, trained?.[key]])),
    format_pattern: trainingPattern(pattern),
    max_completion_length: entry.max_tokens ?? (trained ?? defaults).max_completion_length,
  };
  const fromColumn = isFromColumn(entry);
  const systemPrompt = fromColumn ? '' : inheritedPrompt(config, trainedWith);
  const otherPrompt = trained && !fromColumn && systemPrompt !== taskFor(trained, trainedWith).systemPrompt;
  const unsaid = (['format_pattern', 'max_tokens'] as const).filter((key) => entry[key] === undefined);

  return {
    config,
    pattern,
    systemPrompt,
    inherited: trained ? [...unsaid, ...taken.filter((key) => trained[key] !== defaults[key])] : [],
    notices: [
      ...(fromColumn
        ? [`The prompt is the column ${entry.tokenize_key} as it stands, with no system prompt added.`]
        : []),
      ...(otherPrompt ? [OTHER_PROMPT] : []),
      ...(entry.check_fn === null ? [] : scoringNotices(entry, config)),
    ],
  };
}

function samplingNotices({ n, temperature }: ModelEntry): string[] {
  return n > 1 && temperature === 0 ? [`At temperature 0, the ${n} samples of a row are all the same.`] : [];
}

function scoringNotices(entry: ModelEntry, config: TrainConfig): string[] {
  const { format_pattern: pattern, strict_scoring: strict } = config;
  const rules = readingRules({ pattern, strict, candidates: config.num_candidates ?? 1 });
  const { family, hasConfidence } = PATTERNS[pattern];
  const notices = setUpNotices({ ...config, ...rules });
  if (family === 'multi' && hasConfidence && rules.num_candidates === 1 && !strict) {
    notices.push(`With num_candidates 1, no natural output is valid for ${pattern}. Set num_candidates.`);
  }
  if (strict && entry.strict_scoring === undefined) {
    notices.push("To score as the multi-answer paper's code does, add strict_scoring: false to this model's entry.");
  }
  notices.push(...samplingNotices(entry));
  const beyond = entry.pass_k_vals.filter((k) => k > entry.n);
  if (family !== 'multi' && beyond.length > 0) {
    notices.push(`pass_k_vals above n (${entry.n}) cannot be measured: ${beyond.join(', ')}.`);
  }
  return notices;
}

/** A row keeps the chat that its prompt came from, whatever that column was called. Plain text is the user's turn. */
function messagesIn(row: Row, { name, tokenize_key: column }: ModelEntry): ChatMessage[] {
  if (row.messages && shortCellsOf(row)?.[column] === undefined) return [...row.messages];
  const content = cellOf(row, column);
  if (content !== undefined) return [{ role: 'user', content }];
  throw new InputError(
    `${name}: tokenize_key names ${column}, which the rows do not keep. Make it the prompt, with dataset_problem_column.`,
  );
}
