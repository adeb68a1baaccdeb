/** Evo-PI's prompt, and what is read from a reply: its format, its reasoning and whether it is right. */
import type { TrainConfig } from '../../config/keys.ts';
import type { Asking } from '../asking.ts';
import type { Describe } from '../description.ts';
import { askRlpr } from '../rlpr/ask.ts';
import { goldByRule, hasFormat, ownAnswer } from '../rlpr/format.ts';

/** The think-and-answer layout is RLPR's. */
export function withThinkTags(config: TrainConfig): TrainConfig {
  return { ...config, rlpr_format_mode: 'R1', rlpr_template: null };
}

export function askEvoPi(config: TrainConfig): Asking {
  return askRlpr(withThinkTags(config));
}

/** Med-R1's data has its golds inside answer tags. */
export function plainGold(gold: string): string {
  return ownAnswer(gold) || gold;
}

export interface Reading {
  /** The whole reply is a think block and then an answer block. */
  readonly isWellFormed: boolean;
  /** Empty if there is no think block. */
  readonly reasoning: string;
  readonly answer: string;
  /** The index of the gold that the answer matches, or -1. */
  readonly gold: number;
}

export function readReply(reply: string, golds: readonly string[]): Reading {
  const text = reply.trim();
  const [start, end] = [text.indexOf('<think>'), text.indexOf('</think>')];
  const answer = ownAnswer(text);
  return {
    isWellFormed: hasFormat('R1', text) && /<\/think>\s*<answer>/.test(text) && text.endsWith('</answer>'),
    reasoning: start >= 0 && end > start ? text.slice(start + '<think>'.length, end).trim() : '',
    answer,
    gold: goldByRule(answer, golds.map(plainGold)),
  };
}

export const describeEvoPi: Describe = (completion, { answers }) => {
  const { isWellFormed, answer, gold } = readReply(completion, answers);
  const marked = { text: answer, correct: gold >= 0, ...(gold >= 0 && { gold }) };
  return { valid: isWellFormed, answers: isWellFormed ? [marked] : [] };
};

export function ruleRewards({ isWellFormed, gold }: Reading): { accuracy: number; format: number } {
  return { accuracy: Number(gold >= 0), format: Number(isWellFormed) };
}
