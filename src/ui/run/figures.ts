/** The figures that a run leads with. Only what the run has measured is among them. */
import { columnOf, latestStep } from '../../base/metric-log.ts';
import { mean } from '../../base/statistics.ts';
import { hasTurns } from '../../config/turns.ts';
import { hasChosenRewards, hasOneReward, loggedRewards } from '../../runs/logged-rewards.ts';
import { formatCount, formatFixed, formatNumber, formatPercent } from '../format.ts';
import type { Figure, PanelProps } from '../methods/panel.ts';
import { panelOf } from '../methods/panels.ts';
import type { RunRecord } from '../state/run-record.ts';

export interface Reading {
  readonly figure: Figure;
  readonly now: number;
  /** Absent until there is something later to set beside it. */
  readonly start?: number;
}

interface Headline {
  readonly isHeldOut: boolean;
  /** Such as "at step 40". */
  readonly when: string;
  readonly readings: readonly Reading[];
}

/** The steps that a training figure is the mean of, at each end of the run. */
const WINDOW = 5;

/** A reward may be on any scale. */
function formatReward(value = NaN): string {
  return Math.abs(value) < 10 ? formatFixed(value, 2) : formatNumber(value);
}

/** The total and each of its parts, under the keys of held-out rows. */
export function rewardFigures({ info: { config }, metrics }: RunRecord): Figure[] {
  const total: Figure = ['eval_reward', 'Total reward', 'higher', formatReward, 'The weighted sum of the rewards.'];
  const parts = loggedRewards(config, metrics.keys()).map(({ name, key }): Figure => {
    const weight = config.reward_weights[config.reward_funcs.indexOf(name)] ?? 1;
    const better = weight > 0 ? 'higher' : weight < 0 ? 'lower' : 'neither';
    return [
      `eval_${key}`,
      `Reward: ${name}`,
      better,
      formatReward,
      weight === 1 ? 'Its mean over the replies.' : `Its mean, before its weight of ${formatNumber(weight)}.`,
    ];
  });
  return hasOneReward(config) && parts.length === 1 ? parts : [total, ...parts];
}

const EPISODE_FIGURES: readonly Figure[] = [
  ['eval_success', 'Success', 'higher', formatPercent, 'Episodes that ended well.'],
  ['eval_turns', 'Turns', 'neither', formatReward, "The model's turns in an episode."],
  ['eval_tools/call_frequency', 'Tool calls', 'neither', formatReward, 'Calls in an episode.'],
  ['eval_tools/failure_frequency', 'Failed calls', 'lower', formatPercent, 'Calls that were answered with an error.'],
];

export function methodFigures({ info: { config } }: RunRecord): readonly Figure[] {
  return hasTurns(config) ? EPISODE_FIGURES : (panelOf(config).figures?.(config) ?? []);
}

function chosenFigures(run: RunRecord, methods: readonly Figure[], read: (figure: Figure) => Reading): Reading[] {
  const { config } = run.info;
  const measured = (figures: readonly Figure[]): Reading[] =>
    figures.map(read).filter(({ now }) => Number.isFinite(now));
  const own = measured(methods);
  if (own.length > 0 && !(panelOf(config).hasLoopCharts && hasChosenRewards(config))) return own;
  const rewards = measured(rewardFigures(run));
  return [...rewards.filter(({ figure }) => !methods.some(([key]) => key === figure[0])), ...own];
}

function ofTraining(run: RunRecord): Headline {
  const last = latestStep(run.metrics);
  const window = Math.max(1, Math.min(WINDOW, Math.floor(last / 2)));
  const known = (values: Float64Array): number => mean([...values].filter(Number.isFinite));
  // A method that names `eval_reward` itself means something else by it than the mean that training logs.
  const methods = methodFigures(run).filter(([key]) => key !== 'eval_reward');
  const readings = chosenFigures(run, methods, (figure) => {
    const name = figure[0].replace(/^eval_/, '').replace(/^mean_length$/, 'completions/$&');
    const { y } = columnOf(run.metrics, name);
    const start = y.length > 1 ? known(y.subarray(0, window)) : undefined;
    return { figure, now: known(y.subarray(-window)), start };
  });
  const when = window > 1 ? `last ${window} steps` : `at step ${formatCount(last)}`;
  return { isHeldOut: false, when, readings };
}

/** Of the held-out rows or, in a run that has none, of its training batches. */
export function headlineOf({ run, stages }: Pick<PanelProps, 'run' | 'stages'>): Headline {
  const [latest, first] = [stages.at(-1), stages.at(-2)];
  if (!latest) return ofTraining(run);
  const start = first && (panelOf(run.info.config).startAgainst?.(first, latest) ?? first.metrics);
  const readings = chosenFigures(run, methodFigures(run), (figure) => ({
    figure,
    now: latest.metrics[figure[0]],
    start: start?.[figure[0]],
  }));
  return readings.length > 0 ? { isHeldOut: true, when: `at ${latest.label}`, readings } : ofTraining(run);
}
