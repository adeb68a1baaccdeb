/** What an answer says, whichever way it is written. */
import { mathsOf, type Maths } from './maths.ts';
import { spelled, unwrap, withoutArticle } from './spelling.ts';

export interface Meaning {
  /** Equal for answers that say the same, as far as that shows without algebra. */
  readonly key: string;
  /** With and without a leading article. */
  readonly spellings: readonly string[];
  readonly maths?: Maths;
  /** Maths books add a unit that the question has named, as in `5\text{ cm}`. In `5 mg`, it is part of the answer. */
  readonly isTypeset: boolean;
}

/** A run reads the same few answers many times over, which took longer than a small model's step. */
const remembered = new Map<string, Meaning>();
const MOST_REMEMBERED = 4096;
const LONGEST_REMEMBERED = 200;

export function meaningOf(answer: string): Meaning {
  if (answer.length > LONGEST_REMEMBERED) return read(answer);
  if (remembered.size === MOST_REMEMBERED) remembered.clear();
  const meaning = remembered.get(answer) ?? read(answer);
  remembered.set(answer, meaning);
  return meaning;
}

function read(answer: string): Meaning {
  const text = unwrap(answer) || answer;
  const spellings = [withoutArticle(text), text].map(spelled);
  const maths = mathsOf(text);
  return { key: maths?.key ?? spellings[0], spellings, maths, isTypeset: /\\(?:text|mbox|mathrm)/.test(answer) };
}

/** Two labels are one label when their keys are equal. */
export function answerKey(answer: string): string {
  return meaningOf(answer).key;
}
