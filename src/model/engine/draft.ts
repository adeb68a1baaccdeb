import { withOpening } from '../think-tag.ts';
import type { Tokenizer } from '../types.ts';
import { GrammarCursor, idsOf, type Grammar } from './grammar.ts';
import type { Prompt } from './image-rows.ts';

export interface RolloutRequest extends Prompt {
  /** With a token's position, this decides the draw; which rollouts share a wave does not. */
  readonly key: number;
  /** Where it has less room than the others. */
  readonly maxTokens?: number;
}

export interface CompletionRules {
  readonly maxTokens: number;
  readonly stopIds: readonly number[];
  /** Ends a completion before a stop id does. See `stoppingAt`. */
  readonly hasEnded?: (completionIds: readonly number[]) => boolean;
  readonly grammar?: Grammar;
}

export interface Completion {
  /** Forced tokens and the stop id included. */
  readonly completionIds: readonly number[];
  /** After temperature and grammar, before penalty and cut-offs; 0 where forced. */
  readonly logprobs: readonly number[];
  /** Over the tokens that were not forced; 0 if there were none. */
  readonly meanEntropy: number;
  readonly truncated: boolean;
}

export function roomOf(request: RolloutRequest, { maxTokens }: CompletionRules): number {
  return Math.min(request.maxTokens ?? maxTokens, maxTokens);
}

/** A stop id need not be a special token, but it is never part of the text. */
export function completionText(tokenizer: Tokenizer, { completionIds }: Completion): string {
  return withOpening(tokenizer, tokenizer.decode(completionIds.filter((id) => !tokenizer.stopIds.includes(id))));
}

/** As with transformers' `stop_strings`, a completion ends with the token that finishes one, and keeps it. */
export function stoppingAt(
  tokenizer: Pick<Tokenizer, 'decode'>,
  stops: readonly string[] | null,
): CompletionRules['hasEnded'] {
  if (!stops) return undefined;
  // A token has at least one byte, and a UTF-16 unit at most three. One more, since a decoder may strip the first token's space.
  const tail = 3 * Math.max(...stops.map(({ length }) => length)) + 1;
  return (ids) => {
    const text = tokenizer.decode(ids.slice(-tail));
    return stops.some((stop) => text.includes(stop));
  };
}

/** A rollout while it is being written. */
export class Draft {
  /** Prompt and completion. */
  readonly ids: number[];
  readonly cursor?: GrammarCursor;
  private readonly logprobs: number[] = [];
  private entropy = 0;
  private freeTokens = 0;
  private stopped = false;
  private told = 0;

  constructor(
    readonly request: RolloutRequest,
    private readonly rules: CompletionRules,
  ) {
    this.ids = [...request.promptIds];
    this.cursor = rules.grammar && new GrammarCursor(rules.grammar);
    this.appendForced();
  }

  /** Tokens that it may still take. */
  get room(): number {
    return this.stopped ? 0 : roomOf(this.request, this.rules) - this.logprobs.length;
  }

  append(id: number, logprob: number, entropy: number): void {
    const forced = this.cursor?.allowed().size === 1;
    this.cursor?.advance(id);
    this.ids.push(id);
    this.logprobs.push(forced ? 0 : logprob);
    const { stopIds, hasEnded } = this.rules;
    this.stopped = stopIds.includes(id) || (hasEnded?.(this.ids.slice(this.request.promptIds.length)) ?? false);
    if (forced) return;
    this.entropy += entropy;
    this.freeTokens++;
  }

  /** Takes every token up to the grammar's next choice, with no model. */
  appendForced(): void {
    while (this.room > 0) {
      const allowed = this.cursor?.allowed();
      if (allowed?.size !== 1) return;
      this.append(idsOf(allowed)[0], 0, 0);
    }
  }

  /** The completion's tokens since the last call. */
  takeUntold(): number[] {
    const ids = this.ids.slice(this.request.promptIds.length + this.told);
    this.told += ids.length;
    return ids;
  }

  completion(): Completion {
    return {
      completionIds: this.ids.slice(this.request.promptIds.length),
      logprobs: this.logprobs,
      meanEntropy: this.entropy / Math.max(this.freeTokens, 1),
      truncated: !this.stopped,
    };
  }
}
