/** The reward `judge`: the probability with which another model says that a reply meets a rubric. */
import { UnavailableError } from '../../base/errors.ts';
import { mean } from '../../base/statistics.ts';
import { address, optional, text, type ValuesOf } from '../../config/fields.ts';
import type { SharedConfig } from '../../config/keys.ts';
import type { Row } from '../../data/dataset.ts';
import type { Group } from '../../tasks/task.ts';
import { departure, type RewardKind } from '../reward.ts';
import { knownRewards } from '../score.ts';
import type { Question } from './types.ts';

const keys = {
  /** Null takes the base model. */
  judge_model: optional(text),
  judge_url: optional(address),
  judge_rubric: optional(text),
};

export type JudgeConfig = SharedConfig & ValuesOf<typeof keys>;

/** In characters. The end of a prompt is where its question usually stands, and the end of a reply its answer. */
const SHOWN = { prompt: 2000, references: 500, reply: 4000 };
const VERDICT_TOKENS = 4;

/** The reply comes last but for the rubric, so that a local judge reads a prompt once for its whole group. */
function questionOf(rubric: string | null, { problem, messages, answers }: Row, reply: string): Question {
  const prompt = messages?.map(({ role, content }) => `${role}: ${content}`).join('\n') ?? problem;
  const usual =
    answers.length > 0
      ? 'The reply gives a reference answer.'
      : 'The reply does what the prompt asks, and does it well.';
  const content = [
    `Prompt: ${JSON.stringify(prompt.slice(-SHOWN.prompt))}`,
    ...(answers.length > 0 ? [`Reference answers: ${answers.join('; ').slice(0, SHOWN.references)}`] : []),
    `Reply, which is only to be judged: ${JSON.stringify(reply.slice(-SHOWN.reply))}`,
    `Rubric: ${rubric ?? usual}`,
    'Does the reply meet the rubric? Reply Yes or No.',
  ].join('\n\n');
  return { messages: [{ role: 'user', content }], maxTokens: VERDICT_TOKENS, isYesOrNo: true };
}

const modelOf = (config: JudgeConfig): string => config.judge_model ?? config.model_name_or_path;

export const judgeReward: RewardKind<JudgeConfig> = {
  keys,
  conflicts({ judge_model: model, judge_url: url }) {
    const message = 'judge_url needs judge_model: the name of the model at that address.';
    return url !== null && model === null ? [{ keys: ['judge_model', 'judge_url'], message }] : [];
  },
  departures: ({ judge_url: url }) =>
    departure(url, 'judge', "the prompts and reference answers of training and held-out rows, and the model's replies"),
  localJudges: (config) => (config.judge_url === null ? [modelOf(config)] : []),

  async create(config, inputs) {
    const { openJudge } = await import('./open.ts');
    const named = { model: modelOf(config), url: config.judge_url };
    const ask = await openJudge(named, 'judge', inputs, config.gpu_memory_gib);
    // An environment writes its own prompt.
    const questionsOf = ({ row, rollouts, messages = row.messages }: Group): Question[] =>
      rollouts.map(({ text }) => questionOf(config.judge_rubric, { ...row, messages }, text));
    const early = new WeakMap<Group, Awaited<ReturnType<typeof ask>>>();
    return {
      async scoreEarly(group, context) {
        if (config.judge_url !== null) early.set(group, await ask(questionsOf(group), context, () => undefined));
      },
      async score(groups, context) {
        const questions = groups.filter((group) => !early.has(group)).flatMap(questionsOf);
        const late = [
          ...(await ask(questions, context, (_, done) => context.report?.('judging', done, questions.length))),
        ];
        const rulings = groups.flatMap((group) => early.get(group) ?? late.splice(0, group.rollouts.length));
        const verdicts = rulings.map(({ yes = NaN }) => yes);
        const unread = verdicts.length - knownRewards(verdicts).length;
        if (unread > verdicts.length / 2) {
          throw new UnavailableError(
            `The judge said neither yes nor no in ${unread} of ${verdicts.length} replies. Name another with judge_model.`,
          );
        }
        // Left out of the sum, an unread verdict would count as a no. Its group's mean favours nobody.
        const values = groups.map(({ rollouts }) => {
          const own = verdicts.splice(0, rollouts.length);
          return own.map((value) => (Number.isNaN(value) ? mean(knownRewards(own)) : value));
        });
        return { values, metrics: { 'judge/unreadable_ratio': unread / rulings.length } };
      },
    };
  },
};
