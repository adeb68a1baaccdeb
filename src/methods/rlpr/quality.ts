/** How well four rewards rank a question's right responses above its wrong ones. */
import type { OnProgress } from '../../model/policy.ts';
import { agreements } from '../../rewards/judge/agreement.ts';
import type { Reader } from '../../rewards/judge/reader.ts';
import { referenceIndex } from '../../tasks/matching/answers.ts';
import { prepareToMatch } from '../../tasks/matching/match.ts';
import { meanRoc, type Roc } from '../../tasks/metrics/roc.ts';
import { leadIn, ownAnswer, replyPieces, thinkAnswerTask } from '../../tasks/think-answer.ts';
import type { RlprConfig } from './config.ts';
import { afterReasoning, aggregate, readProbes } from './probe.ts';
import type { Labelled, LabelledQuestion } from './responses.ts';

const QUALITY_REWARDS = ['probability', 'likelihood', 'rule', 'judge'] as const;
export type QualityReward = (typeof QUALITY_REWARDS)[number];

export interface QualityReport {
  /** Those that were used. */
  readonly questions: number;
  readonly responses: number;
  /** The judge's is there only if one was given. */
  readonly rewards: readonly (Roc & { readonly name: QualityReward })[];
  readonly notices: readonly string[];
}

/** A last line such as `A: 17`, `#### 17` or `Final answer: 17`. */
const ANSWER_LINE = /(?:^|\n)[ \t]*(?:A:|####|(?:final )?answer:)([^\n]*)$/i;

/** A response from elsewhere is put into the tags. One that marks no answer is both the reasoning and the answer. */
export function asReply(
  config: RlprConfig,
  { text, answer }: LabelledQuestion['responses'][number],
): { reply: string; answer: string } {
  if (leadIn(config.rlpr_format_mode, text) !== undefined) return { reply: text, answer: answer ?? ownAnswer(text) };
  const whole = text.trim();
  const line = ANSWER_LINE.exec(whole);
  const given = answer ?? (ownAnswer(whole) || (line?.[1].trim() ?? whole));
  const reasoning = whole
    .slice(0, line?.index)
    .split('<answer>')[0]
    .replace(/<\/?think>/g, '')
    .trim();
  return { reply: replyPieces(config.rlpr_format_mode, reasoning || given, given).join(''), answer: given };
}

export async function rewardQuality(
  config: RlprConfig,
  { questions, leftOut }: Labelled,
  { scorer, judge }: { readonly scorer: Reader; readonly judge?: Reader },
  onProgress: OnProgress,
): Promise<QualityReport> {
  const { tokenizer } = scorer;
  const asking = thinkAnswerTask(config, { mode: config.rlpr_format_mode, template: config.rlpr_template });
  const scored: (Record<QualityReward, number> & { correct: boolean })[][] = [];
  let unscored = 0;
  for (const { question, reference, responses } of questions) {
    onProgress(scored.length, questions.length);
    await prepareToMatch([reference]);
    const prompt = tokenizer.chatText(asking.messages({ problem: question }));
    const replies = responses.map((response) => asReply(config, response));
    const probes = replies.map(({ reply }) => afterReasoning(tokenizer, config, prompt, reply, reference));
    const read = await readProbes(probes, scorer.maxTokens, (sequences) =>
      scorer.logprobs(sequences, config.temperature),
    );
    const verdicts =
      judge &&
      (await agreements(
        judge,
        { problem: question, answers: [reference] },
        replies.map(({ answer }) => answer),
      ));
    unscored += read.filter((logprobs) => !logprobs).length;
    scored.push(
      read.map((logprobs, i) => ({
        correct: responses[i].correct,
        probability: logprobs ? aggregate('mean', logprobs) : 0,
        likelihood: logprobs ? aggregate('geometric_mean', logprobs) : 0,
        rule: Number(referenceIndex(replies[i].answer, [reference]) >= 0),
        judge: verdicts?.[i] ?? NaN,
      })),
    );
  }
  const rocOf = (reward: QualityReward): Roc =>
    meanRoc(scored.map((row) => row.map((each) => ({ confidence: each[reward], correct: each.correct }))));
  return {
    questions: questions.length,
    responses: scored.flat().length,
    rewards: QUALITY_REWARDS.filter((name) => judge ?? name !== 'judge').map((name) => ({ name, ...rocOf(name) })),
    notices: [
      ...(leftOut > 0 ? [`Questions left out, for want of both a right and a wrong response: ${leftOut}.`] : []),
      ...(unscored > 0 ? [`Responses that score 0, as in training, for their length or stray tags: ${unscored}.`] : []),
    ],
  };
}
