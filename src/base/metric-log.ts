/** A run's metrics, a column each, so that 100,000 steps cross from a worker, grow and are drawn in little time. */

/** `x` rises. A `y` that is not finite was not measured. */
export interface Curve {
  readonly x: ArrayLike<number>;
  readonly y: ArrayLike<number>;
}

/** A mean of several curves, between their lowest and highest values. */
export interface Band extends Curve {
  readonly band?: { readonly low: ArrayLike<number>; readonly high: ArrayLike<number> };
}

export interface Column extends Curve {
  /** The steps that logged this metric. */
  readonly x: Float64Array;
  readonly y: Float64Array;
}

/** By metric name, in the order of first appearance. It survives `postMessage`. */
export type MetricLog = ReadonlyMap<string, Column>;

export interface LoggedStep {
  readonly step: number;
  readonly metrics: Readonly<Record<string, number | null>>;
}

export const EMPTY_LOG: MetricLog = new Map();
const EMPTY_COLUMN: Column = { x: new Float64Array(), y: new Float64Array() };

/** How many values of each buffer are in use. Only the longest view of a buffer may grow into its spare room. */
const filled = new WeakMap<ArrayBufferLike, number>();

function extended(values: Float64Array, more: readonly number[]): Float64Array {
  const length = values.length + more.length;
  const hasRoom = filled.get(values.buffer) === values.length && values.buffer.byteLength >= length * 8;
  const buffer = hasRoom ? values.buffer : new ArrayBuffer((length + (values.length >> 1)) * 8);
  const longer = new Float64Array(buffer, 0, length);
  if (!hasRoom) longer.set(values);
  longer.set(more, values.length);
  filled.set(buffer, length);
  return longer;
}

/** Appends later steps, in time that does not grow with the log. `log` is unchanged, as are columns that gain nothing. */
export function withSteps(log: MetricLog, steps: Iterable<LoggedStep>): MetricLog {
  const added = new Map<string, { x: number[]; y: number[] }>();
  for (const { step, metrics } of steps) {
    for (const name in metrics) {
      // A line of metrics.jsonl may also hold lists, whose entries have metrics of their own.
      if (Array.isArray(metrics[name])) continue;
      let column = added.get(name);
      if (!column) added.set(name, (column = { x: [], y: [] }));
      column.x.push(step);
      column.y.push(metrics[name] ?? NaN);
    }
  }
  const longer = new Map(log);
  for (const [name, more] of added) {
    const { x, y } = columnOf(log, name);
    longer.set(name, { x: extended(x, more.x), y: extended(y, more.y) });
  }
  return longer;
}

export function columnOf(log: MetricLog, name: string): Column {
  return log.get(name) ?? EMPTY_COLUMN;
}

/** 0 for an empty log. */
export function latestStep(log: MetricLog): number {
  return Math.max(0, ...[...log.values()].map(({ x }) => x.at(-1) ?? 0));
}

/** The index of the value of a rising list that is nearest to `target`, or -1 if the list is empty. */
export function nearestIndex(rising: ArrayLike<number>, target: number): number {
  let [low, high] = [0, rising.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (target - rising[middle] <= rising[middle + 1] - target) high = middle;
    else low = middle + 1;
  }
  return high;
}

/** What one step logged. */
export function metricsAt(log: MetricLog, step: number): Record<string, number> {
  return Object.fromEntries(
    [...log].flatMap(([name, { x, y }]) => {
      const index = nearestIndex(x, step);
      return x[index] === step ? [[name, y[index]]] : [];
    }),
  );
}

/** The steps that were scored on held-out rows. */
export function heldOutSteps(log: MetricLog): Float64Array {
  const columns = [...log].flatMap(([name, { x }]) => (name.startsWith('eval_') ? [x] : []));
  return columns.reduce((longest, x) => (x.length > longest.length ? x : longest), EMPTY_COLUMN.x);
}
