/** The task that adds nothing: the row's chat, or its text as one user message, and a reply of any form. */
import type { SharedConfig } from '../config/keys.ts';
import type { ChatMessage } from '../model/types.ts';
import { referenceIndex } from './matching/answers.ts';
import type { Description, Task } from './task.ts';

/** An empty system prompt sends no system message. */
export function chatOf(system: string, user: string): ChatMessage[] {
  return [...(system === '' ? [] : [{ role: 'system', content: system } as const]), { role: 'user', content: user }];
}

/** Of a well-formed reply that gives one answer. */
export function oneAnswer(text: string, references: readonly string[]): Description {
  const gold = referenceIndex(text, references);
  return { valid: true, answers: [{ text, correct: gold >= 0, ...(gold >= 0 && { gold }) }] };
}

export function isRight({ answers }: Description): boolean {
  return answers.some(({ correct }) => correct);
}

export function plainTask({ system_prompt: system }: Pick<SharedConfig, 'system_prompt'>): Task {
  return {
    systemPrompt: system ?? '',
    labels: [],
    messages({ problem, messages }) {
      if (!messages) return chatOf(system ?? '', problem);
      // The row's own system message wins.
      return !system || messages[0].role === 'system'
        ? [...messages]
        : [{ role: 'system', content: system }, ...messages];
    },
    describe: (reply, { answers }) =>
      answers.length > 0 ? oneAnswer(reply.trim(), answers) : { valid: true, answers: [] },
    score: () => ({}),
    grammar: () => undefined,
    warmUpTarget: (row) => [row.completion ?? row.answers.at(0) ?? ''],
    metrics: () => ({}),
    evaluate: () => ({ metrics: {} }),
    exampleReply: (answers, others) => answers.at(0) ?? others.at(0)?.answers.at(0) ?? 'unknown',
    answersSoFar: () => [],
    grammarNote: 'Grammar off',
    asPattern: {
      values: { system_prompt: system ?? '', sys_prompt_name: null },
      notice: 'This model was trained to write no tags, and every format pattern needs them.',
    },
  };
}
