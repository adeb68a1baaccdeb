/** The charts that every method has. Keys are TRL's metric names. */
import { memo, useMemo, type ComponentProps, type ReactElement, type ReactNode } from 'react';
import { columnOf, EMPTY_LOG, latestStep, withSteps } from '../../base/metric-log.ts';
import { warmUpLength } from '../../methods/registry.ts';
import { hasChosenRewards, loggedRewards } from '../../runs/logged-rewards.ts';
import { StepChart, type StepSeries } from '../charts/StepChart.tsx';
import { BASELINE, NOW, START } from '../charts/style.ts';
import type { PanelProps } from '../methods/panel.ts';
import { panelOf } from '../methods/panels.ts';
import { bothLines, lineOf, stepsOf } from '../methods/series.ts';
import { methodFigures, rewardFigures } from './figures.ts';
import { glossOf } from './metrics.ts';

type RunProps = Pick<PanelProps, 'run'>;

/** A paper's own rewards share a chart. Any others may be on any scale, so the total and each of them has its own. */
export const RewardCharts = memo(function RewardCharts({ run, at }: Omit<PanelProps, 'stages'>): ReactNode {
  const { config } = run.info;
  if (hasChosenRewards(config)) {
    // A method's own meaning of a held-out score is not to be drawn beside the training mean.
    const isComparable = ({ name }: StepSeries): boolean => !methodFigures(run).some(([key]) => key === name);
    return rewardFigures(run).map(([key, title, , , hint]) => (
      <StepChart
        key={key}
        {...stepsOf(run)}
        {...{ title, hint, at }}
        series={bothLines(run, key.replace(/^eval_/, '')).filter(isComparable)}
      />
    ));
  }
  return (
    <StepChart
      {...stepsOf(run)}
      title="Rewards"
      hint={panelOf(config).hints?.rewards ?? 'Unweighted batch means. Up is better.'}
      series={loggedRewards(config, run.metrics.keys()).map(({ name, key }) => lineOf(run, key, name))}
    />
  );
});

export const WarmUpChart = memo(function WarmUpChart({ run: { warmUp, info } }: RunProps): ReactElement {
  const log = useMemo(() => withSteps(EMPTY_LOG, warmUp), [warmUp]);
  return (
    <StepChart
      title="Warm-up loss"
      hint={
        panelOf(info.config).hints?.warmUp ?? 'Supervised steps before RL. It falls as the model learns the format.'
      }
      wide
      latestStep={latestStep(log)}
      lastStep={warmUpLength(info.config)}
      series={[{ ...columnOf(log, 'loss'), label: 'loss' }]}
      fromZero
      unsmoothed
    />
  );
});

export const OptimiserCharts = memo(function OptimiserCharts({ run }: RunProps): ReactElement {
  const { config } = run.info;
  const steps = stepsOf(run);
  const chart = (labels: Record<string, string>, card?: Partial<ComponentProps<typeof StepChart>>): ReactNode => {
    const series = Object.entries(labels).map(([name, label]) => lineOf(run, name, label));
    return <StepChart {...steps} {...glossOf(Object.keys(labels)[0])} series={series} fromZero {...card} />;
  };
  return (
    <>
      {chart({ grad_norm: 'norm' })}
      {chart({ entropy: 'entropy' })}
      {chart(
        { frac_reward_zero_std: 'flat groups', 'completions/clipped_ratio': 'truncated' },
        { title: 'Flat groups and truncation', share: true },
      )}
      {chart(
        { 'completions/mean_length': 'mean', 'completions/max_length': 'longest' },
        { hint: `Tokens a completion. They are cut off at ${config.max_completion_length}.` },
      )}
      {chart({ loss: 'loss' }, { fromZero: false })}
      {config.beta > 0 && chart({ kl: 'KL' })}
      {config.constrained_decoding && chart({ eval_unaided_format_rate: 'format rate' })}
      {config.constrained_decoding && config.grammar_loss_coef > 0 && chart({ grammar_loss: 'loss' })}
    </>
  );
});

/** For any run whose standard-deviation filter is on. */
export const FilterCharts = memo(function FilterCharts({ run }: RunProps): ReactElement | null {
  const { std_filter_beta: beta, filter_start_step: start } = run.info.config;
  if (beta === 0) return null;
  return (
    <>
      <StepChart
        {...stepsOf(run)}
        title="Deviation within groups"
        hint="Groups whose rewards vary less than the dashes are replaced."
        series={[
          { ...lineOf(run, 'filter/std_p90', '90th percentile'), ...START },
          { ...lineOf(run, 'filter/std_median', 'median'), ...NOW },
          { ...lineOf(run, 'filter/std_p10', '10th'), ...START, dash: '2 2' },
          { ...lineOf(run, 'filter/threshold', 'threshold'), ...BASELINE },
        ]}
        fromZero
      />
      <StepChart
        {...stepsOf(run)}
        title="Groups kept"
        hint={`The share that passed the filter, which starts at batch ${start}.`}
        series={[lineOf(run, 'filter/kept_ratio', 'kept')]}
        share
      />
    </>
  );
});
