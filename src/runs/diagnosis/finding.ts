import { columnOf, heldOutSteps, metricsAt, type MetricLog } from '../../base/metric-log.ts';
import { mean } from '../../base/statistics.ts';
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
export function stepsNamed(first: number, last = first): string {
  const [from, to] = [first, last].map((step) => step.toLocaleString('en'));
  return first === last ? `step ${from}` : `steps ${from} to ${to}`;
}

/** The end of a run's log, read so that no single step can raise an alarm. */
export interface Stretch {
  readonly mean: number;
  /** The mean without the highest step, and without the lowest. */
  readonly low: number;
  readonly high: number;
  readonly steps: string;
}

export interface HeldOut {
  readonly step: number;
  readonly metrics: Readonly<Record<string, number>>;
}

const LEAST_WINDOW = 8;
/** Small batches are noisy, so the window grows until it holds this many groups. */
const LEAST_GROUPS = 40;
/** Fewer held-out rows than this prove nothing. */
export const LEAST_ROWS = 16;

/** An imported run may not say. */
export function heldOutRowCount({ heldOutRows, config }: LoggedRun): number {
  return Number.isNaN(heldOutRows) ? config.eval_sample_size : heldOutRows;
}

/** The last few steps of a metric. Undefined until half of them have been measured. */
export function recently({ config, metrics }: LoggedRun, name: string): Stretch | undefined {
  const groups = (config.per_device_train_batch_size * config.gradient_accumulation_steps) / config.num_generations;
  const window = Math.min(LEAST_GROUPS, Math.max(LEAST_WINDOW, Math.ceil(LEAST_GROUPS / groups)));
  const { x, y } = columnOf(metrics, name);
  const values = [...y.subarray(-window)].filter(Number.isFinite).sort((a, b) => a - b);
  if (values.length < window / 2) return undefined;
  return {
    mean: mean(values),
    low: mean(values.slice(0, -1)),
    high: mean(values.slice(1)),
    steps: stepsNamed(x[Math.max(0, x.length - window)], x[x.length - 1]),
  };
}

/**
 * The latest evaluation, if it and the one before both show the trouble. The start does not count, since it is not the
 * run's doing, so a run that is scored only at its end is judged by that one.
 */
export function persisting(run: LoggedRun, isTroubled: (evaluation: HeldOut) => boolean): HeldOut | undefined {
  const steps = [...heldOutSteps(run.metrics).subarray(-2)].filter((step) => step > 0);
  if (heldOutRowCount(run) < LEAST_ROWS || !(steps.length === 2 || steps[0] >= run.totalSteps)) return undefined;
  const evaluations = steps.map((step) => ({ step, metrics: metricsAt(run.metrics, step) }));
  return evaluations.every(isTroubled) ? evaluations.at(-1) : undefined;
}
