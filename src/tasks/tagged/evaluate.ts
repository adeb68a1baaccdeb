/** A run's held-out scores: the sound metrics, and what the charts draw. */
import { sum } from '../../base/statistics.ts';
import { reliabilityBins } from '../metrics/calibration.ts';
import { distinctHistogram, massByRank, tally } from '../metrics/diversity.ts';
import { valuesOf } from '../metrics/statistic.ts';
import type { Evaluation, Group } from '../task.ts';
import { answersOf, candidatesOf, readCases, type Case } from './cases.ts';
import type { TaggedConfig } from './config.ts';
import type { AnswerMass, MultiAnswerDetail } from './detail.ts';
import { soundStatistics } from './sound-metrics.ts';

const MOST_ANSWERS_SHOWN = 50;

export function evaluateGroups(config: TaggedConfig, groups: readonly Group[]): Evaluation<MultiAnswerDetail> {
  const cases = readCases(
    config,
    groups.map(({ row, rollouts }) => ({
      row,
      outputs: rollouts.map(({ text, completionIds }) => ({ text, tokens: completionIds.length })),
    })),
  );
  return {
    metrics: valuesOf(soundStatistics(config, cases), cases.length),
    detail: detailOf(cases, config.constrained_decoding),
  };
}

export function detailOf(cases: readonly Case[], guided: boolean): MultiAnswerDetail {
  const outputs = cases.flatMap((each) => each.outputs);
  const answers = cases.map(answersOf);
  const mass = massOnEachAnswer(cases);
  return {
    cases: cases.length,
    outputs: outputs.length,
    guided,
    reliability: reliabilityBins(outputs.flatMap(({ forecasts }) => forecasts)).map((bin) =>
      bin.count > 0 ? bin : { ...bin, confidence: null, accuracy: null },
    ),
    distinctAnswers: distinctHistogram(answers),
    answerMass: mass.slice(0, MOST_ANSWERS_SHOWN),
    otherMass: sum(mass.slice(MOST_ANSWERS_SHOWN).map(({ share }) => share)),
    massByRank: massByRank(answers),
  };
}

function massOnEachAnswer(cases: readonly Case[]): AnswerMass[] {
  const given = cases.flatMap(candidatesOf);
  const golds = cases.flatMap((each) => each.golds);
  const timesCorrect = new Map(tally(given.filter(({ correct }) => correct).map(({ answer }) => answer)));
  const timesGold = new Map(tally(golds));
  return tally(given.map(({ answer }) => answer)).map(([answer, count]) => ({
    answer: answer.text,
    share: count / given.length,
    correctShare: (timesCorrect.get(answer) ?? 0) / given.length,
    goldShare: (timesGold.get(answer) ?? 0) / Math.max(1, golds.length),
  }));
}
