/** From evaluated rows to results. It needs no model, and works as well on an evaluation that is half done. */
import { sum } from '../base/statistics.ts';
import { totalUsage } from '../rewards/judge/types.ts';
import { rewardMetrics } from '../rewards/score.ts';
import { constantBrier } from '../tasks/metrics/calibration.ts';
import { chanceByAnswers, ranksOf } from '../tasks/metrics/diversity.ts';
import { intervalOf, once, resample, rowMeanOf, type Statistics, type Weights } from '../tasks/metrics/statistic.ts';
import { detailOf } from '../tasks/tagged/evaluate.ts';
import { constantAnswers, readOutputs, type ReadRow } from '../tasks/tagged/outputs.ts';
import { setSizeOf, soundStatistics } from '../tasks/tagged/sound-metrics.ts';
import { plainStatistics } from './plain-names.ts';
import { readingRules, referencesOf } from './reading.ts';
import {
  hasPaperValues,
  type Abstention,
  type AtK,
  type Estimate,
  type Estimates,
  type ModelResult,
  type ModelScores,
} from './results.ts';
import type { FollowUp, ModelRun, Output } from './types.ts';

export interface SummaryOptions {
  /** Of the bootstrap. 0 gives no intervals, for live updates. */
  readonly resamples?: number;
}

const RESAMPLES = 1000;

const CALL_NAMES: Readonly<Record<FollowUp, string>> = {
  ans_at_end: 'ans_calls_needed',
  confidence_at_end: 'conf_calls_needed',
  confidence_prob: 'invalid_confidence_prob_calls',
};

/** A model's metrics, over the rows at `indices`: those that it has answered. */
interface Measured {
  readonly indices: readonly number[];
  readonly sound: Statistics;
  readonly plain: Statistics;
  readonly hasPaperValues: boolean;
  readonly baseline: Statistics;
  readonly baselineAnswers: readonly string[];
  readonly charts: Pick<ModelScores, 'setSize' | 'detail' | 'atK' | 'abstention'>;
}

/** Each metric's value, then its value in each resample. */
type Draws = Readonly<Record<string, Float64Array>>;

export function summarise(runs: readonly ModelRun[], { resamples = RESAMPLES }: SummaryOptions = {}): ModelResult[] {
  const measured = runs.map(measure);
  const first = measured.find((each) => each !== undefined);
  const bootstrap = new Bootstrap(resamples);
  return runs.map((run, index) => {
    const own = measured[index];
    return { ...countsOf(run), scores: own && first ? scoresOf(own, first, bootstrap) : null };
  });
}

function rewardsOf(outputs: readonly Output[]): ModelResult['rewards'] {
  const scores = outputs.flatMap(({ rewards }) => (rewards ? { rewards, reward: NaN } : []));
  if (scores.length === 0) return undefined;
  const metrics = Object.entries(rewardMetrics(Object.keys(scores[0].rewards), scores));
  return Object.fromEntries(metrics.map(([name, value]) => [name, Number.isNaN(value) ? null : value]));
}

function countsOf({ setUp, rows }: ModelRun): Omit<ModelResult, 'scores'> {
  const outputs = rows.flatMap((row) => row.outputs);
  const shareNeeding = (step: FollowUp): number =>
    outputs.filter(({ needed }) => needed.includes(step)).length / Math.max(1, outputs.length);
  return {
    setUp,
    rows: rows.length,
    tooLong: rows.filter((row) => row.outputs.length === 0).length,
    outputs: outputs.length,
    truncated: outputs.filter(({ truncated }) => truncated).length,
    tokens: sum(outputs.map(({ tokens }) => tokens)),
    calls: Object.fromEntries(setUp.followUps.map((step) => [CALL_NAMES[step], shareNeeding(step)])),
    judgeUsage: setUp.judge && totalUsage(rows.flatMap(({ judgeUsage }) => judgeUsage ?? [])),
    unclearVerdicts: rows.flatMap(({ verdicts }) => verdicts ?? []).filter(({ unclear }) => unclear).length,
    rewards: rewardsOf(outputs),
  };
}

function measure({ setUp, rows: all }: ModelRun): Measured | undefined {
  const rows = all.filter(({ outputs }) => outputs.length > 0);
  if (setUp.checkFn === null || rows.length === 0) return undefined;
  const { samples, candidates } = setUp;
  const rules = readingRules(setUp);
  const outputs = rows.map((row) => ({ row: referencesOf(row), outputs: row.outputs }));
  const cases = readOutputs(rules, outputs);
  // A single-answer model gives K answers in K samples. If it is given no K, all its samples count, as in training.
  const samplesInSet = candidates > 1 ? Math.min(candidates, samples) : samples;
  const setSize = setSizeOf(rules, samplesInSet);
  const { accuracy, ...sound } = soundStatistics(rules, cases, samplesInSet);
  return {
    indices: rows.map(({ index }) => index),
    sound: { ...sound, top1_accuracy: accuracy },
    plain: plainStatistics(setUp, rows),
    hasPaperValues: hasPaperValues(setUp),
    ...baselineOf(cases, setSize),
    charts: {
      setSize,
      detail: detailOf(cases, setUp.grammar !== 'off'),
      atK: curveAtK(cases, samples, setSizeOf(rules, 1)),
      abstention: abstentionCurve(cases),
    },
  };
}

function baselineOf(cases: readonly ReadRow[], size: number): Pick<Measured, 'baseline' | 'baselineAnswers'> {
  const { answers, hits } = constantAnswers(cases, size);
  const outcomes = hits.map((row) => row.map((correct, rank) => ({ correct, rank, confidence: NaN })));
  return {
    baselineAnswers: answers.map(({ text }) => text),
    baseline: {
      top1_accuracy: rowMeanOf(hits.map((row) => Number(row.at(0) ?? false))),
      hit_rate: rowMeanOf(hits.map((row) => Number(row.includes(true)))),
      coverage: rowMeanOf(hits.map((row) => sum(row.map(Number)))),
      candidate_brier: constantBrier(outcomes, size, ({ rank }) => rank),
    },
  };
}

function scoresOf(own: Measured, first: Measured, bootstrap: Bootstrap): ModelScores {
  const estimates = (statistics: Statistics): Estimates =>
    estimatesOf(bootstrap.draws(statistics, own.indices, own.indices));
  return {
    ...own.charts,
    sound: estimates(own.sound),
    upstream: estimates(own.plain),
    versusFirst: own === first ? {} : differences(own, first, bootstrap),
    baseline: { answers: own.baselineAnswers, metrics: estimates(own.baseline) },
  };
}

/** Over the rows that both have answered, and for the names that mean the same in both. */
function differences(own: Measured, first: Measured, bootstrap: Bootstrap): Estimates {
  const theirs = new Set(first.indices);
  const shared = own.indices.filter((index) => theirs.has(index));
  const [these, those] = [own, first].map(({ sound, plain, indices }): Draws => ({
    ...bootstrap.draws(sound, indices, shared),
    ...(own.hasPaperValues === first.hasPaperValues && bootstrap.draws(plain, indices, shared)),
  }));
  const names = Object.keys(these).filter((name) => Object.hasOwn(those, name));
  return estimatesOf(Object.fromEntries(names.map((name) => [name, these[name].map((x, i) => x - those[name][i])])));
}

function estimatesOf(draws: Draws): Estimates {
  const estimateOf = (values: Float64Array): Estimate => {
    const [low, high] = intervalOf(values[0], values.subarray(1)) ?? [null, null];
    return { value: Number.isNaN(values[0]) ? null : values[0], low, high };
  };
  return Object.fromEntries(Object.entries(draws).map(([name, values]) => [name, estimateOf(values)]));
}

class Bootstrap {
  /** Over all of a model's rows. Comparing two models that answered the same rows then costs nothing more. */
  private readonly whole = new Map<Statistics, Draws>();

  constructor(private readonly resamples: number) {}

  /** `statistics` are of the rows at `indices`, and only those at `counted` are drawn. */
  draws(statistics: Statistics, indices: readonly number[], counted: readonly number[]): Draws {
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

const LARGEST_K = 256;
const THRESHOLD_STEPS = 100;

/** Each row has `samples` outputs of up to `width` answers. */
function curveAtK(cases: readonly ReadRow[], samples: number, width: number): AtK[] {
  const length = Math.min(samples * width, LARGEST_K);
  const [coverage, pass, baselineCoverage, baselinePass] = Array.from({ length: 4 }, () => new Float64Array(length));
  const add = (totals: Float64Array, found: readonly (readonly unknown[])[]): void => {
    for (const ranks of ranksOf(found)) {
      chanceByAnswers(ranks, samples, width, length).forEach((chance, index) => (totals[index] += chance));
    }
  };
  for (const { outputs } of cases) {
    const found = outputs.map((output) => output.found);
    const anyReference = found.map((ranked) => ranked.map((gold) => gold && true));
    add(coverage, found);
    add(pass, anyReference);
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

function abstentionCurve(cases: readonly ReadRow[]): Abstention[] {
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
