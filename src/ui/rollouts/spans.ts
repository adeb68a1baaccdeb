import type { RolloutText, Tokens } from '../../runs/folder/shown.ts';

/** The least stretch of a completion that is both whole tokens and whole characters. */
export interface Span {
  /** Empty for the token that ended the completion. */
  readonly text: string;
  readonly tokens: number;
  /** Of its tokens together. Undefined when a grammar forced them all. */
  readonly probability?: number;
}

const graphemes = new Intl.Segmenter();

/** A character, as a reader counts them, may take several tokens: its bytes, or a letter and its accent. */
export function spansOf(text: RolloutText['text'], { lengths, logprobs }: Tokens): Span[] {
  const starts = new Set([text.length]);
  for (const { index } of graphemes.segment(text)) starts.add(index);
  const spans: Span[] = [];
  let [first, start, end] = [0, 0, 0];
  lengths.forEach((length, index) => {
    end += length;
    if (index < lengths.length - 1 && (length === 0 || !starts.has(end))) return;
    const drawn = logprobs.slice(first, index + 1).filter((logprob) => logprob !== null);
    const probability = drawn.length > 0 ? Math.exp(drawn.reduce((total, each) => total + each)) : undefined;
    spans.push({ text: text.slice(start, end), tokens: index + 1 - first, probability });
    [first, start] = [index + 1, end];
  });
  return spans;
}

/** The least probability of each shade, from the palest. */
export const SHADES = [0.9, 0.6, 0.3, 0.1, 0];

export function shadeOf({ probability }: Span): number | 'forced' {
  return probability === undefined ? 'forced' : SHADES.findIndex((least) => probability >= least);
}
