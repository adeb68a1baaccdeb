import type { ReactElement } from 'react';
import {
  Bar,
  BarChart,
  CartesianGrid,
  ReferenceLine,
  Scatter,
  ScatterChart,
  Tooltip,
  XAxis,
  YAxis,
  ZAxis,
} from 'recharts';
import type { CsvTable } from '../../base/csv.ts';
import { formatCount, formatNumber } from '../format.ts';
import { ChartCard, type CardProps } from './ChartCard.tsx';
import { BAR_TOOLTIP, FILL, GRID, IDEAL, MARGIN, TOOLTIP, X_AXIS, Y_AXIS, type LegendItem } from './style.ts';

const UNIT = { type: 'number', domain: [0, 1], interval: 0 } as const;

interface ReliabilitySeries extends LegendItem {
  /** Every series has the same edges. */
  readonly bins: readonly {
    readonly lower: number;
    readonly upper: number;
    readonly count: number;
    readonly confidence: number | null;
    readonly accuracy: number | null;
  }[];
}

interface SeriesProps {
  readonly series: readonly ReliabilitySeries[];
}

/** A dot's area follows its bin's count, so that a bin of three answers does not look like a finding. */
function Curves({ series }: SeriesProps): ReactElement {
  return (
    <ScatterChart
      responsive
      style={{ ...FILL, flex: 1, minHeight: 0 }}
      margin={MARGIN}
      aria-label="Accuracy by confidence"
    >
      <CartesianGrid {...GRID} />
      <XAxis {...X_AXIS} {...UNIT} dataKey="confidence" name="stated" ticks={[0, 0.2, 0.4, 0.6, 0.8, 1]} />
      <YAxis {...Y_AXIS} {...UNIT} dataKey="accuracy" name="right" ticks={[0, 0.5, 1]} />
      <ZAxis dataKey="count" name="answers" range={[8, 90]} />
      <ReferenceLine
        segment={[
          { x: 0, y: 0 },
          { x: 1, y: 1 },
        ]}
        stroke={IDEAL.colour}
        strokeDasharray={IDEAL.dash}
      />
      <Tooltip {...TOOLTIP} formatter={(value) => formatNumber(Number(value))} />
      {series.map(({ colour, dash, bins }, index) => (
        <Scatter
          key={index}
          data={bins.filter(({ count }) => count > 0)}
          fill={colour}
          line={{ strokeWidth: 1.4, strokeDasharray: dash }}
          isAnimationActive={false}
        />
      ))}
    </ScatterChart>
  );
}

function Counts({ series }: SeriesProps): ReactElement {
  const rows = (series[0]?.bins ?? []).map(({ lower, upper }, bin) => ({
    bin: `Stated ${formatNumber(lower)} to ${formatNumber(upper)}`,
    counts: series.map(({ bins }) => bins.at(bin)?.count ?? 0),
  }));
  const most = Math.max(1, ...rows.flatMap(({ counts }) => counts));
  return (
    <BarChart
      responsive
      style={{ width: '100%', height: 40 }}
      margin={{ ...MARGIN, bottom: 5 }}
      data={rows}
      barGap={1}
      aria-label="Answers in each bin"
    >
      <XAxis {...X_AXIS} dataKey="bin" tick={false} height={1} />
      <YAxis
        {...Y_AXIS}
        domain={[0, most]}
        ticks={[0, most]}
        interval={0}
        tickFormatter={(count: number) => (count > 0 ? formatCount(count) : 'count')}
      />
      <Tooltip {...BAR_TOOLTIP} position={{ y: -70 }} formatter={(count) => formatCount(Number(count))} />
      {series.map(({ label, colour }, index) => (
        <Bar key={index} name={label} dataKey={`counts[${index}]`} fill={colour} isAnimationActive={false} />
      ))}
    </BarChart>
  );
}

function tableOf(series: readonly ReliabilitySeries[]): CsvTable {
  return {
    columns: ['series', 'lower', 'upper', 'count', 'confidence', 'accuracy'],
    rows: series.flatMap(({ label, bins }) =>
      bins.map(({ lower, upper, count, confidence, accuracy }) => [label, lower, upper, count, confidence, accuracy]),
    ),
  };
}

/** Accuracy against stated confidence, above how many answers stated it. A series with no confidences is left out. */
export function ReliabilityChart({ series: given, ...card }: SeriesProps & Partial<CardProps>): ReactElement {
  const series = given.filter(({ bins }) => bins.some(({ count }) => count > 0));
  return (
    <ChartCard
      title="Reliability"
      hint="Accuracy by confidence; the diagonal is honest."
      {...card}
      legend={series}
      table={() => tableOf(series)}
      absent={
        card.absent ?? (series.length > 0 ? undefined : 'No confidences: the format has none, or no output parsed.')
      }
    >
      <Curves series={series} />
      <Counts series={series} />
    </ChartCard>
  );
}
