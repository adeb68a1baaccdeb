import { createContext } from 'react';
import type { Band } from '../../base/metric-log.ts';
import type { LegendItem } from './style.ts';

export interface LineSeries extends Band, LegendItem {
  /** Its column in the CSV file, if not the label. */
  readonly name?: string;
  /** Measured too seldom to be smoothed, as held-out scores are. */
  readonly isSparse?: boolean;
  /** Explained by the chart's hint, and left out of the legend. */
  readonly isGuide?: boolean;
  /** A point to ring. */
  readonly marker?: { readonly x: number; readonly y: number };
}

export interface Drawing {
  readonly title: string;
  readonly series: readonly LineSeries[];
  /** Above 0, each line fades behind its mean over this much of x either way. */
  readonly reach: number;
  /** An x to rule a line at. */
  readonly rule?: number;
  /** Others, to mark more lightly. */
  readonly marks?: readonly number[];
  readonly describeX: (x: number) => string;
  readonly formatY: (y: number) => string;
}

/** Carries a line chart's data past recharts, which then has nothing to do until an axis changes. */
export const DrawingContext = createContext<Drawing | undefined>(undefined);

/** Up to this many points, each gets a dot and none is smoothed. */
export const FEW_POINTS = 12;

export function isSmoothed({ x, isSparse }: Pick<LineSeries, 'x' | 'isSparse'>, reach: number): boolean {
  return !isSparse && reach > 0 && x.length > FEW_POINTS;
}
