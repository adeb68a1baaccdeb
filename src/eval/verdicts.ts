/** `llm_confidence_verifier`: a judge says whether each answer means the same as a gold. */
import { JudgeError } from '../rewards/judge/endpoint.ts';
import type { Judge, Ruling } from '../rewards/judge/judge.ts';
import type { Question } from '../rewards/judge/types.ts';
import { totalUsage } from '../rewards/judge/usage.ts';
import { verdictIn } from '../rewards/judge/verdict.ts';
import { readCompletion } from '../tasks/tagged/reading.ts';
import { readLeniently } from './lenient.ts';
import { rulesOf } from './rules.ts';
import type { EvaluatedRow, ModelSetUp, Verdict } from './types.ts';

const REPLY_TOKENS = 20;
/** In characters. The problem is only context, and its end is where the question usually stands. */
const PROBLEM_SHOWN = 2000;
const ANSWER_SHOWN = 500;

/** Every answer that either kind of metric reads, once. A blank one is wrong without asking. */
function answersIn(setUp: ModelSetUp, { outputs }: EvaluatedRow): string[] {
  const answers = outputs.flatMap(({ text, appended }) => {
    const { candidates, forecasts } = readCompletion(rulesOf(setUp), text, { answers: [] });
    const strictly = [...candidates, ...forecasts].map(({ answer }) => answer.text);
    return [...readLeniently(setUp.pattern, text + appended).answers, ...strictly];
  });
  return [...new Set(answers)].filter((answer) => answer !== '');
}

function questionOf({ problem, answers }: EvaluatedRow, answer: string): Question {
  const content = [
    `Problem:\n${problem.length > PROBLEM_SHOWN ? '...' : ''}${problem.slice(-PROBLEM_SHOWN)}`,
    `Reference answers:\n${answers.map((gold, index) => `${index + 1}. ${gold}`).join('\n')}`,
    `Proposed answer: ${JSON.stringify(answer.slice(0, ANSWER_SHOWN))}`,
    'Does the proposed answer mean the same as one of the reference answers? Do not solve the problem yourself. ' +
      'Reply with YES and the number of that reference answer, or with NO.',
  ].join('\n\n');
  return { messages: [{ role: 'user', content }], maxTokens: REPLY_TOKENS, isYesOrNo: true, isWritten: true };
}

/** Straight after the yes, or else after a word for it: the 2 of "Yes, type 2 diabetes" names no reference. */
const GOLD_NUMBER = /^\W*(\d+)|(?:\b(?:reference|answer|number|matches)|#)\W*(\d+)/i;

/** The number lets each gold be credited once. */
function verdictOf(answer: string, { text, isCutOff }: Ruling, goldCount: number): Verdict {
  const verdict = verdictIn(text, isCutOff);
  if (!verdict?.isYes) return { answer, correct: false, ...(!verdict && { unclear: true }) };
  const named = GOLD_NUMBER.exec(verdict.rest);
  const number = goldCount === 1 ? 1 : Number(named?.at(1) ?? named?.at(2));
  return { answer, correct: true, ...(number >= 1 && number <= goldCount && { gold: number - 1 }) };
}

export async function judgeRows(
  judge: Judge,
  setUp: ModelSetUp,
  rows: readonly EvaluatedRow[],
  signal?: AbortSignal,
): Promise<EvaluatedRow[]> {
  const answers = rows.map((row) => answersIn(setUp, row));
  const questions = rows.flatMap((row, index) => answers[index].map((answer) => questionOf(row, answer)));
  const rulings = await judge.ask(questions, signal);
  // A judge that can write nothing shows it at once. Later on, one hard question must not block the rest for ever.
  if (rows[0].index === 0 && rulings.length > 0 && rulings.every(({ text }) => text.trim() === '')) {
    throw new JudgeError(`The judge ${setUp.judge?.model} wrote nothing in any of its replies. Choose another.`);
  }
  return rows.map((row, index) => {
    const own = rulings.splice(0, answers[index].length);
    return {
      ...row,
      verdicts: own.map((ruling, place) => verdictOf(answers[index][place], ruling, row.answers.length)),
      judgeUsage: totalUsage(own.map(({ usage }) => usage)),
    };
  });
}
