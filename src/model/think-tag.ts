/**
 * Reasoning models' chat templates end the prompt with `<think>`. That tag counts as the reply's own: it is put before
 * what the model writes, and is neither forced nor taught a second time.
 */
import type { Tokenizer } from './types.ts';

const THINK = '<think>';

/** The tag and the white space after it, if the prompt ends with them. */
export function openingOf(prompt: string): string {
  const place = prompt.lastIndexOf(THINK);
  return place >= 0 && prompt.slice(place).trimEnd() === THINK ? prompt.slice(place) : '';
}

/** The whole reply. A model that writes the tag again does not get two. */
export function withOpening({ opening = '' }: Pick<Tokenizer, 'opening'>, written: string): string {
  return written.trimStart().startsWith(THINK) ? written : opening + written;
}

/** While a reply arrives: whether it is too soon to say if the model is writing the tag again. */
export function mayRepeatOpening({ opening }: Pick<Tokenizer, 'opening'>, written: string): boolean {
  return Boolean(opening) && THINK.startsWith(written.trimStart());
}

/** A piece of a reply as such a model writes it: with no opening tag, and no space before the closing one. */
export function afterOpening({ opening }: Pick<Tokenizer, 'opening'>, piece: string): string {
  return opening ? piece.replace(/^<think>\n?|^ (?=<\/think>)/, '') : piece;
}

/** The tokenizer, with no opening if this prompt does not end with it, as when the reply has been begun for the model. */
export function afterPrompt<Some extends Pick<Tokenizer, 'opening' | 'decode'>>(
  tokenizer: Some,
  promptIds: readonly number[],
): Some {
  const { opening } = tokenizer;
  // A token has at least one of its characters.
  const isOpened = !opening || tokenizer.decode(promptIds.slice(-opening.length)).endsWith(opening);
  return isOpened ? tokenizer : { ...tokenizer, opening: '' };
}
