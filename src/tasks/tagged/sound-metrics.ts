/**
 * The metrics that training and evaluation lead with. A completion that is not valid for its pattern counts against
 * `format_rate`, `hit_rate`, `accuracy` and `coverage`, and gives no (confidence, correct) pairs, so it is never
 * scored as well calibrated.
 */
import { sum } from '../../base/statistics.ts';
import { answerOf, comparesByValue, sameAnswer } from '../matching/answers.ts';
import {
  areaUnderRoc,
  brierSkill,
  constantBrier,
  expectedCalibrationError,
  pooledBrier,
  setConfidence,
  type Forecast,
} from '../metrics/calibration.ts';
import { distinctCount, passAtK, ranksOf } from '../metrics/diversity.ts';
import {
  countOf,
  deviationOf,
  deviationWithinOf,
  meanOf,
  ratioOf,
  rowMeanOf,
  totalOf,
  type Statistics,
} from '../metrics/statistic.ts';
import { answerCount, PATTERNS } from './config.ts';
import { answersOf, candidatesOf, constantAnswers, type ReadRow } from './outputs.ts';
import type { Candidate, ReadingRules } from './reading.ts';

/** A set is the K answers of one completion or, from a model that gives one answer, `samples` of a row's samples. */
export function setSizeOf(rules: ReadingRules, samples: number): number {
  const count = answerCount(PATTERNS[rules.format_pattern], rules.num_candidates);
  return count > 1 ? count : samples;
}

export function soundStatistics(
  rules: ReadingRules,
  rows: readonly ReadRow[],
  samplesInSet = rows.at(0)?.outputs.length ?? 1,
): Statistics {
  return { ...answerStatistics(rules, rows, samplesInSet), ...calibrationStatistics(rules, rows) };
}

function answerStatistics(rules: ReadingRules, rows: readonly ReadRow[], samplesInSet: number): Statistics {
  const outputs = rows.map((each) => each.outputs);
  const samplesUsed = setSizeOf(rules, 1) > 1 ? 1 : samplesInSet;
  const coverage = outputs.map((samples) =>
    sum(ranksOf(samples.map(({ found }) => found)).map(({ length }) => passAtK(samples.length, length, samplesUsed))),
  );
  const { hits } = constantAnswers(rows, setSizeOf(rules, samplesInSet));
  const tokens = totalOf(outputs.map((samples) => sum(samples.map((output) => output.tokens))));

  return {
    format_rate: meanOf(outputs, ({ reading }) => reading.valid),
    accuracy: meanOf(outputs, ({ found }) => found.at(0) !== undefined),
    hit_rate: meanOf(outputs, ({ found }) => found.some(Boolean)),
    coverage: rowMeanOf(coverage),
    constant_baseline_coverage: rowMeanOf(hits.map((row) => sum(row.map(Number)))),
    distinct_answers: rowMeanOf(rows.map((each) => distinctCount(answersOf(each)))),
    tokens_per_answer: ratioOf(tokens, countOf(rows.map(candidatesOf))),
  };
}

function calibrationStatistics(rules: ReadingRules, rows: readonly ReadRow[]): Statistics {
  const confidenceOf = ({ confidence }: Candidate): number => confidence;
  // [row][output][rank]
  const sets = rows.map(({ outputs }) => outputs.map(({ forecasts }) => forecasts).filter(({ length }) => length > 0));
  const pairs = sets.map((row) => row.flat());
  const wholeSets = sets.map((row, index) =>
    row.map((forecasts) => ({
      confidence: setConfidence(forecasts.map(confidenceOf), rows[index].references.length),
      correct: forecasts.some(({ correct }) => correct),
    })),
  );

  const positions = rules.num_candidates ?? 1;
  const positionOf = ({ position }: Candidate): number => position;

  const statistics: Statistics = {
    candidate_brier: pooledBrier(pairs),
    candidate_ece: expectedCalibrationError(pairs),
    candidate_auroc: areaUnderRoc(pairs),
    candidate_accuracy: meanOf(pairs, ({ correct }) => correct),
    candidate_confidence: meanOf(pairs, confidenceOf),
    candidate_confidence_std: deviationOf(pairs, confidenceOf),
    candidate_confidence_rank_std: deviationWithinOf(pairs, positions, positionOf, confidenceOf),
    brier_skill: brierSkill(pairs),
    rank_constant_brier: constantBrier(pairs, positions, positionOf),
    top1_ece: expectedCalibrationError(sets.map((row) => row.map(([top]) => top))),
    set_ece: expectedCalibrationError(wholeSets),
  };
  if (rows.length > 0 && rows.every(({ row }) => row.posterior)) {
    statistics.posterior_brier = pooledBrier(sets.map((row, index) => withPosterior(rules, rows[index].row, row)));
  }
  return statistics;
}

/** The same answers, with the confidences of someone who knows the exact posterior and the scoring rules. */
function withPosterior(rules: ReadingRules, row: ReadRow['row'], sets: readonly (readonly Candidate[])[]): Forecast[] {
  const { strict_scoring: strict } = rules;
  const byValue = comparesByValue(strict, row.source);
  const labels = Object.entries(row.posterior ?? {}).map(([text, chance]) => ({ ...answerOf(text, byValue), chance }));
  return sets.flatMap((forecasts) =>
    forecasts.map(({ answer, correct }, rank) => {
      const isRepeat = strict && forecasts.slice(0, rank).some((other) => sameAnswer(answer, other.answer));
      const label = isRepeat ? undefined : labels.find((other) => sameAnswer(answer, other));
      return { confidence: label?.chance ?? 0, correct };
    }),
  );
}
