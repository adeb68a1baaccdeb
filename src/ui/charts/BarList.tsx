import type { ReactElement } from 'react';
import { BarChart, usePlotArea } from 'recharts';
import type { CsvTable } from '../../base/csv.ts';
import { ChartCard, type CardProps } from './ChartCard.tsx';
import { FILL, TICK, type LineStyle } from './style.ts';

interface NamedValues {
  readonly label: string;
  /** One for each item. NaN where it is not known. */
  readonly values: readonly number[];
}

interface BarListProps extends CardProps {
  /** What the items are, for the CSV file. */
  readonly itemName: string;
  /** The first few are drawn, and all are in the CSV file. */
  readonly items: readonly string[];
  /** Items to tick. In the CSV file this is a column, and their names stay as they are. */
  readonly checked?: { readonly label: string; readonly values: readonly boolean[] };
  readonly series: readonly (NamedValues & LineStyle)[];
  /** A level to compare each item's bars with. */
  readonly ticks?: NamedValues;
  readonly format: (value: number) => string;
}

type BarsProps = Pick<BarListProps, 'items' | 'series' | 'ticks' | 'format'>;

const MOST_ITEMS = 8;
const LETTER_PIXELS = 6.2;
const FIGURE_WIDTH = 46;
/** With more series there is no room for their figures, which are then in the tooltip and the CSV file. */
const MOST_FIGURES = 3;
const TALLEST_ROW = 28;
const TICK_COLOUR = 'var(--text)';

/** East Asian characters and emoji are about two letters wide. */
function lettersWide(text: string): number {
  return [...text].length + (text.match(/[\u2e80-\u{10ffff}]/gu)?.length ?? 0);
}

function shortened(text: string, letters: number): string {
  if (lettersWide(text) <= letters) return text;
  const kept = [...text].slice(0, letters - 1);
  while (kept.length > 0 && lettersWide(kept.join('')) >= letters) kept.pop();
  return `${kept.join('')}…`;
}

function Bars({ items, series, ticks, format }: BarsProps): ReactElement | null {
  const area = usePlotArea();
  if (!area) return null;
  const all = ticks ? [...series, ticks] : series;
  const most = Math.max(...all.flatMap(({ values }) => values.slice(0, items.length).filter(Number.isFinite))) || 1;
  const figures = series.length > MOST_FIGURES ? [] : series;
  const right = area.x + area.width - figures.length * FIGURE_WIDTH;
  const letters = Math.min(Math.floor(((right - area.x) * 0.5) / LETTER_PIXELS), Math.max(...items.map(lettersWide)));
  const left = area.x + letters * LETTER_PIXELS + 8;
  const across = (value: number): number => (value / most || 0) * (right - left);
  const row = Math.min(TALLEST_ROW, area.height / items.length);
  const bar = Math.min(6, (row - 4) / series.length);
  const half = (bar * series.length) / 2;
  return (
    <g role="list">
      {items.map((item, index) => (
        <g key={index} role="listitem" transform={`translate(0 ${area.y + (index + 0.5) * row})`}>
          <title>{`${item}: ${all.map(({ label, values }) => `${label} ${format(values[index])}`).join(', ')}`}</title>
          <text {...TICK} x={area.x} y={4} fill="var(--text)">
            {shortened(item, letters)}
          </text>
          {series.map(({ colour, values }, place) => (
            <rect
              key={place}
              x={left}
              y={place * bar - half}
              width={across(values[index])}
              height={bar * 0.85}
              fill={colour}
            />
          ))}
          {ticks && (
            <path
              d={`M${left + across(ticks.values[index])} ${-half - 2}V${half + 1}`}
              stroke={TICK_COLOUR}
              strokeWidth={2}
            />
          )}
          {figures.map(({ colour, values }, place) => (
            <g key={place} transform={`translate(${right + place * FIGURE_WIDTH} 0)`}>
              {figures.length > 1 && <circle cx={10} r={3} fill={colour} />}
              <text
                {...TICK}
                x={figures.length > 1 ? 16 : FIGURE_WIDTH}
                y={4}
                textAnchor={figures.length > 1 ? 'start' : 'end'}
              >
                {format(values[index])}
              </text>
            </g>
          ))}
        </g>
      ))}
    </g>
  );
}

/** Bars beside names, which may be a model's own text of any length. Each figure has its series' colour beside it. */
export function BarList({ itemName, items, checked, series, ticks, format, ...card }: BarListProps): ReactElement {
  const all = ticks ? [...series, { ...ticks, colour: TICK_COLOUR }] : series;
  const columns = checked ? [...all, checked] : all;
  const table = (): CsvTable => ({
    columns: [itemName, ...columns.map(({ label }) => label)],
    rows: items.map((item, index) => [item, ...columns.map(({ values }) => values[index])]),
  });
  const drawn = items.slice(0, MOST_ITEMS).map((item, index) => (checked?.values[index] ? `✓ ${item}` : item));
  const legend = all.map(({ label, colour }) => ({ label, colour, isBar: true }));
  return (
    <ChartCard
      {...card}
      legend={legend}
      table={table}
      absent={card.absent ?? (items.length > 0 && series.length > 0 ? undefined : 'No answers')}
    >
      <BarChart responsive style={FILL} margin={{ left: 12, right: 12 }} accessibilityLayer={false}>
        <Bars items={drawn} series={series} ticks={ticks} format={format} />
      </BarChart>
    </ChartCard>
  );
}
