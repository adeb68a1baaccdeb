/** Turns the cost of each kind of error into the model's rewards and thresholds. */
import { sum } from '../../../base/statistics.ts';
import { configKeys, type VerifiableRLConfig } from '../config.ts';
import { ConfigError } from '../errors.ts';
import type { TableSettings } from './settings.ts';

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
