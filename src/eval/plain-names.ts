/**
 * The metrics and columns that go by the multi-answer paper's plain names: `accuracy`, `pass@k`, `ece`, `evals` and the
 * like. They carry sound values. With `strict_scoring` off they carry those of the paper's code, faults included.
 */
import { sum } from '../base/statistics.ts';
import { answerOf, comparesByValue, indexOfReference } from '../tasks/matching/answers.ts';
import { areaUnderRoc, brierScore, expectedCalibrationError, pooledBrier } from '../tasks/metrics/calibration.ts';
import { chanceByAnswers, passAtK } from '../tasks/metrics/diversity.ts';
import { meanOf, rowMeanOf, type ByRow, type Statistics } from '../tasks/metrics/statistic.ts';
import { readCompletion } from '../tasks/tagged/reading.ts';
import { modeOf, readingRules, readLeniently, referencesOf, type LenientReading } from './reading.ts';
import { hasPaperValues } from './results.ts';
import type { EvalPattern, EvaluatedRow, TaggedSetUp } from './types.ts';

interface PlacedAnswer {
  /** Its tag's number, from 0. */
  readonly position: number;
  readonly correct: boolean;
  /** Its place among the row's reference answers, or -1. */
  readonly gold: number;
  /** NaN when it states none. */
  readonly confidence: number;
}

interface Marked {
  /** Best-ranked first. */
  readonly answers: readonly PlacedAnswer[];
  readonly characters: number;
}

/** The paper's code always reports these, for several answers. */
const RANKS = [1, 2, 3];

/** Several answers are read as in training. One is read with what `vllm_task` appended, which is there to be scored. */
function mark(setUp: TaggedSetUp, row: EvaluatedRow): Marked[] {
  const [rules, golds] = [readingRules(setUp), referencesOf(row)];
  return markOutputs(setUp.pattern, row, true).map((lenient, index) => {
    const { characters, scalar = NaN } = lenient;
    if (modeOf(setUp.pattern) === 'single') {
      const [[correct], [answer]] = [lenient.correct, lenient.answers];
      const gold = golds.judged ? row.answers.findIndex((text) => text === golds.judged?.(answer)) : lenient.golds[0];
      return { characters, answers: [{ position: 0, correct, gold, confidence: scalar }] };
    }
    const answers = readCompletion(rules, row.outputs[index].text, golds).candidates.map(
      ({ position, correct, reference, confidence }) => ({
        ...{ position, correct, confidence },
        gold: row.answers.findIndex((text) => text === reference?.text),
      }),
    );
    return { characters, answers };
  });
}

function forecastsOf({ answers }: Marked): PlacedAnswer[] {
  return answers.filter(({ confidence }) => !Number.isNaN(confidence));
}

/** Every row has at least one output. */
export function plainNameStatistics(setUp: TaggedSetUp, evaluated: readonly EvaluatedRow[]): Statistics {
  if (hasPaperValues(setUp)) return paperStatistics(setUp, evaluated);
  const { pattern, samples, passK } = setUp;
  const mode = modeOf(pattern);
  const rows = evaluated.map((row) => mark(setUp, row));
  const pairs = rows.map((outputs) => outputs.flatMap(forecastsOf));

  const width = mode === 'single' ? 1 : setUp.candidates;
  const sizes = [1, ...passK, mode === 'single' ? samples : width].filter((k) => k <= samples * width);
  const ks = [...sizes, ...(mode === 'single' ? [] : RANKS)].sort((a, b) => a - b);
  const chances = rows.map((outputs) => {
    const ranks = outputs.map(({ answers }) => answers.findIndex(({ correct }) => correct)).filter((rank) => rank >= 0);
    return chanceByAnswers(ranks, samples, width, ks.at(-1)!);
  });
  const passes = ks.map(
    (k) => [`pass@${k}`, rowMeanOf(chances.map((row) => row[Math.min(k, row.length) - 1]))] as const,
  );
  // An output that states nothing has the worst score, or silence would be perfect.
  const setBrier = (output: Marked): number => (forecastsOf(output).length > 0 ? brierScore(forecastsOf(output)) : 1);

  return {
    ...Object.fromEntries(passes),
    accuracy: passes[0][1],
    ...(mode === 'single' && { brier_score: pooledBrier(pairs) }),
    ...(mode === 'ranked' && { set_brier: meanOf(rows, setBrier) }),
    ece: expectedCalibrationError(pairs),
    auroc: areaUnderRoc(pairs),
    'completion length': meanOf(rows, ({ characters }) => characters),
    'confidence level': meanOf(pairs, ({ confidence }) => confidence),
    'confidence format adherence': meanOf(rows, (output) => forecastsOf(output).length > 0),
  };
}

/** Without the model's prefix. Answers are in tag order, and flat unless there are several samples of several. */
export function plainColumns(setUp: TaggedSetUp, row: EvaluatedRow): Record<string, unknown> {
  if (hasPaperValues(setUp)) return paperColumns(setUp.pattern, markOutputs(setUp.pattern, row));
  const isSingle = modeOf(setUp.pattern) === 'single';
  const outputs = mark(setUp, row);
  const perAnswer = (valueOf: (answer: PlacedAnswer) => number | null): unknown => {
    const nested = outputs.map(({ answers }) => answers.toSorted((a, b) => a.position - b.position).map(valueOf));
    return isSingle || outputs.length === 1 ? nested.flat() : nested;
  };
  const evals = perAnswer(({ correct }) => Number(correct));
  return {
    evals,
    which_answers: perAnswer(({ gold }) => gold),
    c_lengths: outputs.map(({ characters }) => characters),
    confidence_levels: perAnswer(({ confidence }) => (Number.isNaN(confidence) ? null : confidence)),
    conf_format_adherence: outputs.map((output) => Number(forecastsOf(output).length > 0)),
    ...(!isSingle && { candidate_correctness: evals }),
  };
}

interface MarkedOutput extends LenientReading {
  /** For each answer, the first reference answer that it matches, or -1. */
  readonly golds: readonly number[];
  /** The judge's word, if there is a judge. */
  readonly correct: readonly boolean[];
  /** What `evals`, `ece` and `auroc` go by. With several answers that is the matching rule, even under a judge. */
  readonly evals: readonly boolean[];
  readonly characters: number;
}

function markOutputs(pattern: EvalPattern, row: EvaluatedRow, strict = false): MarkedOutput[] {
  const byValue = comparesByValue(strict, row.source);
  const accepted = row.answers.map((text) => answerOf(text, byValue));
  const approved = row.verdicts && new Set(row.verdicts.filter(({ correct }) => correct).map(({ answer }) => answer));
  return row.outputs.map((output) => {
    const text = output.text + output.appended;
    const reading = readLeniently(pattern, text);
    const golds = reading.answers.map((written) => indexOfReference(answerOf(written, byValue), accepted));
    const matched = golds.map((gold) => gold >= 0);
    const correct = approved ? reading.answers.map((answer) => approved.has(answer)) : matched;
    const evals = modeOf(pattern) === 'single' ? correct : matched;
    // Python counts code points.
    const characters = text.length - (text.match(/[\u{10000}-\u{10ffff}]/gu)?.length ?? 0);
    return { ...reading, golds, correct, evals, characters };
  });
}

/**
 * With several answers, `ece`, `auroc` and `confidence level` ignore the numbered confidences; `set_brier` is a sum, and
 * 0 for an output with no answers. Every row has at least one output.
 */
function paperStatistics({ pattern, samples, passK }: TaggedSetUp, evaluated: readonly EvaluatedRow[]): Statistics {
  const rows = evaluated.map((row) => markOutputs(pattern, row));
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
    RANKS.map((k) => [`pass@${k}`, rowMeanOf(firstHits.map((rank) => Number(rank >= 0 && rank < k)))]),
  );
}

function summedBrier({ correct, confidences }: MarkedOutput): number {
  return sum(correct.map((isRight, index) => ((confidences[index] ?? 0) - Number(isRight)) ** 2));
}

/** Without the model's prefix. A column of answers is flat unless there are several samples of several answers. */
function paperColumns(pattern: EvalPattern, outputs: readonly MarkedOutput[]): Record<string, unknown> {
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
