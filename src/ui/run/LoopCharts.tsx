/** The charts that every method has. Keys are TRL's metric names. */
import { memo, useMemo, type ReactElement } from 'react';
import { columnOf, EMPTY_LOG, latestStep, withSteps, type MetricLog } from '../../base/metric-log.ts';
import { warmUpLength } from '../../methods/registry.ts';
import { StepChart, type StepSeries } from '../charts/StepChart.tsx';
import { BASELINE, NOW, START } from '../charts/style.ts';
import type { PanelProps } from '../methods/panel.ts';
import { panelOf } from '../methods/panels.ts';
import { heldOutChart, lineOf, stepsOf } from '../methods/series.ts';
import type { RunRecord } from '../state/run-record.ts';
import { glossOf } from './metrics.ts';

interface RunProps {
  readonly run: RunRecord;
}

/** A line for each reward that was logged, the user's own among them. */
function rewardSeries(metrics: MetricLog, prefix = ''): StepSeries[] {
  const series = [...metrics].flatMap(([name, column]) => {
    const label = new RegExp(`^${prefix}rewards/(.+)/mean$`).exec(name)?.[1];
    return label ? [{ ...column, name, label }] : [];
  });
  const short = (label: string): string => label.replace(/_reward$/, '');
  const isUnique = (label: string): boolean => series.filter((each) => short(each.label) === short(label)).length === 1;
  return series.map((line) => (isUnique(line.label) ? { ...line, label: short(line.label) } : line));
}

export const RewardChart = memo(function RewardChart({ run }: RunProps): ReactElement {
  return (
    <StepChart
      {...stepsOf(run)}
      title="Rewards"
      hint={panelOf(run.info.config).hints?.rewards ?? 'Unweighted batch means. Up is better.'}
      series={rewardSeries(run.metrics)}
    />
  );
});

/** For a method with no charts of its own. */
export function HeldOutRewards(props: PanelProps): ReactElement {
  const { run } = props;
  return (
    <StepChart
      {...heldOutChart(props)}
      title="Held-out rewards"
      hint="The weighted sum, and each part unweighted. Up is better."
      series={[lineOf(run, 'eval_reward', 'total'), ...rewardSeries(run.metrics, 'eval_')]}
    />
  );
}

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
  const shared = stepsOf(run);
  const line = (name: string, label: string): StepSeries => lineOf(run, name, label);
  return (
    <>
      <StepChart
        {...shared}
        title="Gradient norm"
        hint="Before clipping. At 0, nothing is being learned."
        series={[line('grad_norm', 'norm')]}
        fromZero
      />
      <StepChart
        {...shared}
        title="Entropy"
        hint="Nats a token. Near 0, the model has stopped exploring."
        series={[line('entropy', 'entropy')]}
        fromZero
      />
      <StepChart
        {...shared}
        title="Flat groups and truncation"
        hint="Equal rewards in a group teach nothing. Low is better."
        series={[line('frac_reward_zero_std', 'flat groups'), line('completions/clipped_ratio', 'truncated')]}
        share
      />
      <StepChart
        {...shared}
        title="Length"
        hint={`Tokens a completion. They are cut off at ${config.max_completion_length}.`}
        series={[line('completions/mean_length', 'mean'), line('completions/max_length', 'longest')]}
        fromZero
      />
      <StepChart
        {...shared}
        title="Loss"
        hint="It says little: unlike a supervised loss, it need not fall."
        series={[line('loss', 'loss')]}
      />
      <StepChart
        {...shared}
        title="KL divergence"
        hint="How far the model has moved from where RL began."
        series={[line('kl', 'KL')]}
        absent={
          config.beta === 0
            ? 'Not measured: the KL weight (beta) is 0, so no reference model is run. Set it under More settings.'
            : undefined
        }
        fromZero
      />
      {config.constrained_decoding && (
        <StepChart
          {...shared}
          {...glossOf('eval_unaided_format_rate')}
          series={[line('eval_unaided_format_rate', 'format rate')]}
          fromZero
        />
      )}
      {config.constrained_decoding && config.grammar_loss_coef > 0 && (
        <StepChart {...shared} {...glossOf('grammar_loss')} series={[line('grammar_loss', 'loss')]} fromZero />
      )}
    </>
  );
});

/** For any run whose standard-deviation filter is on. */
export const FilterCharts = memo(function FilterCharts({ run }: { readonly run: RunRecord }): ReactElement | null {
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
