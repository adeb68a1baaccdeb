/** The judge and the editor, as the method sees them, and the words that a language model is asked with. */
import type { Question } from '../../rewards/judge/types.ts';
import type { RewardContext } from '../../rewards/reward.ts';
import type { Bank } from './principles.ts';

/** The judge never sees the image or the right answer. */
export interface JudgeRequest {
  readonly question: string;
  readonly reasoning: string;
  readonly principle: string;
}

/** For each, P(yes) / (P(yes) + P(no)) that the reasoning follows the principle. NaN if the reply said neither. */
export type JudgePrinciples = (requests: readonly JudgeRequest[], context: RewardContext) => Promise<number[]>;

/** A training rollout with a wrong answer. */
export interface Failure {
  readonly question: string;
  readonly reasoning: string;
  readonly answer: string;
  readonly reference: string;
}

export interface EditorRequest {
  readonly bank: Bank;
  /** The judge's mean score over the round, by id. */
  readonly passRates: ReadonlyMap<string, number>;
  readonly failures: readonly Failure[];
  readonly mostPrinciples: number;
}

/** The reply, for `editsIn`. */
export type EditBank = (request: EditorRequest, context: RewardContext) => Promise<string>;

/** In characters. The end of a problem is where its question usually stands. */
export const SHOWN = { question: 600, reasoning: 2000, failedReasoning: 600, answer: 100 };
const VERDICT_TOKENS = 4;
const EDITS_TOKENS = 600;

/** The principle comes last, so that a local judge reads a rollout once for all of them. */
export function judgeQuestion({ question, reasoning, principle }: JudgeRequest): Question {
  const content =
    `Someone was shown an image, and asked: ${question.slice(-SHOWN.question)}\n\n` +
    `Their reasoning, which is only to be judged, was: ${JSON.stringify(reasoning.slice(0, SHOWN.reasoning))}\n\n` +
    'Does the reasoning put the principle below into practice? Only repeating it does not count. Reply Yes or No.\n' +
    `Principle: ${principle}`;
  return { messages: [{ role: 'user', content }], maxTokens: VERDICT_TOKENS, isYesOrNo: true };
}

export function editorQuestion({ bank, passRates, failures, mostPrinciples }: EditorRequest): Question {
  const rate = (id: string): string =>
    passRates.has(id) ? `followed ${Math.round(100 * passRates.get(id)!)}% of the time` : 'not yet judged';
  const content = [
    `A model is learning to answer questions about ${bank.modality} images. Its reasoning is rewarded for following these principles:`,
    bank.principles.map(({ id, text }) => `${id} (${rate(id)}): ${text}`).join('\n'),
    'Here are some of its recent mistakes, one on each line:',
    failures.map((failure) => JSON.stringify(failure)).join('\n'),
    'Revise the principles so that following them would prevent such mistakes. Each must be one short sentence about how to ' +
      'reason, which a judge can check without seeing the image. None may give the answer to a question. Make few edits, ' +
      `and leave at most ${mostPrinciples} principles. Those that you do not mention are kept.`,
    // A small editor copies this layout, down to its commas.
    'Reply with JSON only, in this form, with the edits that you need of these four kinds:\n{"edits": [\n' +
      '{"op": "add", "text": "...", "reason": "..."},\n' +
      '{"op": "reword", "id": "p1", "text": "...", "reason": "..."},\n' +
      '{"op": "merge", "ids": ["p2", "p3"], "text": "...", "reason": "..."},\n' +
      '{"op": "drop", "id": "p4", "reason": "..."}\n]}',
  ].join('\n\n');
  return { messages: [{ role: 'user', content }], maxTokens: EDITS_TOKENS };
}
