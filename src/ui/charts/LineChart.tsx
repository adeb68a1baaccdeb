import { memo, type ReactElement } from 'react';
import { CartesianGrid, LineChart as Axes, XAxis, YAxis } from 'recharts';
import { capitalised, counted, formatCount, formatNumber, formatPercent } from '../format.ts';
import { ChartCard, type CardProps } from './ChartCard.tsx';
import { Lines } from './Lines.tsx';
import { SHARE_AXIS, valueAxis, wholeAxis, type Axis } from '../../base/axes.ts';
import { curveTable, surveyOf } from '../../base/curves.ts';
import { DrawingContext, isSmoothed, type Drawing, type LineSeries } from './drawing.ts';
import { CHARACTER_PIXELS, FILL, GRID, MARGIN, namedAxis, X_AXIS, Y_AXIS } from './style.ts';

export type { LineSeries };

interface AxisOptions {
  /** Fixes the axis at 0 to 1, in per cent unless there is a `format`. */
  readonly share?: boolean;
  readonly fromZero?: boolean;
  /** Has ticks on whole numbers only. */
  readonly whole?: boolean;
  /** Takes the place of the one that would fit the data. */
  readonly axis?: Axis;
  readonly format?: (value: number) => string;
}

interface LineChartProps extends CardProps, Partial<Pick<Drawing, 'reach' | 'rule' | 'marks'>> {
  /** `unnamed` keeps the label off the axis. */
  readonly x: AxisOptions & { readonly label: string; readonly unnamed?: boolean };
  readonly y?: AxisOptions;
  readonly series: readonly LineSeries[];
}

interface LabelledAxis extends Axis {
  readonly labels: readonly string[];
}

interface FrameProps {
  readonly x: LabelledAxis;
  readonly y: LabelledAxis;
  readonly xName?: string;
}

function formatOf({ share, format }: AxisOptions): (value: number) => string {
  return format ?? (share ? formatPercent : formatNumber);
}

function axisOf(options: AxisOptions, extremes: readonly number[]): LabelledAxis {
  const values = options.fromZero || extremes.length === 0 ? [0, ...extremes] : extremes;
  const fitted = options.whole ? wholeAxis(Math.min(...values), Math.max(...values)) : valueAxis(values);
  const axis = options.axis ?? (options.share ? SHARE_AXIS : fitted);
  return { ...axis, labels: axis.ticks.map((tick) => formatOf(options)(tick)) };
}

const Frame = memo(
  function Frame({ x, y, xName }: FrameProps): ReactElement {
    const fixed = ({ domain, ticks, labels }: LabelledAxis): object => ({
      domain,
      ticks,
      type: 'number',
      interval: 0,
      allowDataOverflow: true,
      tickFormatter: (tick: number) => labels[ticks.indexOf(tick)] ?? '',
    });
    const yWidth = Math.max(Y_AXIS.width, ...y.labels.map(({ length }) => (length + 2) * CHARACTER_PIXELS));
    return (
      <Axes responsive style={FILL} margin={MARGIN} accessibilityLayer={false}>
        <CartesianGrid {...GRID} />
        {/* With no key, recharts would count rows along it and ignore the domain. */}
        <XAxis {...X_AXIS} {...fixed(x)} {...namedAxis(xName)} dataKey="x" />
        <YAxis {...Y_AXIS} {...fixed(y)} width={yWidth} />
        <Lines />
      </Axes>
    );
  },
  (before, after) => JSON.stringify(before) === JSON.stringify(after),
);

/** Any number of curves of any length. One with nothing measured is left out. */
export function LineChart({ x, y = {}, series: given, reach = 0, rule, marks, ...card }: LineChartProps): ReactElement {
  const series = given.filter((line) => surveyOf(line.y).lowest < Infinity);
  const xExtremes = series.flatMap((line) => [line.x[0], line.x[line.x.length - 1]]);
  const yExtremes = series.flatMap((line) => [
    surveyOf(line.band?.low ?? line.y).lowest,
    surveyOf(line.band?.high ?? line.y).highest,
  ]);
  const describeX = (at: number): string => `${capitalised(x.label)} ${(x.whole ? formatCount : formatOf(x))(at)}`;
  const columns = given.flatMap((line) => {
    const name = line.name ?? line.label;
    const edges = Object.entries(line.band ?? {}).map(([edge, values]) => ({
      ...line,
      y: values,
      name: `${name} (${edge})`,
    }));
    return [{ ...line, name }, ...edges];
  });
  const smoothed = series.some((line) => isSmoothed(line, reach));
  const notes = [
    x.unnamed && `Against the ${x.label}.`,
    series.some(({ band }) => band) && 'A band runs from the lowest seed to the highest.',
    smoothed && `Bold lines are means over ±${counted(reach, x.label)}.`,
  ];
  return (
    <DrawingContext value={{ title: card.title, series, reach, rule, marks, describeX, formatY: formatOf(y) }}>
      <ChartCard
        {...card}
        legend={series.filter(({ isGuide }) => !isGuide)}
        absent={card.absent ?? (series.length === 0 ? 'Nothing to measure so far' : undefined)}
        table={() => curveTable(x.label, columns)}
        fileNote={notes.filter(Boolean).join(' ') || undefined}
      >
        <Frame x={axisOf(x, xExtremes)} y={axisOf(y, yExtremes)} xName={x.unnamed ? undefined : x.label} />
      </ChartCard>
    </DrawingContext>
  );
}
