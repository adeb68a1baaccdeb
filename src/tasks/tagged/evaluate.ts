/** A run's held-out scores: the sound metrics, and what the charts draw. */
import { tally } from '../../base/lists.ts';
import { sum } from '../../base/statistics.ts';
import { storedBins, type StoredBin } from '../metrics/calibration.ts';
import { distinctHistogram, massByRank } from '../metrics/diversity.ts';
import { valuesOf } from '../metrics/statistic.ts';
import type { Evaluation, Group } from '../task.ts';
import { PATTERNS, type TaggedConfig } from './config.ts';
import { answersOf, candidatesOf, readOutputs, type ReadRow } from './outputs.ts';
import { sampleShareBrier } from './shares.ts';
import { soundStatistics } from './sound-metrics.ts';

const MOST_ANSWERS_SHOWN = 50;

export function evaluateGroups(config: TaggedConfig, groups: readonly Group[]): Evaluation<MultiAnswerDetail> {
  const sampled = groups.map(({ row, rollouts }) => ({
    row,
    outputs: rollouts.map(({ text, completionIds }) => ({ text, tokens: completionIds.length })),
  }));
  const cases = readOutputs(config, sampled);
  const hasShares = PATTERNS[config.format_pattern].hasConfidence && cases.every(({ outputs }) => outputs.length > 1);
  const shares = hasShares && { sample_share_brier: sampleShareBrier(cases) };
  return {
    metrics: valuesOf({ ...soundStatistics(config, cases), ...shares }, cases.length),
    detail: detailOf(cases, config.constrained_decoding),
  };
}

export function detailOf(cases: readonly ReadRow[], guided: boolean): MultiAnswerDetail {
  const outputs = cases.flatMap((each) => each.outputs);
  const answers = cases.map(answersOf);
  const mass = massOnEachAnswer(cases);
  return {
    cases: cases.length,
    outputs: outputs.length,
    guided,
    reliability: storedBins(outputs.flatMap(({ forecasts }) => forecasts)),
    distinctAnswers: distinctHistogram(answers),
    answerMass: mass.slice(0, MOST_ANSWERS_SHOWN),
    otherMass: sum(mass.slice(MOST_ANSWERS_SHOWN).map(({ share }) => share)),
    massByRank: massByRank(answers),
  };
}

function massOnEachAnswer(cases: readonly ReadRow[]): AnswerMass[] {
  const given = cases.flatMap(candidatesOf);
  const references = cases.flatMap((each) => each.references);
  const timesCorrect = new Map(tally(given.filter(({ correct }) => correct).map(({ answer }) => answer)));
  const timesReference = new Map(tally(references));
  return tally(given.map(({ answer }) => answer)).map(([answer, count]) => ({
    answer: answer.text,
    share: count / given.length,
    correctShare: (timesCorrect.get(answer) ?? 0) / given.length,
    goldShare: (timesReference.get(answer) ?? 0) / Math.max(1, references.length),
  }));
}

// What an evaluation holds besides its metrics. Plain data, with no NaN, so it survives JSON.
export interface MultiAnswerDetail {
  /** Held-out rows. */
  readonly cases: number;
  /** Completions, over all rows. */
  readonly outputs: number;
  /** Whether a grammar guided them. If so, `format_rate` says nothing about the model. */
  readonly guided: boolean;
  /** Always ten bins, lowest first. All are empty under a pattern without confidences. */
  readonly reliability: readonly StoredBin[];
  /** `distinctAnswers[n]` rows had n different answers over all of their samples. */
  readonly distinctAnswers: readonly number[];
  /** The answers given most often over all rows, most frequent first. */
  readonly answerMass: readonly AnswerMass[];
  /** The share of all answers that `answerMass` leaves out. */
  readonly otherMass: number;
  /** The mean share, within a row, of its most frequent answer, its second, and so on. */
  readonly massByRank: readonly number[];
}

export interface AnswerMass {
  /** As it was first spelled, by the model or in a reference answer. */
  readonly answer: string;
  /** Its share of all answers given. */
  readonly share: number;
  /** The part of `share` where it was correct. */
  readonly correctShare: number;
  /** Its share of all reference answers in the same rows. */
  readonly goldShare: number;
}
