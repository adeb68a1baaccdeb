/** What a run on a table takes besides the model's config, and the studio's preset. */
import {
  field,
  flag,
  integer,
  numberWhere,
  oneOf,
  optional,
  positive,
  text,
  type ValuesOf,
} from '../../../config/fields.ts';
import { configKeys, key } from '../keys.ts';

/** YAML reads a label of 1 or true as a number or a flag. */
const cell = field('a value of the label', (value) =>
  typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean' ? String(value) : undefined,
);

/** Each has a default and a `description`. */
export const tableKeys = {
  label: optional(text).describe('The column to predict. Null takes the likeliest'),
  positive: optional(cell).describe("The label's positive value. Null takes the one that means yes, or the rarer"),
  objective: key(
    oneOf(['auto', 'f05', 'costs', 'rewards']),
    'auto',
    'Where rewards and thresholds come from. auto is costs if an error has been given one, and otherwise f05',
  ),
  false_positive_cost: optional(positive).describe("In the slots' unit of cost. Null is twice a false negative's"),
  false_negative_cost: optional(positive).describe("In the slots' unit of cost. Null scales it to the table"),
  pretrain_epochs: key(integer(0), 50, "Passes over the rows in the classifier's pretraining"),
  pretrain_lr: key(positive, 1e-5, "Adam's learning rate in pretraining"),
  pretrain_batch: key(integer(1), 16, 'Rows in a mini-batch of pretraining'),
  max_updates: optional(integer(0)).describe('The length of the run. Null makes n_iterations passes'),
  lr_decay: key(flag, false, 'Both learning rates fall in a line to 0 over the run'),
  eval_steps: key(integer(0), 25, 'Updates between held-out scores. 0 scores only the start and the end'),
  held_out_share: key(
    numberWhere('a number above 0 and below 1', (share) => share > 0 && share < 1),
    0.2,
    'The share of rows that is held out when there is no held-out table',
  ),
  device: key(oneOf(['auto', 'cpu', 'webgpu']), 'auto', "TensorFlow.js's backend. auto takes the faster"),
  seed: key(integer(0), 42, 'Fixes the split, the weights and every random draw'),
};

export const settingKeys = { ...configKeys, ...tableKeys };

export type TableSettings = ValuesOf<typeof settingKeys>;

/** Every option on, with networks and rates that suit tables of hundreds or thousands of rows. */
export const STUDIO_PRESET = {
  mask_revealed: true,
  train_empty_state: true,
  mask_bits: true,
  slot_costs: true,
  revealed_text_only: true,
  expected_return: true,
  policy_hidden: 32,
  clf_hidden: 32,
  max_steps: 8,
  max_depth: 5,
  n_rollouts: 2,
  min_queries: 1,
  step_penalty: 0,
  tau_info: 2,
  update_every: 64,
  policy_lr: 3e-3,
  clf_lr: 2e-3,
  policy_batch: 256,
  clf_batch: 256,
  policy_sample: 1024,
  clf_sample: 1024,
  policy_replay_max: 8000,
  grad_clip: 0,
  eps: 0.3,
  freeze_clf_updates: 0,
  pretrain_epochs: 60,
  pretrain_lr: 5e-3,
  pretrain_batch: 64,
  max_updates: 200,
  lr_decay: true,
} as const satisfies Partial<TableSettings>;
