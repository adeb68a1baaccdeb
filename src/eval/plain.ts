/**
 * The metrics and columns that go by the paper's plain names: `accuracy`, `pass@k`, `ece`, `evals` and the like.
 * Here they carry sound values. With `strict_scoring` off they are upstream.ts's, faults included.
 */
import { areaUnderRoc, brierScore, expectedCalibrationError, pooledBrier } from '../tasks/metrics/calibration.ts';
import { chanceByAnswers } from '../tasks/metrics/pass-at-k.ts';
import { meanOf, rowMeanOf, type Statistics } from '../tasks/metrics/statistic.ts';
import { readCompletion } from '../tasks/tagged/reading.ts';
import { hasPaperValues } from './caveats.ts';
import { modeOf } from './lenient.ts';
import { goldsOf, rulesOf } from './rules.ts';
import type { EvaluatedRow, ModelSetUp } from './types.ts';
import { markOutputs, upstreamColumns, upstreamStatistics } from './upstream.ts';

interface MarkedAnswer {
  /** Its tag's number, from 0. */
  readonly position: number;
  readonly correct: boolean;
  /** Its place among the row's golds, or -1. */
  readonly gold: number;
  /** NaN when it states none. */
  readonly confidence: number;
}

interface Marked {
  /** Best-ranked first. */
  readonly answers: readonly MarkedAnswer[];
  readonly characters: number;
}

/** The paper's code always reports these, for several answers. */
const RANKS = [1, 2, 3];

/** Several answers are read as in training. One is read with what `vllm_task` appended, which is there to be scored. */
function mark(setUp: ModelSetUp, row: EvaluatedRow): Marked[] {
  const [rules, golds] = [rulesOf(setUp), goldsOf(row)];
  return markOutputs(setUp.pattern, row, true).map((lenient, index) => {
    const { characters, scalar = NaN } = lenient;
    if (modeOf(setUp.pattern) === 'single') {
      const [[correct], [answer]] = [lenient.correct, lenient.answers];
      const gold = golds.judged ? row.answers.findIndex((text) => text === golds.judged?.(answer)) : lenient.golds[0];
      return { characters, answers: [{ position: 0, correct, gold, confidence: scalar }] };
    }
    const answers = readCompletion(rules, row.outputs[index].text, golds).candidates.map(
      ({ position, correct, gold, confidence }) => ({
        ...{ position, correct, confidence },
        gold: row.answers.findIndex((text) => text === gold?.text),
      }),
    );
    return { characters, answers };
  });
}

function forecastsOf({ answers }: Marked): MarkedAnswer[] {
  return answers.filter(({ confidence }) => !Number.isNaN(confidence));
}

/** Every row has at least one output. */
export function plainStatistics(setUp: ModelSetUp, evaluated: readonly EvaluatedRow[]): Statistics {
  const { pattern, samples, passK } = setUp;
  if (hasPaperValues(setUp)) {
    return upstreamStatistics(
      setUp,
      evaluated.map((row) => markOutputs(pattern, row)),
    );
  }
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
export function plainColumns(setUp: ModelSetUp, row: EvaluatedRow): Record<string, unknown> {
  if (hasPaperValues(setUp)) return upstreamColumns(setUp.pattern, markOutputs(setUp.pattern, row));
  const isSingle = modeOf(setUp.pattern) === 'single';
  const outputs = mark(setUp, row);
  const perAnswer = (valueOf: (answer: MarkedAnswer) => number | null): unknown => {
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
