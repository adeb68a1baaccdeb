import { columnOf, heldOutSteps, metricsAt, type MetricLog } from '../../base/metric-log.ts';
import { mean } from '../../base/statistics.ts';
import { methodOf, type TrainConfig } from '../../methods/registry.ts';
import { isTaskReward } from '../logged-rewards.ts';

export interface SampledGroup {
  readonly answers: readonly string[];
  readonly rollouts: readonly { readonly text: string }[];
}

/** A run as far as it has come. */
export interface LoggedRun {
  readonly config: TrainConfig;
  readonly metrics: MetricLog;
  readonly totalSteps: number;
  readonly heldOutRows: number;
  /** Some of its latest rollouts, with their reference answers. */
  readonly groups?: readonly SampledGroup[];
}

export interface Finding {
  readonly title: string;
  /** It tells of a run that has done its work, and so is no warning. */
  readonly isGoodNews?: boolean;
  /** What was measured, as sentences. */
  readonly evidence: string;
  /** What to do, with the settings named. */
  readonly advice: string;
  /** The part of the advice that is a setting with a value, if any is. It leaves the config valid. */
  readonly changes: Partial<TrainConfig>;
  /** Set if the reward looks gamed: the last step before the signs of it. */
  readonly soundUntil?: number;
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
const LEAST_ROWS = 16;

/** An imported run may not say. */
export function heldOutRowCount({ heldOutRows, config }: LoggedRun): number {
  return Number.isNaN(heldOutRows) ? config.eval_sample_size : heldOutRows;
}

/** How many steps count as recent. */
export function windowOf(config: TrainConfig): number {
  const groups = (config.per_device_train_batch_size * config.gradient_accumulation_steps) / config.num_generations;
  return Math.min(LEAST_GROUPS, Math.max(LEAST_WINDOW, Math.ceil(LEAST_GROUPS / groups)));
}

/** The last few steps of a metric. Undefined until half of them have been measured. */
export function recently({ config, metrics }: LoggedRun, name: string): Stretch | undefined {
  const window = windowOf(config);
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

export const [NEARLY_NONE, SOLVED] = [0.05, 0.9];

interface Share {
  readonly share: number;
  /** A kinder reading, for raising no false alarm at a low share. */
  readonly most: number;
  readonly where: string;
}

/** From a training metric or, until there is enough of that, the latest held-out rows. */
export function latestShare(run: LoggedRun, training: string | undefined, heldOut: string): Share | undefined {
  const recent = training === undefined ? undefined : recently(run, training);
  if (recent) return { share: recent.mean, most: recent.high, where: `completions in ${recent.steps}` };
  const { x, y } = columnOf(run.metrics, heldOut);
  if (x.length === 0 || heldOutRowCount(run) < LEAST_ROWS) return undefined;
  const where = `held-out completions at ${stepsNamed(x[x.length - 1])}`;
  return { share: y[y.length - 1], most: Math.max(...y.subarray(-2)), where };
}

/** "Only 2% of the completions in steps 1 to 8". */
export function ofThe({ share, where }: Share): string {
  return `${share === 0 ? 'None' : `Only ${rounded(share * 100)}%`} of the ${where}`;
}

/** Whether `reward_funcs` is paid, and gives this reward a weight. */
export function paysFor(config: TrainConfig, name: string): boolean {
  return !methodOf(config).whyUnpaid?.(config) && Boolean(config.reward_weights[config.reward_funcs.indexOf(name)]);
}

/** Whether the method has a task of its own, and the run pays for doing it. */
export function paysForTask(config: TrainConfig): boolean {
  return (
    Boolean(methodOf(config).whyUnpaid?.(config)) || config.reward_funcs.some((name) => isTaskReward(config, name))
  );
}

/** Of late. Undefined unless the run is paid for right answers. */
export function accuracyOf(run: LoggedRun): number | undefined {
  const { config } = run;
  const paid = recently(run, 'rewards/accuracy_reward/mean') ?? recently(run, 'rewards/reasoning_accuracy_reward/mean');
  return (paid ?? (paysForTask(config) || paysFor(config, 'cosine') ? recently(run, 'accuracy') : undefined))?.mean;
}

/** Whether a prompt's completions have of late been one text, with few exceptions. Undefined if the run does not log that. */
export function areAlike(run: LoggedRun): boolean | undefined {
  const distinct = recently(run, 'distinct_completions');
  return distinct && distinct.mean * run.config.num_generations < 1.25;
}

/** Whether groups once differed, and the reward has risen since: to nearly all right answers, where those are paid. */
export function hasLearned(run: LoggedRun): boolean {
  const atFirst = (name: string): number => mean([...columnOf(run.metrics, name).y.subarray(0, 3)]);
  const hasRisen = (recently(run, 'reward')?.low ?? NaN) > atFirst('reward');
  const isSolved = (accuracyOf(run) ?? (paysForTask(run.config) ? 0 : 1)) >= SOLVED;
  return hasRisen && isSolved && atFirst('frac_reward_zero_std') < SOLVED;
}
