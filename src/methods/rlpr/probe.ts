/** A reference answer, put after some text so that the policy's probability of its tokens can be read. */
import { mean, sum } from '../../base/statistics.ts';
import { tokenLengths } from '../../model/completion-text.ts';
import type { Prompt } from '../../model/engine/image-rows.ts';
import type { Sequence } from '../../model/policy.ts';
import { openingOf } from '../../model/think-tag.ts';
import type { Tokenizer } from '../../model/types.ts';
import type { ProbedPiece } from '../../rewards/reward.ts';
import { leadIn } from '../../tasks/think-answer.ts';
import type { RlprConfig } from './config.ts';

/** Its completion is the tokens to score. */
export interface Probe extends Sequence {
  /** The text that each of them completes. It is empty for one that ends inside a character. */
  readonly texts: readonly string[];
}

export type ProbeRules = Pick<RlprConfig, 'rlpr_format_mode' | 'rlpr_score_next_token'>;
type Coder = Pick<Tokenizer, 'encode' | 'decode'>;

/** A character has at most four bytes, and the first token that is decoded may lose its space. */
const SPARE_TOKENS = 8;

/**
 * The whole text is tokenised afresh, and a token counts if it overlaps the reference, so one that also holds some of
 * the text before or after it does. The stop token that would follow changes no earlier token, and is left off.
 */
function probeOf(
  tokenizer: Coder,
  rules: ProbeRules,
  before: string,
  reference: string,
  after: string,
): Probe | undefined {
  const ids = tokenizer.encode(before + reference + after);
  // There is at most a token a byte, so the reference lies within this tail.
  const offset = Math.max(1, ids.length - new TextEncoder().encode(reference + after).length - SPARE_TOKENS);
  const tail = ids.slice(offset);
  const text = tokenizer.decode(tail);
  const lengths = tokenLengths((some) => tokenizer.decode(some), tail, text);
  // A tokenizer may normalise the reference, or read a special token in it.
  const written = text.endsWith(reference + after)
    ? reference + after
    : tokenizer.decode(tokenizer.encode(reference + after));
  const [start, end] = [text.length - written.length, text.length - after.length];

  const texts: string[] = [];
  let [first, last, place] = [-1, -1, 0];
  lengths.forEach((length, token) => {
    // One that completes nothing lies where the next one that does.
    const reach = length || (lengths.find((later, i) => i > token && later > 0) ?? 0);
    if (place < end && place + reach > start) [first, last] = [first < 0 ? token : first, token];
    texts.push(text.slice(place, (place += length)));
  });
  if (first < 0 || start >= end) return undefined;
  const stop = last + (rules.rlpr_score_next_token ? 2 : 1);
  return {
    promptIds: ids.slice(0, offset + first),
    completionIds: tail.slice(first, stop),
    texts: texts.slice(first, stop),
  };
}

/** In place of the reply's own answer. `prompt` is the chat template's text. Undefined if the reply cannot be scored. */
export function afterReasoning(
  tokenizer: Coder,
  rules: ProbeRules,
  prompt: string,
  reply: string,
  reference: string,
): Probe | undefined {
  const reasoning = leadIn(rules.rlpr_format_mode, reply);
  if (reasoning === undefined) return undefined;
  // A reply starts with the prompt's think tag, if it has one.
  const before = prompt.slice(0, prompt.length - openingOf(prompt).length) + reasoning;
  return probeOf(tokenizer, rules, before, reference, ' </answer>');
}

/** For the baseline: straight after the prompt, with no tags. */
export function withoutReasoning(
  tokenizer: Coder,
  rules: ProbeRules,
  prompt: string,
  reference: string,
): Probe | undefined {
  return probeOf(tokenizer, rules, `${prompt} `, reference, ' ');
}

export function aggregate(name: RlprConfig['rlpr_aggregation'], logprobs: readonly number[]): number {
  switch (name) {
    case 'mean':
      return mean(logprobs.map(Math.exp));
    case 'geometric_mean':
      return Math.exp(mean(logprobs));
    case 'product':
      return Math.exp(sum(logprobs));
    case 'mean_log':
      return mean(logprobs);
  }
}

export function piecesOf({ texts }: Probe, logprobs: readonly number[]): ProbedPiece[] {
  let first = 0;
  return texts.flatMap((text, token) => {
    if (text === '') return [];
    const probability = aggregate('mean', logprobs.slice(first, (first = token + 1)));
    return { text, probability: Number(probability.toPrecision(4)) };
  });
}

/** Each probe's log-probabilities, from one call, so that those with a common prefix share its computation. */
export async function readProbes(
  probes: readonly (Probe | undefined)[],
  maxTokens: number,
  logprobs: (sequences: readonly Sequence[]) => Promise<{ readonly logprobs: Float32Array }[]>,
): Promise<(number[] | undefined)[]> {
  const fitting = probes.filter(
    (probe): probe is Probe => !!probe && probe.promptIds.length + probe.completionIds.length <= maxTokens,
  );
  const scores = fitting.length > 0 ? await logprobs(fitting) : [];
  const found = new Map<Probe | undefined, number[]>(fitting.map((probe, i) => [probe, [...scores[i].logprobs]]));
  return probes.map((probe) => found.get(probe));
}

/**
 * A probe is made from text. This puts in its prompt's images, which lie before all that the prompt has in common, at its
 * end, with the prompt that shows them.
 */
export function withImagesOf(shown: Prompt, textIds: readonly number[], probe: Probe | undefined): Probe | undefined {
  const { promptIds, images } = shown;
  if (!probe || !images) return probe;
  let common = 0;
  while (common < textIds.length && textIds.at(-1 - common) === promptIds.at(-1 - common)) common++;
  const head = promptIds.slice(0, promptIds.length - common);
  return { ...probe, images, promptIds: [...head, ...probe.promptIds.slice(textIds.length - common)] };
}
