/** Verifiable RL's part of the config: its settings under `vrl_`, bar three that a run has keys for already. */
import {
  address,
  field,
  flag,
  optional,
  orWhenNone,
  text,
  type Conflict,
  type ValuesOf,
} from '../../../config/fields.ts';
import type { SharedConfig } from '../../../config/keys.ts';
import type { Preset, Unread } from '../../method.ts';
import { settingKeys, STUDIO_PRESET, type TableSettings } from '../tables/settings.ts';

export const VERIFIABLE_RL = 'verifiable-rl';

/** The held-out scores that a terminal shows. */
export const TABLE_SCORES = ['f05', 'precision', 'recall', 'mean_cost', 'mean_slots'];

const OWN_KEYS = { max_updates: 'max_steps', eval_steps: 'eval_steps', seed: 'seed' } as const;

type Prefixed<Values> = {
  [Name in Exclude<keyof Values, keyof typeof OWN_KEYS> & string as `vrl_${Name}`]: Values[Name];
};

function prefixed<Values extends object>(values: Values): Prefixed<Values> {
  const entries = Object.entries(values).filter(([name]) => !(name in OWN_KEYS));
  return Object.fromEntries(entries.map(([name, value]) => [`vrl_${name}`, value])) as Prefixed<Values>;
}

/** The path of a file, which is replaced by what the file holds before a run starts. Or that, written out. */
const slots = field<string | readonly unknown[]>('the path of a slots file, or its list of slots', (value) =>
  (typeof value === 'string' && value.trim() !== '') || Array.isArray(value) ? value : undefined,
);

export const verifiableRlKeys = {
  vrl_slots: optional(slots),
  vrl_embedding_model: orWhenNone(text, 'Xenova/all-MiniLM-L6-v2'),
  vrl_supervisor: optional(text),
  vrl_supervisor_url: optional(address),
  vrl_compare: flag.default(true),
  ...prefixed(settingKeys),
};

export type TableRunConfig = SharedConfig & ValuesOf<typeof verifiableRlKeys>;

export function tableSettings(config: TableRunConfig): TableSettings {
  const values: Readonly<Record<string, unknown>> = { ...config };
  return {
    ...(Object.fromEntries(Object.keys(settingKeys).map((name) => [name, values[`vrl_${name}`]])) as TableSettings),
    max_updates: config.max_steps < 0 ? null : config.max_steps,
    eval_steps: config.eval_strategy === 'no' ? 0 : config.eval_steps,
    seed: config.seed,
  };
}

export function verifiableRlConflicts(config: TableRunConfig): Conflict[] {
  const { vrl_supervisor: model, vrl_supervisor_url: url, init_weights_from } = config;
  const nameless = 'vrl_supervisor_url needs vrl_supervisor: the name of the model at that address.';
  const fresh = 'Verifiable RL always starts from new networks, so it takes no init_weights_from.';
  return [
    ...(url !== null && model === null ? [{ keys: ['vrl_supervisor_url'], message: nameless }] : []),
    ...(init_weights_from === null ? [] : [{ keys: ['init_weights_from', 'method'], message: fresh }]),
  ];
}

export const VERIFIABLE_RL_PRESET: Preset<TableRunConfig> = {
  title: 'Verifiable RL: which test next?',
  description:
    'No language model: a small classifier learns which test to order next for each patient of a synthetic clinic, and when to stop. Or drop your own CSV. Nothing to download.',
  values: {
    method: VERIFIABLE_RL,
    dataset_name: 'starter',
    ...prefixed(STUDIO_PRESET),
    max_steps: STUDIO_PRESET.max_updates,
    eval_strategy: 'steps',
    eval_steps: 40,
    save_steps: 100,
  },
};

const READ_FOR_TABLES: readonly string[] = [
  'method',
  'run_name',
  'seed',
  'device',
  'gpu_memory_gib',
  'kernel_variants',
  'dataset_name',
  'eval_dataset_name',
  // Refused among the method's conflicts.
  'init_weights_from',
  'max_steps',
  'eval_strategy',
  'eval_steps',
  'metric_for_best_model',
  'greater_is_better',
  'save_strategy',
  'save_steps',
  'save_total_limit',
];

/** What a run on a table has in a key's place. */
const FOR_TABLES: Readonly<Record<string, string | undefined>> = {
  learning_rate: 'vrl_policy_lr and vrl_clf_lr',
  lr_scheduler_type: 'vrl_lr_decay',
  max_grad_norm: 'vrl_grad_clip',
  num_train_epochs: 'vrl_n_iterations',
  num_generations: 'vrl_n_rollouts',
  per_device_train_batch_size: 'vrl_policy_batch and vrl_clf_batch',
  eval_sample_size: 'vrl_held_out_share',
  dataset_answers_column: 'vrl_label',
  dataset_problem_column: 'vrl_slots',
  sft_steps: 'vrl_pretrain_epochs',
  sft_learning_rate: 'vrl_pretrain_lr',
  sft_batch_size: 'vrl_pretrain_batch',
};

export function unreadForTables({ method, eval_strategy: strategy }: TableRunConfig, key: string): Unread | undefined {
  if (key === 'eval_strategy' && strategy === 'epoch')
    return {
      reason: `${method} counts updates, not epochs`,
      advice: 'Set it to steps, and eval_steps to their number.',
    };
  if (key in verifiableRlKeys || READ_FOR_TABLES.includes(key)) return undefined;
  const instead = FOR_TABLES[key];
  return {
    reason: `${method} trains new networks on a table, and no language model`,
    advice: instead ? `Use ${instead}.` : 'Remove it.',
    isReplaced: instead !== undefined,
  };
}
