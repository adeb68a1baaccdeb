/** What a run on a table takes besides the model's config, and how the cost of each error becomes rewards and thresholds. */
import { sum } from '../../../base/statistics.ts';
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
import { configKeys, key, resolveKeys, type VerifiableRLConfig } from '../config.ts';
import { ConfigError } from '../errors.ts';

/** YAML reads a label of 1 or true as a number or a flag. */
const cell = field('a value of the label', (value) =>
  typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean' ? String(value) : undefined,
);

/** Each has a default and a `description`. */
const tableKeys = {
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
  // After 200 the score is reached, but the paths still have needless tests.
  max_updates: 600,
  lr_decay: true,
} as const satisfies Partial<TableSettings>;

/**
 * `f05` and `costs` both charge for errors. The first predicts at the threshold with the best F0.5 on the training
 * rows, and the second where the two errors break even. `rewards` leaves every key of the config as it is.
 */
export type Objective = Exclude<TableSettings['objective'], 'auto'>;

/** By default, missing every row of the rarer class costs this many times as much as every slot for every row. */
const STAKES = 4;
/** F0.5 cares more for precision than for recall. */
const FALSE_POSITIVE_RATIO = 2;

export function objectiveOf({ objective, false_positive_cost, false_negative_cost }: TableSettings): Objective {
  if (objective !== 'auto') return objective;
  return false_positive_cost === null && false_negative_cost === null ? 'f05' : 'costs';
}

/** Unless the objective is `rewards`, `tau_info` counts in mean slot costs, so that no setting depends on the currency. */
export function configFor(settings: TableSettings, costs: readonly number[], labels: Uint8Array): VerifiableRLConfig {
  if (settings.min_queries > costs.length) {
    throw new ConfigError(`min_queries (${settings.min_queries}) is more than the ${costs.length} slots. Lower it.`);
  }
  const config = Object.fromEntries(
    Object.entries(settings).filter(([name]) => name in configKeys),
  ) as VerifiableRLConfig;
  if (objectiveOf(settings) === 'rewards') return config;

  const total = sum(costs) || 1;
  const positiveShare = sum(labels) / labels.length;
  const { false_positive_cost: givenAlarm, false_negative_cost: givenMiss } = settings;
  const usualMiss = (STAKES * total) / Math.min(positiveShare, 1 - positiveShare);
  const miss = givenMiss ?? (givenAlarm === null ? usualMiss : givenAlarm / FALSE_POSITIVE_RATIO);
  const alarm = givenAlarm ?? FALSE_POSITIVE_RATIO * miss;
  const breakEven = alarm / (alarm + miss);
  return {
    ...config,
    reward_tp: 0,
    reward_tn: 0,
    reward_fp: -alarm,
    reward_fn: -miss,
    clf_threshold: breakEven,
    predict_threshold: breakEven,
    tau_info: (config.tau_info * total) / costs.length,
  };
}

/** What each error loses beside the right call. */
export function errorCostsOf(config: VerifiableRLConfig): { falsePositiveCost: number; falseNegativeCost: number } {
  return {
    falsePositiveCost: config.reward_tn - config.reward_fp,
    falseNegativeCost: config.reward_tp - config.reward_fn,
  };
}

export function resolveSettings(given: Partial<TableSettings> = {}): TableSettings {
  return resolveKeys(settingKeys, given);
}

/** Refuses a setting that another would override without a word. */
export function checkAllRead(settings: TableSettings, hasHeldOut: boolean): void {
  const isFromRewards = objectiveOf(settings) === 'rewards';
  const rules: [overridden: boolean, names: (keyof TableSettings)[], because: string][] = [
    [
      !isFromRewards,
      ['reward_tp', 'reward_fp', 'reward_tn', 'reward_fn', 'clf_threshold', 'predict_threshold'],
      'rewards and thresholds come from the cost of each error. Remove it, or set objective to rewards',
    ],
    [
      isFromRewards,
      ['false_positive_cost', 'false_negative_cost'],
      'the rewards are taken as they are. Remove it, or set objective to costs',
    ],
    [hasHeldOut, ['held_out_share'], 'there is a held-out table. Remove one of them'],
    [settings.max_updates !== null, ['n_iterations'], 'the length of the run is max_updates. Remove one of them'],
  ];
  const defaults = resolveSettings();
  for (const [overridden, names, because] of rules) {
    const name = overridden && names.find((each) => settings[each] !== defaults[each]);
    if (name) throw new ConfigError(`${name} would have no effect: ${because}.`);
  }
}
