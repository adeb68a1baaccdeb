import { memo, type ReactElement } from 'react';
import { BarList } from '../../charts/BarList.tsx';
import type { CardProps } from '../../charts/ChartCard.tsx';
import { LineChart } from '../../charts/LineChart.tsx';
import { StepChart, type StepSeries } from '../../charts/StepChart.tsx';
import { lineStyle } from '../../charts/style.ts';
import { formatPercent } from '../../format.ts';
import type { RunRecord } from '../../state/run-record.ts';
import type { PanelProps } from '../panel.ts';
import { heldOutChart, lineOf, stepsOf } from '../series.ts';
import { Dial } from './Dial.tsx';
import { Landscape } from './Landscape.tsx';
import { detailed, rewardLabel } from './stages.ts';

type StagesProps = Pick<PanelProps, 'stages'>;

const MOST_CURVES = 8;

const Mass = memo(function Mass({ stages }: StagesProps): ReactElement {
  const shown = detailed(stages);
  const rewards = shown.at(-1)?.detail.rewards ?? [];
  const hasOptimum = rewards.some(({ optimum }) => optimum !== undefined);
  return (
    <BarList
      title="Mass on each reward"
      hint={`Held-out rollouts that it pays for.${hasOptimum ? ' Ticks: the optimum.' : ''}`}
      itemName="reward"
      items={rewards.map(({ name }) => rewardLabel(name))}
      series={shown.map(({ label, colour, detail }) => ({
        label,
        colour,
        values: rewards.map(({ name }) => detail.rewards.find((each) => each.name === name)?.mass ?? NaN),
      }))}
      ticks={hasOptimum ? { label: 'optimum', values: rewards.map(({ optimum }) => optimum ?? NaN) } : undefined}
      format={formatPercent}
    />
  );
});

interface PassCurve {
  readonly label: string;
  readonly passAtK: readonly number[];
}

function PassChart({ curves, ...card }: CardProps & { readonly curves: readonly PassCurve[] }): ReactElement {
  return (
    <LineChart
      {...card}
      x={{ label: 'k', whole: true }}
      y={{ share: true }}
      series={curves.map(({ passAtK: y, ...look }, index) => ({
        ...lineStyle(index),
        ...look,
        x: y.map((_, k) => k + 1),
        y,
        value: formatPercent(y.at(-1)),
      }))}
    />
  );
}

const PassByReward = memo(function PassByReward({ stages }: StagesProps): ReactElement {
  const shown = detailed(stages);
  const rewards = shown.at(-1)?.detail.rewards.slice(0, MOST_CURVES) ?? [];
  return (
    <PassChart
      title="Pass@k for each reward"
      hint="Held-out prompts where it pays for one of k samples."
      curves={rewards.map(({ name, passAtK }) => ({ label: rewardLabel(name), passAtK }))}
    />
  );
});

const PassByStage = memo(function PassByStage({ stages }: StagesProps): ReactElement {
  const shown = detailed(stages);
  return (
    <PassChart
      title="Pass@k of a right answer"
      hint="By the data's own answers, whatever the rewards say."
      curves={shown.map(({ label, colour, dash, detail }) => ({ label, colour, dash, passAtK: detail.passAtK }))}
    />
  );
});

export function RosaStages({ stages }: StagesProps): ReactElement {
  return (
    <>
      <Mass stages={stages} />
      <PassByStage stages={stages} />
    </>
  );
}

/** A line for each reward that has a metric under `prefix`. */
function linesOf(run: RunRecord, prefix: string): StepSeries[] {
  return [...run.metrics.keys()]
    .filter((name) => name.startsWith(prefix))
    .map((name, index) => ({ ...lineOf(run, name, rewardLabel(name.slice(prefix.length))), ...lineStyle(index) }));
}

export function RosaCharts(props: PanelProps): ReactElement {
  const { run, stages } = props;
  const optima = linesOf(run, 'eval_rosa_optimum/').map((line) => ({
    ...line,
    label: `optimum of ${line.label}`,
    dash: '1.5 3',
    isGuide: true,
  }));
  return (
    <>
      <Mass stages={stages} />
      <StepChart
        {...heldOutChart(props)}
        title="Mass over time"
        hint={`Held-out rollouts that each reward pays for.${optima.length > 0 ? ' Dotted: the optimum.' : ''}`}
        series={[...linesOf(run, 'eval_rosa_mass/'), ...optima]}
      />
      <Dial run={run} />
      <PassByReward stages={stages} />
      <PassByStage stages={stages} />
      <StepChart
        {...stepsOf(run)}
        title="Weights"
        hint="As they stood at each step, moves included."
        series={linesOf(run, 'rosa_weight/')}
        fromZero
        unsmoothed
      />
      <Landscape key={run.info.config.rosa_weights?.join()} config={run.info.config} stages={stages} />
    </>
  );
}
