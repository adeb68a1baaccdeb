/** How an output is read: as in training for the sound metrics, and leniently as the multi-answer paper's code does. */
import { parseNumeral, strip } from '../tasks/python.ts';
import { answerCount, PATTERNS, type FormatPattern } from '../tasks/tagged/config.ts';
import type { JudgedReferences, ReadingRules } from '../tasks/tagged/reading.ts';
import { lastElement } from '../tasks/tagged/tags.ts';
import type { Description } from '../tasks/task.ts';
import type { EvalPattern, EvaluatedRow, Output, TaggedSetUp } from './types.ts';

export function trainingPattern(pattern: EvalPattern): FormatPattern {
  if (pattern === 'multi_answer_short') return 'multi_answer';
  return pattern === 'multi_answer_rlvr_short' ? 'multi_answer_rlvr' : pattern;
}

export function readingRules(setUp: Pick<TaggedSetUp, 'pattern' | 'candidates' | 'strict'>): ReadingRules {
  const pattern = trainingPattern(setUp.pattern);
  return {
    format_pattern: pattern,
    num_candidates: answerCount(PATTERNS[pattern], setUp.candidates),
    strict_scoring: setUp.strict,
    // The sum rule gates rewards, and no metric.
    confidences_sum_to_less_than_1: false,
  };
}

/** An answer that a judge accepted without naming one of several reference answers stands for itself. */
export function referencesOf(row: EvaluatedRow): EvaluatedRow & JudgedReferences {
  const { answers, verdicts } = row;
  if (!verdicts) return row;
  const accepted = verdicts.filter(({ correct }) => correct);
  const meanings = new Map(accepted.map(({ answer, gold }) => [answer, gold === undefined ? answer : answers[gold]]));
  return { ...row, judged: (answer) => meanings.get(answer) };
}

/** What a plain task made of an output, with the judge's word on its answers if there is a judge. */
export function descriptionOf(
  { verdicts }: EvaluatedRow,
  { description = { valid: true, answers: [] } }: Output,
): Description {
  const isAccepted = (text: string): boolean => verdicts?.find(({ answer }) => answer === text)?.correct ?? false;
  if (!verdicts) return description;
  return { ...description, answers: description.answers.map((each) => ({ ...each, correct: isAccepted(each.text) })) };
}

/** With no format gate, the last of each tag, and percentages allowed. */
export interface LenientReading {
  /** In tag order. A gap in the numbers is an empty answer. */
  readonly answers: readonly string[];
  /** Each answer's numbered confidence. */
  readonly confidences: readonly (number | undefined)[];
  /** The last unnumbered confidence. */
  readonly scalar: number | undefined;
}

/** The paper's code would make a list as long as any number that a model writes in a tag. */
const HIGHEST_INDEX = 10_000;
const FIRST_NUMBER = /-?\p{Nd}+(?:\.\p{Nd}+)?/u;
const NUMBERED = {
  answer: /<answer(\d+)>(.*?)<\/answer\1>/gs,
  confidence: /<confidence(\d+)>(.*?)<\/confidence\1>/gs,
};

export function modeOf(pattern: EvalPattern): 'ranked' | 'listed' | 'single' {
  if (!pattern.startsWith('multi_answer')) return 'single';
  return pattern.includes('rlvr') ? 'listed' : 'ranked';
}

export function readLeniently(pattern: EvalPattern, text: string): LenientReading {
  const scalar = scalarConfidence(lastElement(text, 'confidence'));
  if (modeOf(pattern) === 'single') return { answers: [lastElement(text, 'answer')], confidences: [], scalar };
  const answers = numbered('answer', text);
  const stated = numbered('confidence', text);
  return { answers, confidences: answers.map((_, index) => numberedConfidence(stated.at(index) ?? '')), scalar };
}

function numbered(name: keyof typeof NUMBERED, text: string): string[] {
  const found: (string | undefined)[] = [];
  for (const [, digits, content] of text.matchAll(NUMBERED[name])) {
    const index = Number(digits);
    if (index >= 1 && index <= HIGHEST_INDEX) found[index - 1] = strip(content);
  }
  return Array.from(found, (content) => content ?? '');
}

function asShare(value: number | undefined): number | undefined {
  if (value === undefined || value < 0 || value > 100) return undefined;
  return value > 1 ? value / 100 : value;
}

function firstNumber(text: string): number | undefined {
  return parseNumeral(FIRST_NUMBER.exec(text)?.[0] ?? '');
}

export function scalarConfidence(text: string): number | undefined {
  return asShare(parseNumeral(text) ?? firstNumber(text));
}

export function numberedConfidence(text: string): number | undefined {
  return asShare(parseNumeral(text)) ?? asShare(firstNumber(text));
}
