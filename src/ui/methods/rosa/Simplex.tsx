import { memo, type KeyboardEvent, type PointerEvent, type ReactElement } from 'react';
import { usePlotArea } from 'recharts';
import { normalised } from '../../../base/statistics.ts';
import type { Triple } from '../../../methods/rosa/landscape.ts';
import { TICK } from '../../charts/style.ts';

/** A policy on the lattice, and the objective's value there. */
export interface Cell {
  readonly policy: Triple;
  readonly height: number;
}

interface Mark {
  readonly policy: Triple;
  readonly colour: string;
}

interface SimplexProps {
  readonly cells: readonly Cell[];
  readonly peaks: readonly Cell[];
  readonly marks: readonly Mark[];
  readonly pointed: Triple | undefined;
  readonly onPoint: (policy: Triple | undefined) => void;
}

/** Lattice steps along a side. */
export const SIDE = 40;
export const CORNERS = ['A', 'B', 'C'] as const;
export const PEAK_COLOUR = 'var(--series-2)';

const SHADES = 16;
/** The triangle is drawn in lattice units: A at the left, B at the right and C on top. */
const HEIGHT = (SIDE * Math.sqrt(3)) / 2;
const PADDING = 16;
const MOVES: Readonly<Record<string, Triple | undefined>> = {
  ArrowLeft: [1, -1, 0],
  ArrowRight: [-1, 1, 0],
  ArrowUp: [-0.5, -0.5, 1],
  ArrowDown: [0.5, 0.5, -1],
};

function placeOf([, b, c]: Triple): { cx: number; cy: number } {
  return { cx: SIDE * (b + c / 2), cy: HEIGHT * (1 - c) };
}

function onTheSimplex(masses: readonly number[]): Triple {
  const [a, b, c] = normalised(masses.map((mass) => Math.max(0, mass)));
  return [a, b, c];
}

function hexagon({ policy }: Cell): string {
  const { cx, cy } = placeOf(policy);
  return `M${cx.toFixed(2)} ${cy.toFixed(2)}m0-.577l.5.289v.577l-.5.289l-.5-.289v-.577z`;
}

/** One path a shade. The shades crowd towards the top, where the objectives differ. */
const Shades = memo(function Shades({ cells }: Pick<SimplexProps, 'cells'>): ReactElement {
  const heights = cells.map(({ height }) => height);
  const [low, high] = [Math.min(...heights), Math.max(...heights)];
  const shadeOf = ({ height }: Cell): number =>
    high - low < 1e-9 ? SHADES - 1 : Math.round(((height - low) / (high - low)) ** 3 * (SHADES - 1));
  return (
    <>
      {Array.from({ length: SHADES }, (_, shade) => (
        <path
          key={shade}
          d={cells.flatMap((cell) => (shadeOf(cell) === shade ? hexagon(cell) : [])).join('')}
          fill="var(--series-1)"
          fillOpacity={0.06 + (0.9 * shade) / (SHADES - 1)}
        />
      ))}
    </>
  );
});

/** Every policy on three answers, as a triangle that is shaded by an objective. */
export function Simplex({ cells, peaks, marks, pointed, onPoint }: SimplexProps): ReactElement | null {
  const area = usePlotArea();
  if (!area) return null;
  const scale = Math.min((area.width - 2 * PADDING) / SIDE, (area.height - 1.5 * PADDING) / HEIGHT);
  const [left, top] = [area.x + (area.width - scale * SIDE) / 2, area.y + PADDING];

  function onPointerMove({ clientX, clientY, currentTarget }: PointerEvent<SVGGElement>): void {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(currentTarget.getScreenCTM()?.inverse());
    const c = 1 - y / HEIGHT;
    const b = x / SIDE - c / 2;
    onPoint(onTheSimplex([1 - b - c, b, c]));
  }

  function onKeyDown(event: KeyboardEvent): void {
    const move = MOVES[event.key];
    if (!move || !pointed) return;
    event.preventDefault();
    onPoint(onTheSimplex(pointed.map((mass, k) => mass + move[k] / SIDE)));
  }

  return (
    <>
      <g
        transform={`translate(${left} ${top}) scale(${scale})`}
        tabIndex={0}
        role="img"
        aria-label="The objective over all policies. The arrow keys move a probe."
        onPointerMove={onPointerMove}
        onPointerLeave={() => onPoint(undefined)}
        onFocus={() => onPoint(pointed ?? peaks[0].policy)}
        onBlur={() => onPoint(undefined)}
        onKeyDown={onKeyDown}
      >
        <Shades cells={cells} />
        <path d={peaks.map(hexagon).join('')} fill={PEAK_COLOUR} stroke={PEAK_COLOUR} strokeWidth={0.4} />
        {marks.map(({ policy, colour }, index) => (
          <circle key={index} {...placeOf(policy)} r={0.9} fill={colour} stroke="var(--surface)" strokeWidth={0.3} />
        ))}
        {pointed && (
          <circle {...placeOf(pointed)} r={1.2} fill="none" stroke="var(--text)" strokeWidth={0.3} data-page-only />
        )}
      </g>
      {CORNERS.map((corner, k) => (
        <text
          key={corner}
          {...TICK}
          x={left + [-12, scale * SIDE + 12, (scale * SIDE) / 2][k]}
          y={k < 2 ? top + scale * HEIGHT + 4 : top - 7}
          textAnchor="middle"
        >
          {corner}
        </text>
      ))}
    </>
  );
}
