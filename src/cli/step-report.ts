/** A run's events, as lines for a person. */
import { EMPTY_LOG, withSteps, type LoggedStep } from '../base/metric-log.ts';
import { threeDigits } from '../base/statistics.ts';
import { methodOf, type TrainConfig } from '../methods/registry.ts';
import type { StepEvent, TrainingEvent } from '../rl/events.ts';
import { diagnose } from '../runs/diagnosis/diagnose.ts';
import type { Finding, LoggedRun, SampledGroup } from '../runs/diagnosis/finding.ts';
import { hasChosenRewards, hasOneReward, loggedRewards } from '../runs/logged-rewards.ts';
import type { Metrics } from '../tasks/task.ts';

/** The few metrics that say whether a run is learning. metrics.jsonl has them all. */
const TRAINING_METRICS = ['grad_norm', 'entropy', 'kl', 'frac_reward_zero_std'];
const HELD_OUT_METRICS = [
  'format_rate',
  'unaided_format_rate',
  'hit_rate',
  'candidate_brier',
  'brier_skill',
  'candidate_ece',
];

/** What was not measured is left out. */
function listed(metrics: Metrics, names: readonly string[], prefix = ''): string[] {
  return names
    .filter((name) => Number.isFinite(metrics[prefix + name]))
    .map((name) => `${name} ${threeDigits(metrics[prefix + name])}`);
}

/** The total and then, unless they are a paper's own, its parts. */
function rewardsListed(config: TrainConfig, metrics: Metrics, prefix = ''): string[] {
  const parts = loggedRewards(config, Object.keys(metrics)).filter(({ key }) => prefix + key in metrics);
  const named = parts.map(({ name, key }) => `${name} ${threeDigits(metrics[prefix + key])}`).join(', ');
  const total = listed(metrics, ['reward'], prefix);
  if (!hasChosenRewards(config) || parts.length === 0) return total;
  return [[...total, `(${hasOneReward(config) ? parts[0].name : named})`].join(' ')];
}

export function eventReport(
  event: Extract<TrainingEvent, { type: 'step' | 'warm-up' }>,
  { config, totalSteps }: { config: TrainConfig; totalSteps: number },
): string[] {
  const { kind, headlineMetrics = [] } = methodOf(config);
  // Another kind of run takes its steps in a moment, so only those with held-out scores get a line.
  if (event.type === 'warm-up')
    return kind ? [] : [`warm-up ${event.step}/${config.sft_steps}  loss ${threeDigits(event.loss)}`];
  const { step, metrics, seconds, tokensPerSecond } = event;
  const label = `step ${String(step).padStart(String(totalSteps).length)}/${totalSteps}`;
  const pace = [`${threeDigits(seconds)} s`, `${threeDigits(tokensPerSecond)} tokens/s`];
  const heldOut = [
    ...(kind ? [] : [...rewardsListed(config, metrics, 'eval_'), ...listed(metrics, HELD_OUT_METRICS, 'eval_')]),
    ...listed(metrics, headlineMetrics, 'eval_'),
  ];
  return [
    ...(step > 0 && !kind
      ? [[label, ...rewardsListed(config, metrics), ...listed(metrics, TRAINING_METRICS), ...pace]]
      : []),
    ...(heldOut.length > 0 ? [[label, 'held out:', ...heldOut]] : []),
  ].map((parts) => parts.join('  '));
}

function findingLines({ title, evidence, advice, changes, isGoodNews }: Finding): string[] {
  const flags = Object.entries(changes).map(([key, value]) =>
    Array.isArray(value) ? `--set '${key}=${JSON.stringify(value)}'` : `--set ${key}=${JSON.stringify(value)}`,
  );
  return [
    `${isGoodNews ? 'Note' : 'Warning'}: ${title}. ${evidence}`,
    `  ${advice}`,
    ...(flags.length > 0 ? [`  Try: ${flags.join(' ')}`] : []),
  ];
}

const GROUPS_KEPT = 32;

/** Gives, for each step, the lines about troubles that began or passed with it. A resumed run has `earlier` steps. */
export function diagnosisReporter(
  run: Omit<LoggedRun, 'metrics'>,
  earlier: Iterable<LoggedStep> = [],
): (step: LoggedStep & Partial<Pick<StepEvent, 'groups'>>) => string[] {
  let metrics = withSteps(EMPTY_LOG, earlier);
  let groups: SampledGroup[] = [];
  /** By title, the advice last printed. */
  const advised = new Map<string, string>();
  let standing: string[] = [];
  return (step) => {
    metrics = withSteps(metrics, [step]);
    const drawn = (step.groups ?? []).map(({ row, rollouts }) => ({ answers: row.answers, rollouts }));
    groups = [...groups, ...drawn].slice(-GROUPS_KEPT);
    const findings = diagnose({ ...run, metrics, groups });
    const titles = findings.filter(({ isGoodNews }) => !isGoodNews).map(({ title }) => title);
    const lines = standing.filter((title) => !titles.includes(title)).map((title) => `Cleared: ${title}.`);
    for (const finding of findings) {
      if (advised.get(finding.title) !== finding.advice) lines.push(...findingLines(finding));
      else if (!finding.isGoodNews && !standing.includes(finding.title))
        lines.push(`Warning: ${finding.title}, again.`);
      advised.set(finding.title, finding.advice);
    }
    standing = titles;
    return lines;
  };
}
