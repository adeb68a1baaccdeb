import type { ReactElement } from 'react';
import { Bar, BarChart, CartesianGrid, Tooltip, XAxis, YAxis } from 'recharts';
import type { CsvTable } from '../../base/csv.ts';
import { ChartCard, type CardProps } from './ChartCard.tsx';
import { heightAxis } from '../../base/axes.ts';
import { BAR_TOOLTIP, FILL, GRID, MARGIN, namedAxis, X_AXIS, Y_AXIS, type LegendItem } from './style.ts';

interface BarSeries extends LegendItem {
  /** One for each bin; those that are missing are 0. */
  readonly heights: readonly number[];
}

interface HistogramProps extends CardProps {
  /** What the bins are of. It names the axis, and their column in the CSV file. */
  readonly binName: string;
  readonly binLabel: (bin: number) => string;
  readonly series: readonly BarSeries[];
  readonly format: (height: number) => string;
}

/** Several series side by side, over the bins from the first to the last that any of them fills. */
export function Histogram({ binName, binLabel, series, format, ...card }: HistogramProps): ReactElement {
  const rows = Array.from({ length: Math.max(0, ...series.map(({ heights }) => heights.length)) }, (_, bin) => ({
    bin: binLabel(bin),
    heights: series.map(({ heights }) => heights[bin] ?? 0),
  }));
  const filled = rows.map(({ heights }) => heights.some((height) => height > 0));
  const shown = rows.slice(filled.indexOf(true), filled.lastIndexOf(true) + 1);
  const legend = series.map((bars) => ({ ...bars, isBar: true }));
  const table = (): CsvTable => ({
    columns: [binName, ...series.map(({ label }) => label)],
    rows: rows.map(({ bin, heights }) => [bin, ...heights]),
  });
  return (
    <ChartCard
      {...card}
      legend={legend}
      table={table}
      absent={card.absent ?? (shown.length ? undefined : 'No answers')}
    >
      <BarChart responsive style={FILL} margin={MARGIN} data={shown} barGap={1} maxBarSize={28} aria-label={card.title}>
        <CartesianGrid {...GRID} />
        <XAxis {...X_AXIS} {...namedAxis(binName)} dataKey="bin" />
        <YAxis
          {...Y_AXIS}
          {...heightAxis(shown.flatMap(({ heights }) => heights))}
          interval={0}
          tickFormatter={format}
        />
        <Tooltip {...BAR_TOOLTIP} formatter={(height) => format(Number(height))} />
        {series.map(({ label, colour }, index) => (
          <Bar key={index} name={label} dataKey={`heights[${index}]`} fill={colour} isAnimationActive={false} />
        ))}
      </BarChart>
    </ChartCard>
  );
}
