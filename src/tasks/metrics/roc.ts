/** ROC curves of scores that are only compared within their own row, as a reward is within its group. */
import { mean, sum } from '../../base/statistics.ts';
import { areaUnderRoc, type Forecast } from './calibration.ts';
import { intervalOf, resample, type ByRow } from './statistic.ts';

export interface Roc {
  /** The mean, over rows, of the chance that a right one outscores a wrong one, with ties as half. */
  readonly auc: number;
  /** 95%, over resampled rows. */
  readonly interval?: readonly [number, number];
  /** The rows' mean share of right ones that pass, where an evenly rising share of wrong ones do, from 0 to 1. */
  readonly curve: readonly number[];
}

const CURVE_STEPS = 120;
const RESAMPLES = 1000;

/** The top of the row's curve at `x`. Tied scores pass together, which makes a slope. */
function heightAt(row: readonly Forecast[], x: number): number {
  const passing = (correct: boolean, level: number): number =>
    mean(row.filter((each) => each.correct === correct).map(({ confidence }) => Number(confidence >= level)));
  let [lastX, lastY] = [0, 0];
  for (const level of row.map(({ confidence }) => confidence).sort((a, b) => b - a)) {
    const [nextX, nextY] = [passing(false, level), passing(true, level)];
    if (nextX > x) return lastY + ((nextY - lastY) * (x - lastX)) / (nextX - lastX);
    [lastX, lastY] = [nextX, nextY];
  }
  return 1;
}

/** Every row has both kinds. */
export function meanRoc(rows: ByRow<Forecast>): Roc {
  const areas = rows.map((row) => areaUnderRoc([row])(Float64Array.of(1)));
  const auc = mean(areas);
  const resampled = Float64Array.from({ length: RESAMPLES }, (_, index) => {
    const weights = resample(rows.length, index);
    return sum(areas.map((area, row) => area * weights[row])) / rows.length;
  });
  const curve = Array.from({ length: CURVE_STEPS + 1 }, (_, step) =>
    mean(rows.map((row) => heightAt(row, step / CURVE_STEPS))),
  );
  return { auc, interval: intervalOf(auc, resampled), curve };
}
