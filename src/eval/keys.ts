/** Every key of an eval config, and their checks. Those of the multi-answer paper's code keep their names and defaults. */
import { closest } from 'fastest-levenshtein';
import { z } from 'zod';
import { firstLines, InputError } from '../base/errors.ts';
import {
  address,
  field,
  flag,
  integer,
  isMapping,
  nonNegative,
  oneOf,
  optional,
  orWhenNone,
  text,
  type Field,
} from '../config/fields.ts';
import { SCRIPT_KEYS } from '../config/turns.ts';
import { allRewardKinds, BUILT_IN_KEYS, configKeys, type ConfigKey } from '../methods/registry.ts';
import { mustBe, quote } from '../runs/config/faults.ts';
import { FORMAT_PATTERNS } from '../tasks/tagged/config.ts';

export const MOST_MODELS = 64;
const MOST_SAMPLES = 1024;

/** What is appended to an output, in the order in which it happens. */
export const FOLLOW_UPS = ['ans_at_end', 'confidence_prob', 'confidence_at_end'] as const;

/** The keys of a training config that a model's entry takes under the same name. */
export const INHERITED_KEYS = [
  'num_candidates',
  'sys_prompt_name',
  'system_prompt',
  'strict_scoring',
  'confidences_sum_to_less_than_1',
  'constrained_decoding',
  'answer_slot',
  'think_text',
  'analysis_text',
  'max_think_tokens',
  'max_answer_tokens',
  'load_in_4bit',
] as const satisfies readonly ConfigKey[];

/** What the rewards are. */
export const REWARD_KEYS = [
  ...['reward_funcs', 'reward_weights', 'custom_rewards', 'answer_extractor'],
  ...new Set(
    [...allRewardKinds().values()].flatMap(({ keys = {}, runsPolicy }) => (runsPolicy ? [] : Object.keys(keys))),
  ),
] as readonly ConfigKey[];

/** How a prompt is written, and where a reply ends. */
export const TEMPLATE_KEYS = ['apply_chat_template', 'chat_template', 'chat_template_kwargs', 'stop'] as const;

export const FILTER_KEYS = ['top_p', 'top_k', 'min_p', 'repetition_penalty'] as const;

/** The keys of a training config that the shared settings take for all models, and an entry for its own. */
export const TASK_KEYS: readonly ConfigKey[] = [
  'method',
  ...REWARD_KEYS,
  ...TEMPLATE_KEYS,
  ...FILTER_KEYS,
  ...SCRIPT_KEYS,
  'max_turns',
];

/** The keys of a training config that say how a data set is read. */
type ReadingKey = Exclude<
  Extract<ConfigKey, `dataset_${string}`>,
  'dataset_name' | 'dataset_train_split' | 'dataset_test_split'
>;

export const READING_KEYS = BUILT_IN_KEYS.filter(
  (key): key is ReadingKey => key.startsWith('dataset_') && !/_(name|split)$/.test(key),
);

/** People name a model for its step, and leave the quotes out. */
const name = field('text', (value) =>
  typeof value === 'string' || typeof value === 'number' ? String(value).trim() : undefined,
);
const filledName = field('text that is not blank', (value) => name.safeParse(value).data || undefined);
const optionalName = optional(name).transform((value) => value || null);

/** It may be empty, and a lone value counts as a list of one. */
function anyListOf<Value>(item: Field<Value>): Field<readonly Value[]> {
  return orWhenNone(
    z.preprocess((value): unknown => (Array.isArray(value) ? value : [value]), z.array(item)),
    [],
  );
}

function unsaidOr<Value>(inner: Field<Value>): Field<Value | undefined> {
  return optional(inner).transform((value) => value ?? undefined);
}

export function trainingKeys<Key extends ConfigKey>(keys: readonly Key[]): Pick<typeof configKeys, Key> {
  return Object.fromEntries(keys.map((key) => [key, configKeys[key]])) as Pick<typeof configKeys, Key>;
}

const mapping = optional(field('an object, in braces', (value) => (isMapping(value) ? value : undefined)));
const seed = orWhenNone(integer(0, 2 ** 32 - 1), 42);
const unused = z.unknown().optional();

export const evalSharedKeys = {
  dataset_name: optionalName,
  ...trainingKeys(READING_KEYS),
  split: orWhenNone(filledName, 'test'),
  held_out: mapping,
  hash_key: orWhenNone(filledName, 'prompt'),
  sample_size: optional(integer(1)),
  store_name: optionalName,
  log_path: optionalName,
  fresh: orWhenNone(flag, false),
  device: configKeys.device,
  gpu_memory_gib: configKeys.gpu_memory_gib,
  gpu_memory_utilization: unused,
};

/** Which rows a run set aside, for data without a test split: its `seed`, `eval_sample_size` and training split. */
export const setAsideKeys = {
  seed,
  size: integer(1),
  split: orWhenNone(filledName, 'train'),
  /** How many rows they were chosen from. Of any other number, the same seed would choose others. */
  of_rows: optional(integer(1)),
};

/** Those of a model's entry that are used as they are read. */
export const ownKeys = {
  name: filledName,
  /** Empty when the file names none. */
  model: orWhenNone(name, ''),
  n: orWhenNone(integer(1, MOST_SAMPLES), 1),
  temperature: orWhenNone(nonNegative, 0),
  max_tokens: unsaidOr(integer(1)),
  seed,
  /** Null: outputs only, and no metrics. */
  check_fn: optional(oneOf(['confidence_verifier', 'llm_confidence_verifier'])),
  pass_k_vals: anyListOf(integer(1)),
  task_spec: orWhenNone(name, 'gen'),
  tokenize_key: orWhenNone(filledName, 'prompt'),
  fresh: orWhenNone(flag, false),
};

export const entryKeys = {
  ...ownKeys,
  check_fn_args: mapping,
  vllm_task: anyListOf(text),
  ...trainingKeys(INHERITED_KEYS),
  class_model: unused,
  use_hf: unused,
  split_at_confidence: unused,
  correctness_fn: unused,
};

export const checkKeys = {
  format_pattern: unsaidOr(oneOf([...FORMAT_PATTERNS, 'multi_answer_short', 'multi_answer_rlvr_short'])),
  judge_model: orWhenNone(name, 'meta-llama/Llama-3.1-8B-Instruct'),
  judge_base_url: optional(address),
};

/** Array indices and keys, from the top of the file. */
export type Path = readonly (string | number)[];
export type LineOf = (path: Path) => number | undefined;

export type Values = Readonly<Record<string, unknown>>;

const LONGEST_KEY = 60;

/** What people who come from a training config or another tool write, where spelling would point elsewhere. */
export const SYNONYMS: ReadonlyMap<string, string> = new Map([
  ['model_name_or_path', 'model'],
  ['model_path', 'model'],
  ['checkpoint', 'model'],
  ['dataset', 'dataset_name'],
  ['max_completion_length', 'max_tokens'],
  ['max_new_tokens', 'max_tokens'],
  ['num_generations', 'n'],
  ['num_samples', 'n'],
  ['k', 'num_candidates'],
  ['eval_sample_size', 'sample_size'],
  ['output_dir', 'log_path'],
]);

const HOMES = [
  [evalSharedKeys, "in the list's first object, the shared settings"],
  [entryKeys, "in a model's object, after the shared settings"],
  [checkKeys, "inside a model's check_fn_args"],
] as const;

export function nearest(typed: string, names: readonly string[]): string {
  const key = typed.trim().toLowerCase().slice(0, LONGEST_KEY);
  const synonym = SYNONYMS.get(key);
  return synonym !== undefined && names.includes(synonym) ? synonym : closest(key, names);
}

/** Checks the objects of an eval config against their keys, and collects every fault with its place. */
export class Sections {
  readonly notices: string[] = [];
  private readonly faults: string[] = [];

  constructor(
    private readonly source: string,
    private readonly lineOf?: LineOf,
  ) {}

  fault(path: Path, cause: string): void {
    this.faults.push(`${this.place(path)}: ${cause}`);
  }

  notice(path: Path, text: string): void {
    this.notices.push(`${this.place(path)}: ${text}`);
  }

  /** Undefined if a value is at fault. */
  read<Keys extends z.ZodRawShape>(path: Path, keys: Keys, values: Values): z.output<z.ZodObject<Keys>> | undefined {
    const { data, error } = z.object(keys).safeParse(values);
    for (const issue of error?.issues ?? []) {
      const key = String(issue.path[0]);
      if (values[key] === undefined) this.fault(path, `there is no ${key}, which is needed.`);
      else this.fault([...path, key], mustBe(key, values[key], issue.message, issue.path.at(1)));
    }
    return data;
  }

  refuseUnknown(path: Path, keys: object, values: Values): void {
    for (const key of Object.keys(values).filter((each) => !Object.hasOwn(keys, each))) {
      const home = HOMES.find(([others]) => Object.hasOwn(others, key));
      const advice = home ? `It belongs ${home[1]}.` : `The nearest is ${nearest(key, Object.keys(keys))}.`;
      this.fault([...path, key], `unknown key ${quote(key)}. ${advice}`);
    }
  }

  /** Throws one InputError, with a line for each fault. */
  refuseFaults(): void {
    if (this.faults.length > 0) throw new InputError(firstLines(this.faults));
  }

  private place(path: Path): string {
    const line = this.lineOf?.(path);
    const section = path[0] === 0 ? 'shared settings' : `model ${path[0]}`;
    return `${this.source}, ${line === undefined ? section : `line ${line} (${section})`}`;
  }
}
