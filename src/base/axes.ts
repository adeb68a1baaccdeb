/** Axes that hug their data. The chart library's own can leave a third of a small plot empty. */

export interface Axis {
  readonly domain: [number, number];
  readonly ticks: number[];
}

/** The least of 1, 2 or 5 times a power of ten that cuts `span` into at most `intervals`. */
function roundSpacing(span: number, intervals: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(span / intervals));
  return magnitude * ([1, 2, 5].find((factor) => span / (factor * magnitude) <= intervals) ?? 10);
}

function multiples(spacing: number, first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, index) => Number(((first + index) * spacing).toPrecision(12)));
}

/** From 0, with room ahead of `latest`. It grows in jumps, so that it is still most of the time. */
export function stepAxis(latest: number, lastStep: number): Axis {
  const room = 10 * 2 ** Math.ceil(Math.log2(Math.max(1, latest / 10)));
  return wholeAxis(0, Math.max(latest, Math.min(lastStep, room)));
}

export const SHARE_AXIS: Axis = { domain: [0, 1], ticks: [0, 0.25, 0.5, 0.75, 1] };

/** Exactly from `lowest` to `highest`, with ticks on whole numbers. */
export function wholeAxis(lowest: number, highest: number): Axis {
  const end = Math.max(lowest + 1, highest);
  const spacing = Math.max(1, roundSpacing(end - lowest, 6));
  return { domain: [lowest, end], ticks: multiples(spacing, Math.ceil(lowest / spacing), Math.floor(end / spacing)) };
}

export function valueAxis(values: readonly number[]): Axis {
  const [lowest, highest] = values.length > 0 ? [Math.min(...values), Math.max(...values)] : [0, 0];
  // Labels have three figures, so a narrower range would repeat them.
  const span = Math.max(highest - lowest, Math.abs(highest) / 10, Math.abs(lowest) / 10) || 1;
  const spacing = roundSpacing(span, 5);
  const first = Math.floor(lowest / spacing + 1e-9);
  const ticks = multiples(spacing, first, Math.max(first + 1, Math.ceil(highest / spacing - 1e-9)));
  return { domain: [ticks[0], ticks[ticks.length - 1]], ticks };
}

/** For bars, from 0. Counts get no tick between whole numbers, where their labels would repeat. */
export function heightAxis(heights: readonly number[]): Axis {
  const { domain, ticks } = valueAxis([0, ...heights]);
  return { domain, ticks: heights.every(Number.isInteger) ? ticks.filter(Number.isInteger) : ticks };
}
