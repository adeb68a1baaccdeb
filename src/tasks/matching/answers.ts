/** When two answers are the same answer: by the studio's matcher or, with `strict_scoring` off, as in the paper's code. */
import { meaningOf, type Meaning } from '../../base/answers/key.ts';
import { unwrap } from '../../base/answers/spelling.ts';
import { words } from '../python.ts';
import { matches } from './match.ts';

/** On maths data the paper's code asks Math-Verify, which the matcher stands in for. */
export function comparesByValue(strict: boolean, source: string | undefined): boolean {
  return strict || /math/i.test(source ?? '');
}

const ASCII_PUNCTUATION = /[!-/:-@[-`{-~]/g;
// JavaScript's \b knows only ASCII letters, and would find the article "a" in "théa".
const ARTICLE = /(?<![\p{L}\p{N}])(?:an?|the)(?![\p{L}\p{N}])/gu;

/** The paper's rule, under which 1.5 is 15 and O+ is O-. */
export function normalise(text: string): string {
  return words(text.toLowerCase().replace(ASCII_PUNCTUATION, '').replace(ARTICLE, ' ')).join(' ');
}

export interface Answer {
  readonly text: string;
  /** Equal for duplicates. */
  readonly key: string;
  /** Absent under the paper's rule. */
  readonly meaning?: Meaning;
}

export function answerOf(text: string, byValue = true): Answer {
  const meaning = byValue ? meaningOf(text) : undefined;
  return { text, key: meaning?.key ?? normalise(text), meaning };
}

export function sameAnswer(a: Answer, b: Answer): boolean {
  return a.key === b.key;
}

/** `B. Whale` earns a row whose reference answers are that letter and that text. */
const LETTERED = /^\(?([A-Z])[).:] (?![A-Z]$)(.+)$/;

/** The index of the reference answer that the answer earns, or -1. `prepareToMatch` must have seen the reference answers. */
export function indexOfReference(answer: Answer, references: readonly Answer[]): number {
  const index = indexAmong(answer, references);
  const option = index < 0 && answer.meaning && LETTERED.exec(unwrap(answer.text));
  return option && references.some(({ text }) => text === option[1])
    ? indexAmong(answerOf(option[2]), references)
    : index;
}

/** The same, from text. */
export function referenceIndex(answer: string, references: readonly string[]): number {
  const accepted = references.map((reference) => answerOf(reference));
  return indexOfReference(answerOf(answer), accepted);
}

function indexAmong(answer: Answer, references: readonly Answer[]): number {
  if (answer.text === '') return -1;
  const { meaning } = answer;
  const exact = references.findIndex((reference) => sameAnswer(answer, reference));
  return exact >= 0 || !meaning
    ? exact
    : references.findIndex((reference) => reference.meaning && matches(meaning, reference.meaning));
}

/** Groups any number of answers by `sameAnswer`. */
export class AnswerIndex {
  private readonly firsts = new Map<string, Answer>();

  /** The first answer seen that is the same as this one: itself, if it is new. */
  first(answer: Answer): Answer {
    if (!this.firsts.has(answer.key)) this.firsts.set(answer.key, answer);
    return this.firsts.get(answer.key) ?? answer;
  }
}

/** Without those that repeat an earlier one. */
export function distinctAnswers(answers: readonly Answer[]): Answer[] {
  const index = new AnswerIndex();
  return [...new Set(answers.map((answer) => index.first(answer)))];
}
