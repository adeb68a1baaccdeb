import { useState, type KeyboardEvent, type PointerEvent, type ReactElement } from 'react';
import { createPortal } from 'react-dom';
import { useXAxisInverseScale, type PlotArea } from 'recharts';
import { nearestIndex } from '../../base/metric-log.ts';
import { Swatch } from './ChartCard.tsx';
import { meanAround, type Scales } from '../../base/curves.ts';
import { isSmoothed, type Drawing, type LineSeries } from './drawing.ts';

interface CursorProps {
  readonly drawing: Drawing;
  readonly scales: Scales;
  readonly area: PlotArea;
}

/** The x, among those that any series has, that is nearest to `target`. */
function snapped(series: readonly LineSeries[], target: number): number {
  const nearest = series.map(({ x }) => x[nearestIndex(x, target)]);
  return nearest.reduce((best, each) => (Math.abs(each - target) < Math.abs(best - target) ? each : best));
}

/** The next x that any series has, to the right of `from` or to its left. */
function beside(series: readonly LineSeries[], from: number, direction: 1 | -1): number {
  const ahead = series
    .flatMap(({ x }) => [0, direction].map((offset) => x[nearestIndex(x, from) + offset]))
    .filter((each) => (each - from) * direction > 0);
  return ahead.length === 0 ? from : direction > 0 ? Math.min(...ahead) : Math.max(...ahead);
}

/** Reads out the exact values under the pointer, or where the arrow keys have gone. */
export function Cursor({ drawing, scales, area }: CursorProps): ReactElement | null {
  const { title, series, reach, describeX, formatY } = drawing;
  const toX = useXAxisInverseScale();
  const [cursor, setCursor] = useState<{ readonly at: number; readonly plot: Element | null }>();
  if (series.length === 0) return null;

  const first = Math.min(...series.map(({ x }) => x[0]));
  const last = Math.max(...series.map(({ x }) => x[x.length - 1]));
  const at = cursor?.at ?? last;
  const readings = series.flatMap((line) => {
    const index = nearestIndex(line.x, at);
    if (at < line.x[0] || at > line.x[line.x.length - 1]) return [];
    const notes = [
      ...(isSmoothed(line, reach) ? [`mean ${formatY(meanAround(line, index, reach))}`] : []),
      ...(line.x[index] === at ? [] : [describeX(line.x[index]).toLowerCase()]),
    ];
    return [{ line, x: line.x[index], y: line.y[index], note: notes.join(', ') }];
  });

  const moveTo = (target: number, { currentTarget }: { readonly currentTarget: Element }): void =>
    setCursor({ at: snapped(series, target), plot: currentTarget.closest('.chart-plot') });
  const onPointerMove = (event: PointerEvent): void =>
    moveTo(Number(toX?.(area.x + event.clientX - event.currentTarget.getBoundingClientRect().left)), event);
  const onKeyDown = (event: KeyboardEvent): void => {
    const page = (last - first) / 10;
    const targets: Partial<Record<string, number>> = {
      ArrowLeft: beside(series, at, -1),
      ArrowRight: beside(series, at, 1),
      PageDown: Math.min(at - page, beside(series, at, -1)),
      PageUp: Math.max(at + page, beside(series, at, 1)),
      Home: first,
      End: last,
    };
    const target = targets[event.key];
    if (event.key === 'Escape') setCursor(undefined);
    if (target === undefined) return;
    event.preventDefault();
    moveTo(target, event);
  };

  const left = scales.x(at);
  // On the side with more room, and never past the card's edge.
  const right = area.x + area.width;
  const shift = left > right / 2 ? `max(-100% - 10px, ${4 - left}px)` : `min(10px, ${right + 12 - left}px - 100%)`;
  return (
    <g data-page-only>
      {cursor && <path d={`M${left} ${area.y}v${area.height}`} stroke="var(--line-strong)" />}
      {cursor &&
        readings
          .filter(({ y }) => Number.isFinite(y))
          .map(({ line, x, y }, index) => (
            <circle key={index} cx={scales.x(x)} cy={scales.y(y)} r={3} fill={line.colour} />
          ))}
      <rect
        {...area}
        fill="transparent"
        tabIndex={0}
        role="slider"
        aria-label={`Values of ${title}`}
        aria-valuemin={first}
        aria-valuemax={last}
        aria-valuenow={at}
        aria-valuetext={[describeX(at), ...readings.map(({ line, y }) => `${line.label} ${formatY(y)}`)].join(', ')}
        onPointerMove={onPointerMove}
        onPointerLeave={() => setCursor(undefined)}
        onFocus={(event) => moveTo(at, event)}
        onBlur={() => setCursor(undefined)}
        onKeyDown={onKeyDown}
      />
      {cursor?.plot &&
        createPortal(
          <div
            className="chart-tooltip chart-readout"
            style={{ left, translate: shift }}
            aria-hidden="true"
            data-page-only
          >
            <p>{describeX(at)}</p>
            {readings.map(({ line, y, note }, index) => (
              <p key={index} className="row">
                <Swatch colour={line.colour} dash={line.dash} />
                <span className="ellipsis">{line.label}</span> <strong>{formatY(y)}</strong> {note}
              </p>
            ))}
          </div>,
          cursor.plot,
        )}
    </g>
  );
}
