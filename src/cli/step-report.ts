/** A run's events, as lines for a person. */
import { EMPTY_LOG, withSteps, type LoggedStep } from '../base/metric-log.ts';
import { diagnose } from '../runs/diagnosis/diagnose.ts';
import type { Finding, Patient } from '../runs/diagnosis/finding.ts';
import type { Metrics } from '../rl/method.ts';
import type { StepEvent } from '../runs/folder/logs.ts';

/** The few metrics that say whether a run is learning. metrics.jsonl has them all. */
const TRAINING_METRICS = ['reward', 'grad_norm', 'entropy', 'kl', 'frac_reward_zero_std'];
const HELD_OUT_METRICS = [
  'reward',
  'format_rate',
  'unaided_format_rate',
  'hit_rate',
  'candidate_brier',
  'brier_skill',
  'candidate_ece',
];
/** A run's held-out line adds the first list that it has the first name of. */
const METHOD_METRICS = [
  ['rlpr_raw', 'accuracy'],
  ['rosa_pass@1', 'rosa_distance'],
  ['question_only_accuracy', 'accuracy', 'shuffled_images/accuracy'],
];

export function threeDigits(value: number): string {
  return Number.isFinite(value) ? String(Number(value.toPrecision(3))) : '-';
}

export function listed(metrics: Metrics, names: readonly string[], prefix = ''): string[] {
  return names
    .filter((name) => prefix + name in metrics)
    .map((name) => `${name} ${threeDigits(metrics[prefix + name])}`);
}

export function stepReport({ step, metrics, seconds, tokensPerSecond }: StepEvent, totalSteps: number): string[] {
  const label = `step ${String(step).padStart(String(totalSteps).length)}/${totalSteps}`;
  const pace = [`${threeDigits(seconds)} s`, `${threeDigits(tokensPerSecond)} tokens/s`];
  const own = METHOD_METRICS.find(([first]) => `eval_${first}` in metrics) ?? [];
  const heldOut = listed(metrics, [...HELD_OUT_METRICS, ...own], 'eval_');
  return [
    ...(step > 0 ? [[label, ...listed(metrics, TRAINING_METRICS), ...pace]] : []),
    ...(heldOut.length > 0 ? [[label, 'held out:', ...heldOut]] : []),
  ].map((parts) => parts.join('  '));
}

function findingLines({ title, evidence, advice, changes }: Finding): string[] {
  const flags = Object.entries(changes).map(([key, value]) =>
    Array.isArray(value) ? `--set '${key}=${JSON.stringify(value)}'` : `--set ${key}=${JSON.stringify(value)}`,
  );
  return [`Warning: ${title}. ${evidence}`, `  ${advice}`, `  Try: ${flags.join(' ')}`];
}

/** Gives, for each step, the lines about troubles that began or passed with it. A resumed run has `earlier` steps. */
export function diagnosisReporter(
  run: Omit<Patient, 'metrics'>,
  earlier: Iterable<LoggedStep> = [],
): (step: LoggedStep) => string[] {
  let metrics = withSteps(EMPTY_LOG, earlier);
  /** By title, the advice last printed. */
  const advised = new Map<string, string>();
  let standing: string[] = [];
  return (step) => {
    metrics = withSteps(metrics, [step]);
    const findings = diagnose({ ...run, metrics });
    const titles = findings.map(({ title }) => title);
    const lines = standing.filter((title) => !titles.includes(title)).map((title) => `Cleared: ${title}.`);
    for (const finding of findings) {
      if (advised.get(finding.title) !== finding.advice) lines.push(...findingLines(finding));
      else if (!standing.includes(finding.title)) lines.push(`Warning: ${finding.title}, again.`);
      advised.set(finding.title, finding.advice);
    }
    standing = titles;
    return lines;
  };
}
