import { memo, use, useMemo, type ReactElement } from 'react';
import { usePlotArea, useXAxisScale, useYAxisScale, ZIndexLayer, DefaultZIndexes } from 'recharts';
import type { Band, Curve } from '../../base/metric-log.ts';
import { Cursor } from './Cursor.tsx';
import { bandOutline, linePath, thinned, trend, type Scales } from '../../base/curves.ts';
import { DrawingContext, FEW_POINTS, isSmoothed } from './drawing.ts';
import type { LineStyle } from './style.ts';

interface StrokeProps extends Curve, LineStyle {
  readonly scales: Scales;
}

const Measured = memo(function Measured(props: StrokeProps & { readonly faded: boolean }): ReactElement {
  const { colour, dash, scales, faded } = props;
  const { x, y } = thinned(props);
  const has = (index: number): boolean => Number.isFinite(y[index]);
  // A value between two gaps has no line to show it, so it always gets a dot.
  const isDotted = (index: number): boolean =>
    has(index) && ((x.length <= FEW_POINTS && !dash) || (!has(index - 1) && !has(index + 1)));
  const dot = dash ? { fill: 'none', stroke: colour } : { fill: colour };
  return (
    <>
      <path
        d={linePath({ x, y }, scales)}
        fill="none"
        stroke={colour}
        strokeDasharray={faded ? undefined : dash}
        strokeWidth={faded || x.length < props.x.length ? 1 : 1.6}
        strokeOpacity={faded ? 0.3 : 1}
        strokeLinejoin="bevel"
      />
      {Array.from(x, (at, index) =>
        isDotted(index) ? <circle key={index} cx={scales.x(at)} cy={scales.y(y[index])} r={2.5} {...dot} /> : null,
      )}
    </>
  );
});

const Trend = memo(function Trend(props: StrokeProps & { readonly reach: number }): ReactElement {
  const { colour, dash, scales, reach } = props;
  const path = linePath(trend(props, reach), scales);
  return <path d={path} fill="none" stroke={colour} strokeDasharray={dash} strokeWidth={2} strokeLinejoin="round" />;
});

const Range = memo(function Range(props: StrokeProps & Band & { readonly reach: number }): ReactElement {
  const { colour, scales, reach } = props;
  return <path d={linePath(bandOutline(props, reach), scales)} fill={colour} fillOpacity={0.16} />;
});

/** The lines of a `LineChart`, within the axes that recharts has laid out. */
export function Lines(): ReactElement | null {
  const drawing = use(DrawingContext);
  const area = usePlotArea();
  const [xScale, yScale] = [useXAxisScale(), useYAxisScale()];
  const scales = useMemo(
    (): Scales => ({ x: (value) => xScale?.(value) ?? 0, y: (value) => yScale?.(value) ?? 0 }),
    [xScale, yScale],
  );
  if (!drawing || !area || !xScale || !yScale) return null;

  const { series, reach, rule, marks = [] } = drawing;
  // The first series matters most, so it is drawn last, on top.
  const strokes = series
    .map(({ x, y, band, colour, dash, isSparse }) => ({ x, y, band, colour, dash, isSparse, scales }))
    .toReversed();
  return (
    <ZIndexLayer zIndex={DefaultZIndexes.activeDot}>
      {marks.map((mark) => (
        <path
          key={mark}
          d={`M${scales.x(mark)} ${area.y}v${area.height}`}
          stroke="var(--line-strong)"
          strokeDasharray="3 3"
        />
      ))}
      {rule !== undefined && <path d={`M${scales.x(rule)} ${area.y}v${area.height}`} stroke="var(--text-soft)" />}
      {strokes.map(
        (stroke, index) =>
          stroke.band && <Range key={index} {...stroke} reach={isSmoothed(stroke, reach) ? reach : 0} />,
      )}
      {strokes.map((stroke, index) => {
        const faded = isSmoothed(stroke, reach);
        // A faded line would be lost in its band.
        return !(faded && stroke.band) && <Measured key={index} {...stroke} faded={faded} />;
      })}
      {strokes.map((stroke, index) => isSmoothed(stroke, reach) && <Trend key={index} {...stroke} reach={reach} />)}
      {series.map(
        ({ marker, colour }, index) =>
          marker &&
          Number.isFinite(marker.x + marker.y) && (
            <circle
              key={index}
              cx={scales.x(marker.x)}
              cy={scales.y(marker.y)}
              r={4}
              fill="var(--surface)"
              stroke={colour}
              strokeWidth={2}
            />
          ),
      )}
      <Cursor drawing={drawing} scales={scales} area={area} />
    </ZIndexLayer>
  );
}
