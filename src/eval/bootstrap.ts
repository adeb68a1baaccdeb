/** Intervals of metrics, and of the differences between two models, by resampling rows. */
import { intervalOf, once, resample, type Statistics, type Weights } from '../tasks/metrics/statistic.ts';
import type { Estimate, Estimates } from './results.ts';

/** A model's metrics, over the rows at `indices`: those that it has answered. */
export interface Sampled {
  readonly indices: readonly number[];
  readonly statistics: Statistics;
}

/** Each metric's value, then its value in each resample. */
type Draws = Readonly<Record<string, Float64Array>>;

function estimatesOf(draws: Draws): Estimates {
  const estimateOf = (values: Float64Array): Estimate => {
    const [low, high] = intervalOf(values[0], values.subarray(1)) ?? [null, null];
    return { value: Number.isNaN(values[0]) ? null : values[0], low, high };
  };
  return Object.fromEntries(Object.entries(draws).map(([name, values]) => [name, estimateOf(values)]));
}

export class Bootstrap {
  /** Over all of a model's rows. Comparing two models that answered the same rows then costs nothing more. */
  private readonly whole = new Map<Statistics, Draws>();

  constructor(private readonly resamples: number) {}

  estimates(own: Sampled): Estimates {
    return estimatesOf(this.draws(own, own.indices));
  }

  /** Over the rows that both have answered, and for the names that both have. */
  differences(own: Sampled, first: Sampled): Estimates {
    const theirs = new Set(first.indices);
    const shared = own.indices.filter((index) => theirs.has(index));
    const [these, those] = [own, first].map((each) => this.draws(each, shared));
    const names = Object.keys(these).filter((name) => Object.hasOwn(those, name));
    return estimatesOf(Object.fromEntries(names.map((name) => [name, these[name].map((x, i) => x - those[name][i])])));
  }

  /** Only the rows at `counted` are drawn. */
  private draws({ statistics, indices }: Sampled, counted: readonly number[]): Draws {
    const isWhole = counted.length === indices.length;
    const known = isWhole ? this.whole.get(statistics) : undefined;
    if (known) return known;

    const places = new Map(counted.map((index, place) => [index, place]));
    const spread = (weights: Weights): Weights =>
      isWhole ? weights : Float64Array.from(indices, (index) => (places.has(index) ? weights[places.get(index)!] : 0));
    // One row has no spread to measure.
    const length = 1 + (counted.length > 1 ? this.resamples : 0);
    const entries = Object.entries(statistics);
    const draws = Object.fromEntries(entries.map(([name]) => [name, new Float64Array(length)]));
    for (let draw = 0; draw < length; draw++) {
      const weights = spread(draw === 0 ? once(counted.length) : resample(counted.length, draw));
      for (const [name, statistic] of entries) draws[name][draw] = statistic(weights);
    }
    if (isWhole) this.whole.set(statistics, draws);
    return draws;
  }
}
