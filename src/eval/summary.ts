/** From evaluated rows to results. It needs no model, and works as well on an evaluation that is half done. */
import { sum } from '../base/statistics.ts';
import { totalUsage } from '../rewards/judge/types.ts';
import { constantBrier } from '../tasks/metrics/calibration.ts';
import { chanceByAnswers, ranksOf } from '../tasks/metrics/diversity.ts';
import { rowMeanOf, type Statistics } from '../tasks/metrics/statistic.ts';
import { detailOf } from '../tasks/tagged/evaluate.ts';
import { constantAnswers, readOutputs, type ReadRow } from '../tasks/tagged/outputs.ts';
import { setSizeOf, soundStatistics } from '../tasks/tagged/sound-metrics.ts';
import { Bootstrap } from './bootstrap.ts';
import { plainNameStatistics } from './plain-names.ts';
import { readingRules, referencesOf } from './reading.ts';
import {
  hasPaperValues,
  type Abstention,
  type AtK,
  type Estimates,
  type ModelResult,
  type ModelScores,
} from './results.ts';
import { taskScoresOf } from './task-scores.ts';
import { isTagged, type FollowUp, type ModelRun } from './types.ts';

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

export function summarise(runs: readonly ModelRun[], { resamples = RESAMPLES }: SummaryOptions = {}): ModelResult[] {
  const measured = runs.map(measure);
  const first = measured.find((each) => each !== undefined);
  const bootstrap = new Bootstrap(resamples);
  const taskScores = taskScoresOf(runs, bootstrap);
  return runs.map((run, index) => {
    const own = measured[index];
    return {
      ...countsOf(run),
      taskScores: taskScores[index],
      scores: own && first ? scoresOf(own, first, bootstrap) : null,
    };
  });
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
  };
}

function measure({ setUp, rows: all }: ModelRun): Measured | undefined {
  const rows = all.filter(({ outputs }) => outputs.length > 0);
  if (!isTagged(setUp) || setUp.checkFn === null || rows.length === 0) return undefined;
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
    plain: plainNameStatistics(setUp, rows),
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
  const estimates = (statistics: Statistics): Estimates => bootstrap.estimates({ ...own, statistics });
  return {
    ...own.charts,
    sound: estimates(own.sound),
    upstream: estimates(own.plain),
    versusFirst: own === first ? {} : differences(own, first, bootstrap),
    baseline: { answers: own.baselineAnswers, metrics: estimates(own.baseline) },
  };
}

/** For the names that mean the same in both. */
function differences(own: Measured, first: Measured, bootstrap: Bootstrap): Estimates {
  const of = (set: 'sound' | 'plain'): Estimates =>
    bootstrap.differences({ ...own, statistics: own[set] }, { ...first, statistics: first[set] });
  return { ...of('sound'), ...(own.hasPaperValues === first.hasPaperValues && of('plain')) };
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
