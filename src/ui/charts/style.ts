/** What all charts share. Colours are the theme's; past the first few, dashes tell lines apart too. */
import type { XAxisProps } from 'recharts';

export interface LineStyle {
  readonly colour: string;
  readonly dash?: string;
}

export interface LegendItem extends LineStyle {
  readonly label: string;
  readonly value?: string;
  readonly isBar?: boolean;
}

const COLOURS = [1, 2, 3, 4, 5, 6, 7].map((number) => `var(--series-${number})`);
const DASHES = [undefined, '6 3', '2 2', '8 2 2 2'];

/** The style of the series at `index`, for any number of them. */
export function lineStyle(index: number): LineStyle {
  return { colour: COLOURS[index % COLOURS.length], dash: DASHES[Math.floor(index / 4) % DASHES.length] };
}

export const NOW: LineStyle = { colour: COLOURS[0] };
export const START: LineStyle = { colour: 'var(--series-start)' };
/** A level to beat. */
export const BASELINE: LineStyle = { colour: COLOURS[1], dash: '5 3' };
/** The best that can be done. */
export const IDEAL: LineStyle = { colour: 'var(--text-soft)', dash: '1.5 3' };

export const MARGIN = { top: 6, right: 16, bottom: 0, left: 0 };
export const FILL = { width: '100%', height: '100%' };
export const TICK = { fill: 'var(--text-soft)', fontSize: 11 };
export const X_AXIS = { tick: TICK, tickLine: false, stroke: 'var(--line-strong)', height: 20 };
export const Y_AXIS = { tick: TICK, tickLine: false, axisLine: false, width: 44 };
export const GRID = { stroke: 'var(--line)', vertical: false };
export const TOOLTIP = {
  isAnimationActive: false,
  wrapperClassName: 'chart-tooltip',
  separator: ' ',
  cursor: { stroke: 'var(--line-strong)' },
};
export const BAR_TOOLTIP = { ...TOOLTIP, itemSorter: 'dataKey', cursor: { fill: 'var(--hover)' } } as const;
/** About the width of a digit in an axis's label. */
export const CHARACTER_PIXELS = 7;

/** An axis's name, under its ticks. */
export function namedAxis(name: string | undefined): Pick<XAxisProps, 'height' | 'label'> {
  return name ? { height: 34, label: { ...TICK, value: name, position: 'insideBottom', offset: 2 } } : {};
}
