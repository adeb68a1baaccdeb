/** Every key of an eval config. Upstream's keep their names and defaults; docs/evaluation.md lists them. */
import { z } from 'zod';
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
import { BUILT_IN_KEYS, configKeys, type ConfigKey } from '../methods/registry.ts';
import { FORMAT_PATTERNS } from '../tasks/tagged/config.ts';
import { INHERITED_KEYS, type FollowUp, type ReadingKey } from './types.ts';

export const MOST_MODELS = 64;
const MOST_SAMPLES = 1024;

export const FOLLOW_UPS: readonly FollowUp[] = ['ans_at_end', 'confidence_prob', 'confidence_at_end'];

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

function trainingKeys<Key extends ConfigKey>(keys: readonly Key[]): Pick<typeof configKeys, Key> {
  return Object.fromEntries(keys.map((key) => [key, configKeys[key]])) as Pick<typeof configKeys, Key>;
}

const mapping = optional(field('an object, in braces', (value) => (isMapping(value) ? value : undefined)));
const seed = orWhenNone(integer(0, 2 ** 32 - 1), 42);
const unused = z.unknown().optional();

export const sharedKeys = {
  dataset_name: optionalName,
  ...trainingKeys(READING_KEYS),
  split: orWhenNone(filledName, 'test'),
  held_out: mapping,
  hash_key: orWhenNone(filledName, 'prompt'),
  sample_size: optional(integer(1)),
  store_name: optionalName,
  log_path: optionalName,
  fresh: orWhenNone(flag, false),
  gpu_memory_gib: configKeys.gpu_memory_gib,
  gpu_memory_utilization: unused,
};

export const heldOutKeys = {
  seed,
  size: integer(1),
  split: orWhenNone(filledName, 'train'),
  of_rows: optional(integer(1)),
};

export const entryKeys = {
  name: filledName,
  model: orWhenNone(name, ''),
  method: configKeys.method,
  n: orWhenNone(integer(1, MOST_SAMPLES), 1),
  temperature: orWhenNone(nonNegative, 0),
  max_tokens: unsaidOr(integer(1)),
  seed,
  check_fn: optional(oneOf(['confidence_verifier', 'llm_confidence_verifier'])),
  check_fn_args: mapping,
  vllm_task: anyListOf(text),
  pass_k_vals: anyListOf(integer(1)),
  task_spec: orWhenNone(name, 'gen'),
  tokenize_key: orWhenNone(filledName, 'prompt'),
  fresh: orWhenNone(flag, false),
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
