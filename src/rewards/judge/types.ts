/** A judge answers questions about a model's answers. It is a model on our engine, or one behind an HTTP endpoint. */
import { sum } from '../../base/statistics.ts';
import type { ChatMessage } from '../../model/types.ts';

/** Safe to store: an endpoint's key travels apart from it. */
export type JudgeChoice =
  | { readonly kind: 'local'; readonly model: string }
  | { readonly kind: 'endpoint'; readonly baseUrl: string; readonly model: string };

export interface Question {
  readonly messages: readonly ChatMessage[];
  /** Of the answer. An endpoint's model that reasons first is given more. */
  readonly maxTokens: number;
  /** Asks for `Reply.yes`. */
  readonly isYesOrNo?: boolean;
  /** The verdict is written out, so that more can follow it, and `Reply.yes` is 1 or 0. */
  readonly isWritten?: boolean;
}

export interface Reply {
  readonly text: string;
  /** It ran out of tokens. */
  readonly isCutOff?: boolean;
  /** P(yes) / (P(yes) + P(no)). Undefined unless it was asked for, and the reply says one or the other. */
  readonly yes?: number;
  readonly promptTokens: number;
  readonly completionTokens: number;
}

export interface JudgeUsage {
  /** Questions that reached the model. Those that the cache answered are not among them. */
  readonly requests: number;
  readonly promptTokens: number;
  readonly completionTokens: number;
}

/** Decodes greedily where the model allows it, and replies in the order of the questions. It throws rather than make a reply up. */
export type AskModel = (questions: readonly Question[], signal?: AbortSignal) => Promise<Reply[]>;

export function totalUsage(parts: readonly JudgeUsage[]): JudgeUsage {
  const total = (key: keyof JudgeUsage): number => sum(parts.map((part) => part[key]));
  return {
    requests: total('requests'),
    promptTokens: total('promptTokens'),
    completionTokens: total('completionTokens'),
  };
}
