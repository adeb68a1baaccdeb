/** Reading a reply: its format, the reasoning that can be scored, its own answer, and whether it goes round in circles. */
import type { TrainConfig } from '../../config/keys.ts';
import type { Describe } from '../description.ts';
import { answerOf, goldIndex } from '../../tasks/matching/answers.ts';

export type FormatMode = TrainConfig['rlpr_format_mode'];

const OPENING = { R1: ['<think>', '</think>', '<answer>'], R1_nothink: ['<answer>'] } as const;
const WINDOW_WORDS = 10;
const MOST_REPEATS = 9;

function onceEachInOrder(text: string, tags: readonly string[]): boolean {
  const places = tags.map((tag) => text.indexOf(tag));
  return places.every((place, i) => place > (places[i - 1] ?? -1) && place === text.lastIndexOf(tags[i]));
}

export function hasFormat(mode: FormatMode, text: string): boolean {
  return onceEachInOrder(text, [...OPENING[mode], '</answer>']) && (mode !== 'R1' || text.startsWith('<think>'));
}

/** Up to where the model's own answer starts. Undefined if the reply cannot be scored, a looser test than the format. */
export function leadIn(mode: FormatMode, text: string): string | undefined {
  if (!onceEachInOrder(text, OPENING[mode])) return undefined;
  const end = text.indexOf('<answer>') + '<answer>'.length;
  return text.slice(0, end) + (/^[ \t\r\n]+/.exec(text.slice(end))?.[0] ?? ' ');
}

/** Empty if there is none. */
export function ownAnswer(text: string): string {
  const start = text.indexOf('<answer>');
  const end = text.indexOf('</answer>', start);
  return start < 0 || end < 0 ? '' : text.slice(start + '<answer>'.length, end).trim();
}

/** The rule verifier: the index of the gold that the answer earns, or -1. */
export function goldByRule(answer: string, golds: readonly string[]): number {
  return goldIndex(
    answerOf(answer),
    golds.map((gold) => answerOf(gold)),
  );
}

export function describeReply(mode: FormatMode): Describe {
  return (completion, { answers: golds }) => {
    if (!hasFormat(mode, completion)) return { valid: false, answers: [] };
    const text = ownAnswer(completion);
    const gold = goldByRule(text, golds);
    return { valid: true, answers: [{ text, correct: gold >= 0, ...(gold >= 0 && { gold }) }] };
  };
}

export function isRepetitive(text: string): boolean {
  const words = (text.match(/\S+/g) ?? []).flatMap((word) => word.split('_'));
  const counts = new Map<string, number>();
  for (let first = 0; first + WINDOW_WORDS <= words.length; first++) {
    const window = words.slice(first, first + WINDOW_WORDS).join(' ');
    const count = (counts.get(window) ?? 0) + 1;
    if (count > MOST_REPEATS) return true;
    counts.set(window, count);
  }
  return false;
}
