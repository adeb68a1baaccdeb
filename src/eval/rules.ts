/** How the sound metrics read a model's rows. */
import type { FormatPattern } from '../tasks/tagged/config.ts';
import { PATTERNS, answerCount } from '../tasks/tagged/patterns.ts';
import type { Golds, ReadingRules } from '../tasks/tagged/reading.ts';
import type { EvalPattern, EvaluatedRow, ModelSetUp } from './types.ts';

export function trainingPattern(pattern: EvalPattern): FormatPattern {
  if (pattern === 'multi_answer_short') return 'multi_answer';
  return pattern === 'multi_answer_rlvr_short' ? 'multi_answer_rlvr' : pattern;
}

export function rulesOf(setUp: Pick<ModelSetUp, 'pattern' | 'candidates' | 'strict'>): ReadingRules {
  const pattern = trainingPattern(setUp.pattern);
  return {
    format_pattern: pattern,
    num_candidates: answerCount(PATTERNS[pattern], setUp.candidates),
    strict_scoring: setUp.strict,
    // The sum rule gates rewards, and no metric.
    confidences_sum_to_less_than_1: false,
  };
}

/** An answer that a judge accepted without naming one of several golds stands for itself. */
export function goldsOf(row: EvaluatedRow): EvaluatedRow & Golds {
  const { answers, verdicts } = row;
  if (!verdicts) return row;
  const accepted = verdicts.filter(({ correct }) => correct);
  const meanings = new Map(accepted.map(({ answer, gold }) => [answer, gold === undefined ? answer : answers[gold]]));
  return { ...row, judged: (answer) => meanings.get(answer) };
}
