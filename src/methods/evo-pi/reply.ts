/** Evo-PI's prompt, and what is read from a reply: its format, its reasoning and whether it is right. */
import type { Row } from '../../data/dataset.ts';
import { referenceIndex } from '../../tasks/matching/answers.ts';
import { oneAnswer } from '../../tasks/plain.ts';
import type { Task } from '../../tasks/task.ts';
import { hasFormat, ownAnswer, thinkAnswerTask } from '../../tasks/think-answer.ts';
import type { EvoPiConfig } from './config.ts';

/** Med-R1's data has its reference answers inside answer tags. */
export function plainReference(gold: string): string {
  return ownAnswer(gold) || gold;
}

export interface Reading {
  /** The whole reply is a think block and then an answer block. */
  readonly isWellFormed: boolean;
  /** Empty if there is no think block. */
  readonly reasoning: string;
  readonly answer: string;
  /** The index of the reference answer that the answer matches, or -1. */
  readonly gold: number;
}

export function readReply(reply: string, references: readonly string[]): Reading {
  const text = reply.trim();
  const [start, end] = [text.indexOf('<think>'), text.indexOf('</think>')];
  const answer = ownAnswer(text);
  return {
    isWellFormed: hasFormat('R1', text) && /<\/think>\s*<answer>/.test(text) && text.endsWith('</answer>'),
    reasoning: start >= 0 && end > start ? text.slice(start + '<think>'.length, end).trim() : '',
    answer,
    gold: referenceIndex(answer, references.map(plainReference)),
  };
}

export function evoPiTask(config: EvoPiConfig): Task {
  const task = thinkAnswerTask(config, {
    mode: 'R1',
    score({ text }, { answers }) {
      const { isWellFormed, gold } = readReply(text, answers);
      return { accuracy: Number(gold >= 0), format: Number(isWellFormed) };
    },
  });
  const plain = (row: Row): Row => ({ ...row, answers: row.answers.map(plainReference) });
  return {
    ...task,
    describe(text, { answers }) {
      const { isWellFormed, answer } = readReply(text, answers);
      return isWellFormed ? oneAnswer(answer, answers.map(plainReference)) : { valid: false, answers: [] };
    },
    warmUpTarget: (row, random) => task.warmUpTarget(plain(row), random),
    exampleReply: (answers, others) => task.exampleReply(answers.map(plainReference), others.map(plain)),
  };
}
