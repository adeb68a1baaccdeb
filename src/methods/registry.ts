/** The one place that knows methods by name. */
import { prepareToMatch } from '../tasks/matching/match.ts';
import { InputError } from '../base/errors.ts';
import type { TrainConfig } from '../config/keys.ts';
import { VERIFIABLE_RL } from './verifiable-rl/studio/config.ts';
import type { Dataset, Row, Splits } from '../data/dataset.ts';
import type { Tokenizer } from '../model/types.ts';
import type { Group, Method } from '../rl/method.ts';
import type { RewardInput, StartReward } from '../rewards/sandbox/types.ts';
import type { Asking, Trained } from './asking.ts';
import { customScorer, rewardInput, withCustomRewards } from '../rewards/custom.ts';
import type { Describe } from './description.ts';
import { createEvoPi, exampleOf, scoreOf as scoreEvoPi } from './evo-pi/method.ts';
import { askEvoPi, describeEvoPi, readReply } from './evo-pi/reply.ts';
import type { StaffInputs } from './evo-pi/staff.ts';
import { askMultiAnswer } from '../tasks/tagged/ask.ts';
import { describeCompletion } from '../tasks/tagged/describe.ts';
import { exampleReply } from '../tasks/tagged/example-reply.ts';
import { createMultiAnswer, scoreText } from '../tasks/tagged/method.ts';
import { askRlpr } from './rlpr/ask.ts';
import { describeReply } from './rlpr/format.ts';
import { createRlpr, guessingReply } from './rlpr/method.ts';
import { scoreOf } from './rlpr/rewards.ts';
import { createRosa } from './rosa/method.ts';
import { askParity, describeParity, parityTask } from './rosa/parity.ts';
import { rewardList } from './rosa/rewards.ts';

/** `openModel` is needed if the config names models besides the policy, such as judges. */
export interface MethodInputs extends StaffInputs {
  readonly data: Splits;
  readonly tokenizer: Tokenizer;
  /** Needed if the config has rewards of the user's own. */
  readonly startReward?: StartReward;
}

/** A completion from anywhere, with its row's golds. */
export interface CompletionToScore extends Pick<Row, 'answers' | 'source' | 'aliases'> {
  readonly completion: string;
}

interface MethodEntry {
  create(config: TrainConfig, inputs: MethodInputs): Promise<Method>;
  score(config: TrainConfig, input: CompletionToScore): Record<string, number>;
  describe(config: TrainConfig): Describe;
  ask(config: TrainConfig, trained?: Trained): Asking;
  /** A well-formed reply that gives `answers`. */
  exampleReply(config: TrainConfig, answers: readonly string[], others: readonly Row[]): string;
}

const MULTI_ANSWER: MethodEntry = {
  create: (config, { data, tokenizer }) => createMultiAnswer(config, data.train, tokenizer),
  score: (config, input) => scoreText(config, input.completion, input),
  describe: (config) => (text, golds) => describeCompletion(config, text, golds),
  ask: askMultiAnswer,
  exampleReply,
};

const PARITY: MethodEntry = {
  ...MULTI_ANSWER,
  create: (config) => Promise.resolve(parityTask(config)),
  describe: () => describeParity,
  ask: askParity,
};

/** What ROSA is laid over. */
function taskOf(config: TrainConfig): MethodEntry {
  return config.rosa_rewards === 'parity' ? PARITY : MULTI_ANSWER;
}

function firstAnswer(answers: readonly string[], others: readonly Row[]): string {
  return answers.at(0) ?? others.at(0)?.answers[0] ?? 'unknown';
}

const METHODS: Readonly<Record<Exclude<TrainConfig['method'], typeof VERIFIABLE_RL>, MethodEntry>> = {
  'multi-answer': MULTI_ANSWER,
  rlpr: {
    create: (config, { data, tokenizer }) => createRlpr(config, data, tokenizer),
    score: (config, { completion, answers }) => scoreOf(config, { text: completion, golds: answers, raw: NaN }).rewards,
    describe: (config) => describeReply(config.rlpr_format_mode),
    ask: askRlpr,
    exampleReply: (config, answers, others) => guessingReply(config, firstAnswer(answers, others)).join(''),
  },
  rosa: {
    ...MULTI_ANSWER,
    async create(config, inputs) {
      const task = await taskOf(config).create(config, inputs);
      return createRosa(
        config,
        task,
        describerFor(config),
        await rewardList(config, inputs.data.train, inputs.openModel),
      );
    },
    describe: (config) => taskOf(config).describe(config),
    ask: (config, trained) => taskOf(config).ask(config, trained),
  },
  'evo-pi': {
    create: createEvoPi,
    score: (config, { completion, answers }) => scoreEvoPi(config, readReply(completion, answers), NaN).rewards,
    describe: () => describeEvoPi,
    ask: askEvoPi,
    exampleReply: (config, answers, others) => exampleOf(config, firstAnswer(answers, others)).join(''),
  },
};

function entryOf({ method }: TrainConfig): MethodEntry {
  if (method !== VERIFIABLE_RL) return METHODS[method];
  throw new InputError(
    'Verifiable RL has no language model, and so no prompt or completion. Score a table with it instead.',
  );
}

const EXAMPLE_ROWS = 16;

/** Throws an InputError if the method cannot learn from this config and data, or a user's reward fails on an example. */
export async function createMethod(config: TrainConfig, inputs: MethodInputs): Promise<Method> {
  const scorer = await customScorer(config, inputs.startReward);
  const isWellFormed = (text: string): boolean => describerFor(config)(text, { answers: [] }).valid;
  const method = { ...(await entryOf(config).create(config, inputs)), isWellFormed };
  if (!scorer) return preparedToMatch(method);
  for (const { input } of await exampleRollouts(config, inputs.data.train)) await scorer(input);
  return preparedToMatch(withCustomRewards(method, describerFor(config), scorer));
}

function preparedToMatch(method: Method): Method {
  const prepared = async (groups: readonly Group[]): Promise<readonly Group[]> => {
    await prepareToMatch(groups.flatMap(({ row }) => row.answers));
    return groups;
  };
  return {
    ...method,
    score: async (groups, position, scoring) => method.score(await prepared(groups), position, scoring),
    evaluate: async (groups, scoring) => method.evaluate(await prepared(groups), scoring),
  };
}

export function describerFor(config: TrainConfig): Describe {
  return entryOf(config).describe(config);
}

export function askerFor(config: TrainConfig, trained?: Trained): Asking {
  return entryOf(config).ask(config, trained);
}

/** Each reward of `reward_funcs`, unweighted. One that needs a model or a sandbox is NaN. */
export function scoreCompletion(config: TrainConfig, input: CompletionToScore): Record<string, number> {
  return entryOf(config).score(config, input);
}

/** The kinds of reply that a reward must cope with, written for the first case with no model. */
export async function exampleRollouts(
  config: TrainConfig,
  train: Dataset,
): Promise<{ label: string; input: RewardInput }[]> {
  const rows = await train.rows(Array.from({ length: Math.min(EXAMPLE_ROWS, train.size) }, (_, index) => index));
  if (rows.length === 0) return [];
  const [row] = rows;
  await prepareToMatch(row.answers);
  const others = rows.filter(({ answers }) => !answers.some((answer) => row.answers.includes(answer)));
  const reply = (answers: readonly string[]): string => entryOf(config).exampleReply(config, answers, others);
  const right = reply(row.answers);
  const replies: [label: string, text: string, truncated: boolean][] = [
    ['Right', right, false],
    ['Wrong', reply([]), false],
    ['Cut off', [...right].slice(0, right.length / 2).join(''), true],
    ['Empty', '', false],
  ];
  return replies.map(([label, text, truncated]) => ({
    label,
    // A stand-in, so that a reward that divides by the length is not refused for it.
    input: { ...rewardInput(describerFor(config), row, { text, truncated }), tokens: 1 + Math.ceil(text.length / 4) },
  }));
}
