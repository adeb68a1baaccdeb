/** What each format pattern asks for. K is `num_candidates`. */
import type { FormatPattern } from './config.ts';

export interface Pattern {
  /** `multi` numbers its K answers. `single` and `legacy` have one, and `legacy` is checked more loosely. */
  readonly family: 'multi' | 'single' | 'legacy';
  readonly hasConfidence: boolean;
  /** Where the analysis stands, if there is one. */
  readonly analysis?: 'before answers' | 'before confidences' | 'last';
}

export const PATTERNS: Readonly<Record<FormatPattern, Pattern>> = {
  multi_answer: { family: 'multi', hasConfidence: true, analysis: 'last' },
  multi_answer_no_analysis: { family: 'multi', hasConfidence: true },
  multi_answer_rlvr: { family: 'multi', hasConfidence: false },
  rlcr_single_answer: { family: 'single', hasConfidence: true, analysis: 'before confidences' },
  rlvr_single_answer: { family: 'single', hasConfidence: false },
  ta: { family: 'legacy', hasConfidence: false },
  tac: { family: 'legacy', hasConfidence: true },
  tabc: { family: 'legacy', hasConfidence: true, analysis: 'before confidences' },
  tbac: { family: 'legacy', hasConfidence: true, analysis: 'before answers' },
};

/** How many answers one completion holds. */
export function answerCount(pattern: Pattern, candidates: number | null): number {
  return pattern.family === 'multi' ? (candidates ?? 1) : 1;
}

/** `answer1` .. `answerK`, or plain `answer` when there is one. */
export function tagNames(name: 'answer' | 'confidence', count: number): string[] {
  return count === 1 ? [name] : numberedTags(name, count);
}

export function numberedTags(name: 'answer' | 'confidence', count: number): string[] {
  return Array.from({ length: count }, (_, index) => `${name}${index + 1}`);
}
