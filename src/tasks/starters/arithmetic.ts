/** Generated questions about two numbers. Most need a calculator, and for the rest it is no help. */
import { toolCall, type ChatMessage } from '../../base/chat.ts';
import { Random } from '../../base/random.ts';
import type { GeneratedSplit, Row } from '../../data/dataset.ts';
import { splitOf } from './sums.ts';

export const LARGEST_TERM = 30;
const COMPARISON_SHARE = 0.25;
const STREAM = 0x5a5;

export interface Question {
  readonly terms: readonly [number, number];
  /** Absent where it asks which is larger. */
  readonly sign?: '+' | '*';
}

/** The pair decides the split, so a held-out one is never seen in the other order, or in another question. */
export function questionOf(split: GeneratedSplit, index: number, sign: Question['sign'], largest: number): Question {
  const random = new Random(STREAM, Number(split === 'train'), index);
  for (;;) {
    const [a, b] = [1 + random.integer(largest), 1 + random.integer(largest)];
    if (a === b || splitOf(Math.min(a, b), Math.max(a, b)) !== split) continue;
    return { terms: [a, b], ...(random.next() >= COMPARISON_SHARE && { sign }) };
  }
}

export function calculatorTurns({ terms: [a, b], sign = '+' }: Question): ChatMessage[] {
  const result = String(sign === '+' ? a + b : a * b);
  return [
    { role: 'assistant', content: '', tool_calls: [toolCall('calculator', { expression: `${a} ${sign} ${b}` })] },
    { role: 'tool', name: 'calculator', content: result },
    { role: 'assistant', content: result },
  ];
}

/** Its replies, which only a warm-up reads, use the calculator just where it helps. */
export function arithmeticRow(question: Question): Row {
  const {
    terms: [a, b],
    sign,
  } = question;
  const replies = sign ? calculatorTurns(question) : [{ role: 'assistant', content: String(Math.max(a, b)) } as const];
  return {
    problem: sign ? `What is ${a} ${sign} ${b}?` : `Which is larger, ${a} or ${b}?`,
    answers: [replies[replies.length - 1].content],
    replies,
  };
}
