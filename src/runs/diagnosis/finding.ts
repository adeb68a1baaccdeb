import type { MetricLog } from '../../base/metric-log.ts';
import type { TrainConfig } from '../../methods/registry.ts';

/** A run as far as it has come. */
export interface LoggedRun {
  readonly config: TrainConfig;
  readonly metrics: MetricLog;
  readonly totalSteps: number;
  readonly heldOutRows: number;
}

export interface Finding {
  readonly title: string;
  /** What was measured, as sentences. */
  readonly evidence: string;
  /** What to do, with the settings named. */
  readonly advice: string;
  /** The part of the advice that is a setting with a value. It leaves the config valid. */
  readonly changes: Partial<TrainConfig>;
}

export type Remedy = Pick<Finding, 'advice' | 'changes'>;

export function percent(share: number): string {
  return `${Math.round(share * 100)}%`;
}

export function rounded(value: number): number {
  return Number(value.toPrecision(2));
}

/** "step 4", "steps 1 to 10". */
export function stepsNamed(first: number, last: number): string {
  const [from, to] = [first, last].map((step) => step.toLocaleString('en'));
  return first === last ? `step ${from}` : `steps ${from} to ${to}`;
}
