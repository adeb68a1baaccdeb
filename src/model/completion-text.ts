/** A completion's text, token by token. A token may end inside a character, so none is decoded alone. */
import { afterPrompt, mayRepeatOpening, withOpening } from './think-tag.ts';
import type { Tokenizer } from './types.ts';

/** A completion's text while its tokens arrive. */
export class TextStream {
  readonly ids: number[] = [];
  private readonly tokenizer: Pick<Tokenizer, 'decode' | 'stopIds' | 'opening'>;

  constructor(tokenizer: TextStream['tokenizer'], promptIds?: readonly number[]) {
    this.tokenizer = promptIds ? afterPrompt(tokenizer, promptIds) : tokenizer;
  }

  get hasStopped(): boolean {
    return this.tokenizer.stopIds.includes(this.ids.at(-1) ?? -1);
  }

  /** A token may end within a character, which is held back until it is whole. */
  get text(): string {
    if (this.hasStopped) return withOpening(this.tokenizer, this.tokenizer.decode(this.ids.slice(0, -1)));
    const written = this.tokenizer.decode(this.ids).replace(/\uFFFD{1,3}$/, '');
    return mayRepeatOpening(this.tokenizer, written) ? '' : withOpening(this.tokenizer, written);
  }

  add(ids: readonly number[]): void {
    this.ids.push(...ids);
  }
}

/** Decoders treat the first token specially (they may strip its space), so each is decoded behind a few others. */
const CONTEXT = 2;
/** A character has at most four bytes, but the token that ends one may also start the next. */
const MOST_PENDING = 32;

/**
 * How many UTF-16 units of `text` each token completes. They add up to its length. A token that ends inside a
 * character has 0, and the one that finishes it has all since; so has a stop token 0.
 */
export function tokenLengths(decode: Tokenizer['decode'], ids: readonly number[], text: string): number[] {
  const lengths = ids.map(() => 0);
  let [context, pending, offset, last] = [0, 0, 0, 0];
  let before = '';
  for (let index = 0; index < ids.length; index++) {
    const piece = decode(ids.slice(context, index + 1)).slice(before.length);
    const isWhole = piece !== '' && text.startsWith(piece, offset);
    if (!isWhole && index - pending < MOST_PENDING) continue;
    if (isWhole) [lengths[index], offset, last] = [piece.length, offset + piece.length, index];
    // The context starts where a piece did, so never inside a character.
    if (index + 1 - context > CONTEXT) context = pending;
    pending = index + 1;
    before = decode(ids.slice(context, pending));
  }
  if (ids.length > 0) lengths[last] += text.length - offset;
  return lengths;
}
