/** Tables of 95% bootstrap intervals over rows. A difference is paired: both sides meet the same resamples. */
import { intervalOf, once, resample, type Statistic, type Statistics } from '../../src/tasks/metrics/statistic.ts';
import { markdownTable } from './results.ts';

const RESAMPLES = 2000;

/** Its ends are NaN where there is nothing to measure, which fails every bar. */
export interface Estimate {
  readonly value: number;
  readonly low: number;
  readonly high: number;
}

/** Several contenders' statistics of the same rows. The first contender is set against each of the others. */
export class Contest {
  private readonly resamples: Float64Array[];

  constructor(
    private readonly contenders: Readonly<Record<string, Statistics>>,
    private readonly rows: number,
  ) {
    this.resamples = Array.from({ length: RESAMPLES }, (_, index) => resample(rows, index));
  }

  score(key: string, name = Object.keys(this.contenders)[0]): Estimate {
    return this.estimate(this.contenders[name][key]);
  }

  /** The first contender's score, less another's. */
  lead(key: string, name: string): Estimate {
    const [own, other] = [Object.values(this.contenders)[0][key], this.contenders[name][key]];
    return this.estimate((weights) => own(weights) - other(weights));
  }

  table(keys: readonly string[]): string {
    const names = Object.keys(this.contenders);
    const cell = ({ value, low, high }: Estimate): string =>
      Number.isNaN(value) ? '' : `${value.toFixed(3)} [${low.toFixed(3)}, ${high.toFixed(3)}]`;
    const own = names.map((name) => [name, ...keys.map((key) => cell(this.score(key, name)))]);
    const paired = names
      .slice(1)
      .map((name) => [`${names[0]} − ${name}`, ...keys.map((key) => cell(this.lead(key, name)))]);
    return markdownTable(['', ...keys], [...own, ...paired]);
  }

  private estimate(statistic: Statistic): Estimate {
    const value = statistic(once(this.rows));
    const [low, high] = intervalOf(value, Float64Array.from(this.resamples, statistic)) ?? [NaN, NaN];
    return { value, low, high };
  }
}
