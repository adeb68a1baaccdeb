/**
 * A standard-deviation filter, for any reward: groups whose rewards barely vary are dropped and replaced.
 * Its state is a value, so a step that is abandoned half way leaves no trace in it.
 */
import { mean } from '../base/statistics.ts';
import type { SharedConfig } from '../config/keys.ts';

type FilterConfig = Pick<
  SharedConfig,
  'std_filter_beta' | 'filter_ema_start_step' | 'filter_start_step' | 'filter_ema_ratio'
>;

export interface MovingDeviation {
  /** Absent until the filter has started. */
  readonly average?: number;
  /** Batches' mean deviations that the average does not hold yet. */
  readonly pending: readonly number[];
}

export const NO_DEVIATIONS: MovingDeviation = { pending: [] };

/** The average that batch number `batch`, from 1, is filtered by. It is fixed for all of that batch's rounds. */
export function advanced(config: FilterConfig, moving: MovingDeviation, batch: number): MovingDeviation {
  const { average, pending } = moving;
  if (batch < config.filter_start_step || pending.length === 0) return moving;
  const ratio = config.filter_ema_ratio;
  return {
    average: average === undefined ? mean(pending) : ratio * average + (1 - ratio) * mean(pending),
    pending: [],
  };
}

/** Undefined while every group is kept. */
export function thresholdOf({ std_filter_beta: beta }: FilterConfig, { average }: MovingDeviation): number | undefined {
  return average === undefined ? undefined : beta * average;
}

/** `deviations` are those of every group that the batch generated, dropped or not. */
export function recorded(
  config: FilterConfig,
  moving: MovingDeviation,
  batch: number,
  deviations: readonly number[],
): MovingDeviation {
  const finite = deviations.filter(Number.isFinite);
  if (batch < config.filter_ema_start_step || finite.length === 0) return moving;
  return { ...moving, pending: [...moving.pending, mean(finite)] };
}
