/** From a reply to a question that asks for yes or no, to P(yes) / (P(yes) + P(no)). */
import { sum } from '../base/statistics.ts';

export interface Candidate {
  readonly token: string;
  readonly logprob: number;
}

/** Past any space, quote or emphasis that comes before it. */
function wordOf(text: string): string | undefined {
  return /^[^\p{L}\p{N}]*(yes|no)(?![\p{L}\p{N}])/iu.exec(text)?.[1].toLowerCase();
}

/** Undefined if neither word is among them. */
export function yesAmong(candidates: readonly Candidate[]): number | undefined {
  const [yes, no] = ['yes', 'no'].map((word) =>
    sum(candidates.filter(({ token }) => wordOf(token) === word).map(({ logprob }) => Math.exp(logprob))),
  );
  return yes + no > 0 ? yes / (yes + no) : undefined;
}

/** By the candidates for the reply's first word. A server that gives none leaves only the word itself: 1 or 0. */
export function yesIn(text: string, firstWord: readonly Candidate[] = []): number | undefined {
  const word = wordOf(text);
  return yesAmong(firstWord) ?? (word === undefined ? undefined : Number(word === 'yes'));
}
