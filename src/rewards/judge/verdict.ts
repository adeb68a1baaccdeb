/** The one reader of what a judge says. A reply with no verdict is neither a yes nor a no. */
import { sum } from '../../base/statistics.ts';

export interface Candidate {
  readonly token: string;
  readonly logprob: number;
}

/** Past any space, quote, emphasis or label before it. "Yes or no" repeats the question, and decides nothing. */
const VERDICT =
  /^[^\p{L}\p{N}]*(?:(?:final )?(?:answer|verdict)\W+)?(yes|no)(?![\p{L}\p{N}]|-\p{L}| ?(?:\/|or|and) ?(?:yes|no)\b)/iu;

/** Below this probability together, the two words were not what the model was about to write. */
const LEAST_MASS = 0.01;

/** Empty if the reasoning never ended. Some templates open it in the prompt, so that only its end is in the reply. */
export function afterReasoning(reply: string): string {
  const rest = reply.split(/<\/(?:think|thinking|thought)>/).at(-1)!;
  return /^\s*<(?:think|thinking|thought)>/.test(rest) ? '' : rest;
}

export interface WrittenVerdict {
  readonly isYes: boolean;
  /** What follows the word. */
  readonly rest: string;
}

function opening(text: string): WrittenVerdict | undefined {
  const match = VERDICT.exec(text);
  return match ? { isYes: match[1].toLowerCase() === 'yes', rest: text.slice(match[0].length) } : undefined;
}

/** The first word after any reasoning, or else a last line that holds nothing but the verdict. */
export function verdictIn(reply: string, isCutOff = false): WrittenVerdict | undefined {
  const text = afterReasoning(reply).trim();
  const last = isCutOff ? undefined : opening(text.slice(text.lastIndexOf('\n') + 1));
  return opening(text) ?? (last && !/[\p{L}?]/u.test(last.rest) ? last : undefined);
}

/** P(yes) / (P(yes) + P(no)). Undefined unless the two words have `leastMass` between them. */
export function yesAmong(candidates: readonly Candidate[], leastMass = 0): number | undefined {
  const [yes, no] = [true, false].map((isYes) =>
    sum(candidates.filter(({ token }) => opening(token)?.isYes === isYes).map(({ logprob }) => Math.exp(logprob))),
  );
  return yes + no > leastMass ? yes / (yes + no) : undefined;
}

/** By the candidates for the reply's first word. After reasoning, or without them, the verdict alone gives 1 or 0. */
export function yesIn(reply: string, isCutOff: boolean, firstWord: readonly Candidate[] = []): number | undefined {
  const verdict = verdictIn(reply, isCutOff);
  const beginsAtOnce = reply.trim() !== '' && afterReasoning(reply) === reply;
  return (beginsAtOnce ? yesAmong(firstWord, LEAST_MASS) : undefined) ?? (verdict && Number(verdict.isYes));
}
