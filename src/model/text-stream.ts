import { mayRepeatOpening, withOpening } from './think-tag.ts';
import type { Tokenizer } from './types.ts';

/** A completion's text while its tokens arrive. */
export class TextStream {
  readonly ids: number[] = [];

  constructor(private readonly tokenizer: Pick<Tokenizer, 'decode' | 'stopIds' | 'opening'>) {}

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
