/** What an evaluation takes from a model's training: what an entry leaves unsaid, or a whole config for a checkpoint. */
import { InputError } from '../base/errors.ts';
import { isStarterData } from '../base/starters.ts';
import { cellOf, shortCellsOf, type Row } from '../data/dataset.ts';
import { heldOutKeys } from '../data/resolve.ts';
import { taskFor, type TrainConfig } from '../methods/registry.ts';
import type { ChatMessage } from '../model/types.ts';
import { DEFAULT_CONFIG } from '../runs/config/resolve.ts';
import type { TrainedWith } from '../runs/open-model.ts';
import { PATTERNS } from '../tasks/tagged/config.ts';
import { describeCompletion } from '../tasks/tagged/describe.ts';
import { conversation, inheritedPrompt } from '../tasks/tagged/prompts.ts';
import { setUpNotices } from '../tasks/tagged/set-up.ts';
import type { Task } from '../tasks/task.ts';
import { INHERITED_KEYS, READING_KEYS } from './keys.ts';
import { readingRules, trainingPattern } from './reading.ts';
import type { EvalJson, EvalPattern, ModelEntry } from './types.ts';

export interface EntrySettings {
  /** The entry as a training config, for the method's prompt and grammar. */
  readonly config: TrainConfig;
  readonly pattern: EvalPattern;
  readonly systemPrompt: string;
  readonly inherited: readonly string[];
  readonly notices: readonly string[];
  /** How the model is asked, and how a program's rewards are shown its replies. */
  readonly task: Pick<Task, 'messages' | 'describe'>;
}

/** For a model that brings no settings. */
const DEFAULTS = {
  format_pattern: 'tabc',
  num_candidates: 1,
  max_completion_length: 4096,
  strict_scoring: true,
} as const;

/** A model that brings no settings is asked as one `beside` it was trained, if their system prompts are the same. */
export function settingsOf(
  entry: ModelEntry,
  trainedWith?: TrainedWith,
  beside: readonly TrainedWith[] = [],
): EntrySettings {
  const settings = patternSettings(entry, trainedWith && { ...trainedWith, config: asEvaluated(trainedWith.config) });
  const tasks = (trainedWith ? [trainedWith] : beside).map((each) => taskFor(each.config, each));
  const template = tasks.find(
    ({ asPattern, systemPrompt }) => asPattern && systemPrompt === settings.systemPrompt && !isFromColumn(entry),
  );
  const notice = trainedWith
    ? tasks[0].asPattern?.notice
    : template && 'It is asked with the template of the checkpoint that it is compared with.';
  return {
    ...settings,
    notices: [...settings.notices, ...(notice ? [notice] : [])],
    task: template ?? settings.task,
  };
}

/** A training config in the terms of the format patterns, which are all that an evaluation reads. */
function asEvaluated(trained: TrainConfig): TrainConfig {
  return { ...trained, ...taskFor(trained).asPattern?.values };
}

function isFromColumn(entry: ModelEntry): boolean {
  return entry.task_spec !== 'gen' || entry.tokenize_key !== 'prompt';
}

function patternSettings(entry: ModelEntry, trainedWith?: TrainedWith): EntrySettings {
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
  const otherPrompt = trained && !fromColumn && systemPrompt !== inheritedPrompt(trained, trainedWith);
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
      ...(otherPrompt ? ['The system prompt is not the one that this model was trained with.'] : []),
      ...(entry.check_fn === null ? [] : scoringNotices(entry, config)),
    ],
    task: {
      messages: (row) => (fromColumn ? messagesIn({ answers: [], ...row }, entry) : conversation(systemPrompt, row)),
      describe: (reply, references) => describeCompletion(config, reply, references),
    },
  };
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
  if (entry.n > 1 && entry.temperature === 0) {
    notices.push(`At temperature 0, the ${entry.n} samples of a row are all the same.`);
  }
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

const LEAST_ROWS = 100;
const LEAST_SAMPLES = 3;

/**
 * Scores the model that training began from, and then `model`, on the run's held-out data. Every setting is written
 * out, so that the two are asked in the same way. `dataRows` counts the run's training and held-out rows together.
 */
export function evalConfigFor(model: string, config: TrainConfig, dataRows?: number): EvalJson {
  const trained = heldOutKeys(asEvaluated(config));
  const defaults = DEFAULT_CONFIG;
  const changed = (keys: readonly (keyof TrainConfig)[]): Record<string, unknown> =>
    Object.fromEntries(keys.filter((key) => trained[key] !== defaults[key]).map((key) => [key, trained[key]]));
  const { dataset_name, eval_dataset_name, eval_sample_size: size } = trained;
  const maySetAside = eval_dataset_name === null && !isStarterData(dataset_name) && size > 0;

  const shared = {
    dataset_name: eval_dataset_name ?? dataset_name,
    ...changed(READING_KEYS),
    split: trained.dataset_test_split,
    ...(maySetAside && {
      held_out: { seed: trained.seed, size, split: trained.dataset_train_split, of_rows: dataRows },
    }),
    sample_size: Math.max(size, LEAST_ROWS),
    hash_key: 'problem',
    log_path: `results/${model.replace(/[^\p{L}\p{N}_-]+/gu, '-').replace(/^-|-$/g, '')}`,
    ...changed(['gpu_memory_gib']),
  };
  const settings = {
    ...changed(INHERITED_KEYS),
    strict_scoring: trained.strict_scoring,
    constrained_decoding: trained.constrained_decoding,
    n: Math.max(trained.num_generations_eval, LEAST_SAMPLES),
    temperature: trained.temperature,
    max_tokens: trained.max_completion_length,
    seed: trained.seed,
    check_fn: 'confidence_verifier',
    check_fn_args: { format_pattern: trained.format_pattern },
  };
  const base = trained.model_name_or_path;
  const entry = { name: model.split('/').slice(-2).join('/'), model, ...settings };
  const hasBase = base !== '' && base !== model && entry.name !== 'base';
  return hasBase ? [shared, { name: 'base', model: base, ...settings }, entry] : [shared, entry];
}
