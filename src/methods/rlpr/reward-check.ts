/** How well four rewards rank a question's right responses above its wrong ones, as someone has marked them. */
import { z } from 'zod';
import type { ByteSource } from '../../base/bytes.ts';
import { InputError } from '../../base/errors.ts';
import { readBoolean } from '../../config/fields.ts';
import { readJsonl } from '../../data/json.ts';
import type { Gpu } from '../../gpu/device.ts';
import { checked } from '../../model/file-contents.ts';
import type { TextGenerator } from '../../model/generator.ts';
import type { OnProgress } from '../../model/policy.ts';
import { AGREEMENT_TOKENS, agreements } from '../../rewards/judge/agreement.ts';
import { openReader, type OpenModel } from '../../rewards/judge/reader.ts';
import { referenceIndex } from '../../tasks/matching/answers.ts';
import { prepareToMatch } from '../../tasks/matching/match.ts';
import { meanRoc, type Roc } from '../../tasks/metrics/roc.ts';
import { leadIn, ownAnswer, replyPieces, thinkAnswerTask } from '../../tasks/think-answer.ts';
import type { RlprConfig } from './config.ts';
import { afterReasoning, aggregate, readProbes } from './probe.ts';

const words = z.union([z.string(), z.number().transform(String)], 'must be text');
const filled = words.refine((text) => text.trim() !== '', 'is empty').transform((text) => text.trim());
const label = z.preprocess(
  (value) => (value === 0 || value === 1 ? value === 1 : readBoolean(value)),
  z.boolean('must be true or false'),
);

const schema = z.object({
  question: filled,
  reference: filled,
  /** `answer` is the response's final answer, where its text does not mark one. */
  responses: z.array(z.object({ text: z.string(), correct: label, answer: words.nullish() })),
});

export type LabelledQuestion = z.output<typeof schema>;

export interface Labelled {
  /** Those with both a right and a wrong response. No other has a ranking to get right. */
  readonly questions: readonly LabelledQuestion[];
  readonly leftOut: number;
}

/** From JSON Lines of {question, reference, responses}. */
export async function readLabelled(source: ByteSource): Promise<Labelled> {
  const questions: LabelledQuestion[] = [];
  let leftOut = 0;
  for await (const { place, fields } of readJsonl(source)) {
    const question = checked(schema, fields, place);
    if (new Set(question.responses.map(({ correct }) => correct)).size === 2) questions.push(question);
    else leftOut++;
  }
  if (questions.length > 0) return { questions, leftOut };
  const cause =
    leftOut > 0 ? `none of its ${leftOut} questions has both a right and a wrong response` : 'it has no questions';
  throw new InputError(`${source.name}: ${cause}.`);
}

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
  { scorer, judge }: { readonly scorer: TextGenerator; readonly judge?: TextGenerator },
  onProgress: OnProgress,
): Promise<QualityReport> {
  const { tokenizer } = scorer;
  const task = thinkAnswerTask(config, { mode: config.rlpr_format_mode, template: config.rlpr_template });
  const scored: (Record<QualityReward, number> & { correct: boolean })[][] = [];
  let unscored = 0;
  for (const { question, reference, responses } of questions) {
    onProgress(scored.length, questions.length);
    await prepareToMatch([reference]);
    const prompt = tokenizer.chatText(task.messages({ problem: question }));
    const replies = responses.map((response) => asReply(config, response));
    const probes = replies.map(({ reply }) => afterReasoning(tokenizer, config, prompt, reply, reference));
    const read = await readProbes(probes, scorer.plan.sequenceLength, (sequences) =>
      scorer.logprobs(sequences, { temperature: config.temperature }),
    );
    const given = replies.map(({ answer }) => answer);
    const verdicts = judge && (await agreements(judge, { problem: question, answers: [reference] }, given));
    unscored += read.filter((logprobs) => !logprobs).length;
    scored.push(
      read.map((logprobs, i) => ({
        correct: responses[i].correct,
        probability: logprobs ? aggregate('mean', logprobs) : 0,
        likelihood: logprobs ? aggregate('geometric_mean', logprobs) : 0,
        rule: Number(referenceIndex(given[i], [reference]) >= 0),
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

export interface RewardCheck {
  readonly labelled: Labelled;
  /** Gives the probability reward and the likelihood. */
  readonly model: string;
  readonly judge?: string;
  readonly config: RlprConfig;
}

export interface RewardReport extends QualityReport {
  readonly model: string;
  readonly judge?: string;
}

const LONGEST_SEQUENCE = 2048;

/** Opens the models, and measures the rewards with them. */
export async function checkRewards(
  { labelled, model, judge: judgeName, config }: RewardCheck,
  open: OpenModel,
  gpu: Gpu,
  onProgress: OnProgress,
): Promise<RewardReport> {
  const length = Math.max(LONGEST_SEQUENCE, AGREEMENT_TOKENS);
  const read = async (name: string): Promise<TextGenerator> =>
    (await openReader(open, name, config.gpu_memory_gib, length))(gpu);
  const scorer = await read(model);
  const judge = judgeName === undefined ? undefined : judgeName === model ? scorer : await read(judgeName);
  return { model, judge: judgeName, ...(await rewardQuality(config, labelled, { scorer, judge }, onProgress)) };
}
