/** The task that adds nothing: the row's chat, or its text as one user message, and a reply of any form. */
import { withTools } from '../base/chat.ts';
import type { SharedConfig } from '../config/keys.ts';
import { chatIn, chatOf, prefillOf, withSystem } from './chat.ts';
import { extractAnswer, replyWith, type Extractor } from './extract.ts';
import { referenceIndex } from './matching/answers.ts';
import { batchMetrics, evaluatePlain, isRight } from './plain-metrics.ts';
import type { Description, Task } from './task.ts';

/** Of a well-formed reply that gives one answer. */
export function oneAnswer(text: string, references: readonly string[]): Description {
  const gold = referenceIndex(text, references);
  return { valid: true, answers: [{ text, correct: gold >= 0, ...(gold >= 0 && { gold }) }] };
}

/** open-r1's form of a reply: reasoning and an answer, with each tag on a line of its own. */
const THINK_THEN_ANSWER = /^<think>\n.*?\n<\/think>\n<answer>\n.*?\n<\/answer>(?:\n|$)/s;

export const PLAIN_REWARDS = ['accuracy', 'format'];

type PlainKeys = Pick<SharedConfig, 'system_prompt'> & { readonly answer_extractor?: Extractor };

export function plainTask({ system_prompt: system, answer_extractor: extractor = 'auto' }: PlainKeys): Task {
  const describe: Task['describe'] = (reply, row) => {
    if (row.answers.length === 0) return { valid: true, answers: [] };
    const answer = extractAnswer(reply, extractor, prefillOf(row));
    return answer === undefined ? { valid: false, answers: [] } : oneAnswer(answer, row.answers);
  };
  return {
    systemPrompt: system ?? '',
    labels: [],
    messages: (row) =>
      withTools(withSystem(system ?? '', chatIn(row) ?? chatOf('', row.verbatim ?? row.problem)), row.tools),
    describe,
    score: ({ text }, references) => ({
      accuracy: references.answers.length > 0 ? Number(isRight(describe(text, references))) : NaN,
      format: Number(THINK_THEN_ANSWER.test(text)),
    }),
    grammar: () => undefined,
    warmUpTarget: (row) => [row.completion ?? replyWith(row.answers.at(0) ?? '', extractor)],
    // A task that spreads this one may read replies in its own way.
    metrics(groups) {
      return batchMetrics(this.describe, groups);
    },
    evaluate(groups, aids) {
      return evaluatePlain(this.describe, groups, aids);
    },
    exampleReply: (answers, others) => replyWith(answers.at(0) ?? others.at(0)?.answers.at(0) ?? 'unknown', extractor),
    answersSoFar: () => [],
    grammarNote: 'Grammar off',
  };
}
