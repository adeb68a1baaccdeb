/**
 * Reads a completion once, for every reward and metric. With `strict_scoring` off it reads exactly as the paper's code
 * does, loopholes included; docs/multi-answer.md lists what `strict_scoring` changes.
 */
import type { Row } from '../../data/dataset.ts';
import {
  answerOf,
  comparesByValue,
  distinctAnswers,
  indexOfReference,
  sameAnswer,
  type Answer,
} from '../matching/answers.ts';
import { numpySum, parseFinite } from '../python.ts';
import { PATTERNS, tagNames, type TaggedConfig } from './config.ts';
import {
  afterThinking,
  extractList,
  extractOne,
  extractPairs,
  hasTags,
  lastElement,
  thinksProperly,
  type Extraction,
} from './tags.ts';

export type ReadingRules = Pick<
  TaggedConfig,
  'format_pattern' | 'num_candidates' | 'strict_scoring' | 'confidences_sum_to_less_than_1'
>;

export interface JudgedReferences extends Pick<Row, 'answers' | 'aliases' | 'source'> {
  /** A judge's word, in place of the matching rule: the reference answer that an answer stands for, or undefined if it is wrong. */
  readonly judged?: (answer: string) => string | undefined;
}

export interface Candidate {
  readonly answer: Answer;
  /** Its tag's number, from 0. */
  readonly position: number;
  /** NaN when it has none. */
  readonly confidence: number;
  readonly correct: boolean;
  /** What a correct candidate is credited with. Of several names for one answer, it is the first. */
  readonly reference?: Answer;
}

export interface Reading {
  /** Whether the completion is valid for its pattern. If not, `candidates` and `forecasts` are empty. */
  readonly valid: boolean;
  /** What accuracy judges: by falling confidence, and in tag order among equals. */
  readonly candidates: readonly Candidate[];
  /** What the Brier score judges, ranked likewise. These are the candidates, unless a loose reading parts the two. */
  readonly forecasts: readonly Candidate[];
  /** No two answers that were found are duplicates. */
  readonly unique: boolean;
  /** All K answers were found, valid or not. */
  readonly complete: boolean;
  /** K unique answers with numeric confidences, within the sum rule if it is on. */
  readonly meetsConstraint: boolean;
  /** The last unnumbered confidence, if it is a number. */
  readonly lastConfidence: number | undefined;
}

const SUM_TOLERANCE = 1e-9;

export function readCompletion(rules: ReadingRules, completion: string, references: JudgedReferences): Reading {
  const { num_candidates: count, strict_scoring: strict } = rules;
  const text = strict ? afterThinking(completion) : completion;
  const withConfidences = count === null || count === 1 ? extractOne(text) : extractPairs(text, count);
  const stated = PATTERNS[rules.format_pattern].family === 'multi' ? withConfidences : extractOne(text);
  const found = extractCandidates(rules, text, stated);
  const valid = isValid(rules, completion, text, found);
  const candidates = valid && found ? judge(strict, found, references) : [];

  return {
    valid,
    candidates,
    forecasts:
      valid && stated && inRange(stated) ? (stated === found ? candidates : judge(strict, stated, references)) : [],
    unique: found !== undefined && areUnique(strict, found.answers),
    complete: found?.answers.length === count,
    meetsConstraint:
      count !== null && withConfidences !== undefined && meetsConstraint(rules, withConfidences, references),
    lastConfidence: parseFinite(lastElement(text, 'confidence')),
  };
}

/** Where several answers are right, each can be near certain. The paper's code holds those to the rule too. */
export function hasSumRule(rules: ReadingRules, { answers, aliases }: JudgedReferences): boolean {
  const hasOneAnswer = (): boolean =>
    aliases === true || distinctAnswers(answers.map((text) => answerOf(text))).length < 2;
  return rules.confidences_sum_to_less_than_1 ?? (!rules.strict_scoring || hasOneAnswer());
}

export function obeysSumRule(rules: ReadingRules, confidences: readonly number[]): boolean {
  return numpySum(confidences) <= 1 + (rules.strict_scoring ? SUM_TOLERANCE : 0);
}

/** `stated` is what the Brier score reads. Strict scoring has accuracy read the same. */
function extractCandidates(rules: ReadingRules, text: string, stated: Extraction | undefined): Extraction | undefined {
  const { family, hasConfidence } = PATTERNS[rules.format_pattern];
  const count = rules.num_candidates ?? 1;
  if (hasConfidence && rules.strict_scoring) return stated;
  if (family !== 'multi') return { answers: [lastElement(text, 'answer')], confidences: [] };
  return hasConfidence ? extractPairs(text, count) : extractList(text, count);
}

function isValid(rules: ReadingRules, completion: string, text: string, found: Extraction | undefined): boolean {
  const { family, hasConfidence, analysis } = PATTERNS[rules.format_pattern];
  const count = rules.num_candidates;
  if (analysis && !hasTags(text, ['analysis'])) return false;

  if (family === 'legacy') {
    const confidenceHolds = !hasConfidence || isProbability(lastElement(text, 'confidence'));
    return hasTags(completion, ['think']) && hasTags(text, ['answer']) && confidenceHolds;
  }

  if (count === null || !thinksProperly(completion) || !hasTags(text, tagNames('answer', count))) return false;
  if (!hasConfidence) return extractList(text, count) !== undefined;
  const pairs = family === 'multi' ? found : extractOne(text);
  return hasTags(text, tagNames('confidence', count)) && pairs !== undefined && inRange(pairs);
}

function isProbability(text: string): boolean {
  const value = parseFinite(text);
  return value !== undefined && value >= 0 && value <= 1;
}

function inRange({ confidences }: Extraction): boolean {
  return confidences.every(isProbability);
}

function areUnique(strict: boolean, answers: readonly string[]): boolean {
  const distinct = strict
    ? distinctAnswers(answers.map((text) => answerOf(text))).length
    : new Set(answers.map((text) => text.toLowerCase())).size;
  return distinct === answers.length;
}

function meetsConstraint(rules: ReadingRules, extraction: Extraction, references: JudgedReferences): boolean {
  const confidences = extraction.confidences.map(parseFinite);
  return (
    confidences.every((value) => value !== undefined) &&
    (!rules.strict_scoring || inRange(extraction)) &&
    areUnique(rules.strict_scoring, extraction.answers) &&
    (!hasSumRule(rules, references) || obeysSumRule(rules, confidences))
  );
}

/** Ranks the answers and marks each. Under strict scoring, and among aliases, a reference answer is credited once. */
function judge(strict: boolean, { answers, confidences }: Extraction, references: JudgedReferences): Candidate[] {
  const byValue = comparesByValue(strict, references.source);
  const ranked = answers.map((text, position) => ({
    answer: answerOf(text, byValue),
    position,
    confidence: parseFinite(confidences.at(position) ?? '') ?? NaN,
  }));
  if (confidences.length > 0) ranked.sort((a, b) => b.confidence - a.confidence);

  const accepted = references.answers.map((text) => answerOf(text, byValue));
  const referenceOf = (answer: Answer): Answer | undefined => {
    if (!references.judged) return accepted[indexOfReference(answer, accepted)];
    const text = references.judged(answer.text);
    return text === undefined ? undefined : answerOf(text, byValue);
  };
  const claimed: Answer[] = [];
  return ranked.map((candidate) => {
    const match = candidate.answer.text === '' ? undefined : referenceOf(candidate.answer);
    const reference = match && references.aliases ? accepted[0] : match;
    if (!reference || claimed.some((other) => sameAnswer(reference, other))) return { ...candidate, correct: false };
    if (strict || references.aliases) claimed.push(reference);
    return { ...candidate, correct: true, reference };
  });
}
