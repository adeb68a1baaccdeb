/** A local judge's graded verdict. A small model gives most answers the same word, but not the same probability of it. */
import { sum } from '../../base/statistics.ts';
import type { Row } from '../../data/dataset.ts';
import { judgePrompt, type LocalModel } from './local.ts';

/** In characters. The end of a problem is where its question usually stands. */
const [PROBLEM_SHOWN, ANSWER_SHOWN] = [600, 200];

/** Enough for the longest question at three tokens a character. */
export const AGREEMENT_TOKENS = 3 * (PROBLEM_SHOWN + 2 * ANSWER_SHOWN) + 256;

/** For each answer, P(Yes) / (P(Yes) + P(No)) when the judge is asked whether it means the same as a reference answer. */
export async function agreements(
  judge: LocalModel,
  { problem, answers: references }: Pick<Row, 'problem' | 'answers'>,
  answers: readonly string[],
): Promise<number[]> {
  const { tokenizer } = judge;
  // A SentencePiece model begins its reply with a space, which decoding drops.
  const words = tokenizer.decode(tokenizer.encode(' Yes')) === 'Yes' ? [' Yes', ' No'] : ['Yes', 'No'];
  const distinct = [...new Set(answers)].filter((answer) => answer !== '');
  const sequences = distinct.flatMap((answer) => {
    const content =
      `Question: ${problem.slice(-PROBLEM_SHOWN)}\nReference answer: ${references.join('; ').slice(0, ANSWER_SHOWN)}\n\n` +
      'Does the proposed answer mean the same as the reference answer? Reply Yes or No.\n' +
      `Proposed answer: ${answer.slice(0, ANSWER_SHOWN)}`;
    const promptIds = judgePrompt(tokenizer, [{ role: 'user', content }]);
    return words.map((word) => ({ promptIds, completionIds: tokenizer.encode(word) }));
  });
  const scores = sequences.length > 0 ? (await judge.logprobs(sequences)).map(({ logprobs }) => sum(logprobs)) : [];
  const verdicts = new Map(
    distinct.map((answer, i) => [answer, 1 / (1 + Math.exp(scores[2 * i + 1] - scores[2 * i]))]),
  );
  return answers.map((answer) => verdicts.get(answer) ?? 0);
}
