import type { ReactElement } from 'react';
import { nearestIndex, type Curve } from '../../base/metric-log.ts';
import { formatNumber, formatPercent } from '../format.ts';
import type { CardProps } from './ChartCard.tsx';
import { LineChart, type LineSeries } from './LineChart.tsx';
import { reachAt, useSmoothing } from './Sliders.tsx';
import { stepAxis } from '../../base/axes.ts';
import { lineStyle, type LineStyle } from './style.ts';

export type StepSeries = Omit<LineSeries, keyof LineStyle> & Partial<LineStyle>;

interface StepChartProps extends CardProps {
  readonly series: readonly StepSeries[];
  /** How far the run has come, and how far it will go. */
  readonly latestStep: number;
  readonly lastStep: number;
  readonly fromZero?: boolean;
  /** Fixes the axis at 0 to 100%. */
  readonly share?: boolean;
  /** Ignores the smoothing that the user has set. */
  readonly unsmoothed?: boolean;
  /** The step whose values the legend gives, if not each series' last. */
  readonly at?: number;
  /** Steps to mark with an upright line. */
  readonly marks?: readonly number[];
}

/** Metrics against the step. */
export function StepChart(props: StepChartProps): ReactElement {
  const { series, latestStep, lastStep, fromZero, share, unsmoothed, at, ...card } = props;
  const reach = useSmoothing(({ level }) => (unsmoothed ? 0 : reachAt(level, latestStep)));
  const format = share ? formatPercent : formatNumber;
  const valueOf = ({ x, y }: Curve): string => format(y[at === undefined ? y.length - 1 : nearestIndex(x, at)]);
  return (
    <LineChart
      {...card}
      x={{ label: 'step', unnamed: true, whole: true, axis: stepAxis(latestStep, lastStep) }}
      y={{ fromZero, share }}
      series={series.map((line, index) => ({ ...lineStyle(index), value: valueOf(line), ...line }))}
      reach={reach}
      rule={at}
    />
  );
}
