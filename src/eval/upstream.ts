/**
 * Upstream's metrics and columns, with upstream's meaning, faults included. With several answers, `ece`, `auroc` and
 * `confidence level` ignore the numbered confidences; `set_brier` is a sum, and 0 for an output with no answers.
 */
import { sum } from '../base/statistics.ts';
import { areaUnderRoc, expectedCalibrationError, pooledBrier } from '../tasks/metrics/calibration.ts';
import { passAtK } from '../tasks/metrics/pass-at-k.ts';
import { meanOf, rowMeanOf, type ByRow, type Statistics } from '../tasks/metrics/statistic.ts';
import { answerOf, comparesByValue, goldIndex } from '../tasks/matching/answers.ts';
import { modeOf, readLeniently, type LenientReading } from './lenient.ts';
import type { EvalPattern, EvaluatedRow, ModelSetUp } from './types.ts';

export interface MarkedOutput extends LenientReading {
  /** For each answer, the first gold that it matches, or -1. */
  readonly golds: readonly number[];
  /** The judge's word, if there is a judge. */
  readonly correct: readonly boolean[];
  /** What `evals`, `ece` and `auroc` go by. With several answers that is the matching rule, even under a judge. */
  readonly evals: readonly boolean[];
  readonly characters: number;
}

export function markOutputs(pattern: EvalPattern, row: EvaluatedRow, strict = false): MarkedOutput[] {
  const byValue = comparesByValue(strict, row.source);
  const accepted = row.answers.map((text) => answerOf(text, byValue));
  const approved = row.verdicts && new Set(row.verdicts.filter(({ correct }) => correct).map(({ answer }) => answer));
  return row.outputs.map((output) => {
    const text = output.text + output.appended;
    const reading = readLeniently(pattern, text);
    const golds = reading.answers.map((written) => goldIndex(answerOf(written, byValue), accepted));
    const matched = golds.map((gold) => gold >= 0);
    const correct = approved ? reading.answers.map((answer) => approved.has(answer)) : matched;
    const evals = modeOf(pattern) === 'single' ? correct : matched;
    // Python counts code points.
    const characters = text.length - (text.match(/[\u{10000}-\u{10ffff}]/gu)?.length ?? 0);
    return { ...reading, golds, correct, evals, characters };
  });
}

/** Every row has at least one output. */
export function upstreamStatistics(
  { pattern, samples, passK }: Pick<ModelSetUp, 'pattern' | 'samples' | 'passK'>,
  rows: ByRow<MarkedOutput>,
): Statistics {
  const mode = modeOf(pattern);
  const pairs = rows.map((outputs) =>
    outputs.flatMap(({ evals, scalar = 0 }) => evals.map((correct) => ({ confidence: scalar, correct }))),
  );
  const passes = mode === 'single' ? passOverSamples(rows, samples, passK) : passOverRanks(rows, mode === 'ranked');
  return {
    ...passes,
    accuracy: passes['pass@1'],
    ...(mode === 'single' && { brier_score: pooledBrier(pairs) }),
    ...(mode === 'ranked' && { set_brier: rowMeanOf(rows.map(([first]) => summedBrier(first))) }),
    ece: expectedCalibrationError(pairs),
    auroc: areaUnderRoc(pairs),
    'completion length': meanOf(rows, ({ characters }) => characters),
    'confidence level': meanOf(pairs, ({ confidence }) => confidence),
    'confidence format adherence': meanOf(rows, ({ scalar }) => scalar !== undefined),
  };
}

function passOverSamples(rows: ByRow<MarkedOutput>, samples: number, wanted: readonly number[]): Statistics {
  const hits = rows.map((outputs) => outputs.filter(({ correct }) => correct[0]).length);
  const sizes = [1, ...wanted, samples].filter((k) => k <= samples).sort((a, b) => a - b);
  return Object.fromEntries(sizes.map((k) => [`pass@${k}`, rowMeanOf(hits.map((hit) => passAtK(samples, hit, k)))]));
}

/** Only a row's first sample counts. */
function passOverRanks(rows: ByRow<MarkedOutput>, byConfidence: boolean): Statistics {
  const firstHits = rows.map(([{ correct, confidences }]) => {
    const order = correct.map((_, index) => index);
    if (byConfidence) order.sort((a, b) => (confidences[b] ?? -1) - (confidences[a] ?? -1));
    return order.findIndex((index) => correct[index]);
  });
  return Object.fromEntries(
    [1, 2, 3].map((k) => [`pass@${k}`, rowMeanOf(firstHits.map((rank) => Number(rank >= 0 && rank < k)))]),
  );
}

function summedBrier({ correct, confidences }: MarkedOutput): number {
  return sum(correct.map((isRight, index) => ((confidences[index] ?? 0) - Number(isRight)) ** 2));
}

/** Without the model's prefix. A column of answers is flat unless there are several samples of several answers. */
export function upstreamColumns(pattern: EvalPattern, outputs: readonly MarkedOutput[]): Record<string, unknown> {
  const isSingle = modeOf(pattern) === 'single';
  const perAnswer = (key: 'evals' | 'golds' | 'correct'): unknown => {
    const nested = outputs.map((output) => output[key].map(Number));
    return isSingle || outputs.length === 1 ? nested.flat() : nested;
  };
  return {
    evals: perAnswer('evals'),
    which_answers: perAnswer('golds'),
    c_lengths: outputs.map(({ characters }) => characters),
    confidence_levels: outputs.map(({ scalar = 0 }) => scalar),
    conf_format_adherence: outputs.map(({ scalar }) => Number(scalar !== undefined)),
    ...(!isSingle && { candidate_correctness: perAnswer('correct') }),
  };
}
