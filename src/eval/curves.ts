/** The curves of an evaluation: what more answers buy, and what abstaining buys. */
import { chanceByAnswers, ranksOf } from '../tasks/metrics/pass-at-k.ts';
import { constantAnswers, type Case } from '../tasks/tagged/cases.ts';
import type { Abstention, AtK } from './results.ts';

const LARGEST_K = 256;
const THRESHOLD_STEPS = 100;

/** Each case has `samples` outputs of up to `width` answers. */
export function curveAtK(cases: readonly Case[], samples: number, width: number): AtK[] {
  const length = Math.min(samples * width, LARGEST_K);
  const [coverage, pass, baselineCoverage, baselinePass] = Array.from({ length: 4 }, () => new Float64Array(length));
  const add = (totals: Float64Array, found: readonly (readonly unknown[])[]): void => {
    for (const ranks of ranksOf(found)) {
      chanceByAnswers(ranks, samples, width, length).forEach((chance, index) => (totals[index] += chance));
    }
  };
  for (const { outputs } of cases) {
    const found = outputs.map((output) => output.found);
    const anyGold = found.map((ranked) => ranked.map((gold) => gold && true));
    add(coverage, found);
    add(pass, anyGold);
  }
  for (const hits of constantAnswers(cases, length).hits) {
    for (let index = 0, count = 0; index < length; index++) {
      count += Number(hits.at(index) ?? false);
      baselineCoverage[index] += count;
      baselinePass[index] += Math.min(count, 1);
    }
  }
  return Array.from({ length }, (_, index) => ({
    k: index + 1,
    coverage: coverage[index] / cases.length,
    pass: pass[index] / cases.length,
    baselineCoverage: baselineCoverage[index] / cases.length,
    baselinePass: baselinePass[index] / cases.length,
  }));
}

export function abstentionCurve(cases: readonly Case[]): Abstention[] {
  const outputs = cases.flatMap((each) => each.outputs);
  const tops = outputs.flatMap(({ forecasts }) => forecasts.slice(0, 1));
  if (tops.length === 0) return [];
  return Array.from({ length: THRESHOLD_STEPS + 1 }, (_, step) => {
    const threshold = step / THRESHOLD_STEPS;
    const answered = tops.filter(({ confidence }) => confidence >= threshold);
    const right = answered.filter(({ correct }) => correct).length;
    return {
      threshold,
      answered: answered.length / outputs.length,
      accuracy: answered.length > 0 ? right / answered.length : null,
    };
  });
}
