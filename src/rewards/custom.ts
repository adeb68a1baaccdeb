/** Users' own rewards: JavaScript in a sandbox, or a function that a program passes. */
import type { ByteSource } from '../base/bytes.ts';
import type { ChatMessage } from '../base/chat.ts';
import { InputError, messageOf } from '../base/errors.ts';
import { indices } from '../base/lists.ts';
import { unlessAborted } from '../base/retry.ts';
import { customRewardsInUse, isRewardPath, LONGEST_REWARD_CODE, PASSED_FUNCTION } from '../config/custom-rewards.ts';
import type { SharedConfig } from '../config/keys.ts';
import { recordOf, type Dataset, type Row } from '../data/dataset.ts';
import { readWholeText } from '../data/text.ts';
import { prepareToMatch } from '../tasks/matching/match.ts';
import type { Group, Reply, Task } from '../tasks/task.ts';
import { ownLength, turnsOf } from '../tasks/turns/episode.ts';
import type { Reward, RewardContext } from './reward.ts';
import type { RewardInput, StartReward } from './sandbox/contract.ts';

/** Null leaves the reward out of that completion's sum. True is 1. */
export type RewardResult = number | boolean | null;

export type CustomReward<Columns = RewardInput['row']> = (
  input: RewardInput<Columns>,
) => RewardResult | Promise<RewardResult>;

/** Gives a value for each input, or an InputError that quotes the completion. */
export type CustomScorer = (inputs: readonly RewardInput[], signal?: AbortSignal) => Promise<number[]>;

const LONGEST_QUOTE = 300;
const EXAMPLE_ROWS = 16;

/** One for each of a group's replies. */
export function rewardInputs(
  task: Pick<Task, 'messages' | 'describe'>,
  row: Row,
  replies: readonly Reply[],
  prompt: readonly ChatMessage[] = task.messages(row),
): RewardInput[] {
  const group = replies.map(({ text }) => text);
  const last = prompt[prompt.length - 1];
  const [asked, prefill] = last.role === 'assistant' ? [prompt.slice(0, -1), last.content] : [prompt, ''];
  return replies.map(({ text, truncated = false, completionIds, episode }) => {
    const [first, ...later] = episode ? turnsOf(episode) : [{ role: 'assistant', content: text } as const];
    const { valid, answers } = task.describe(text, row);
    return {
      completion: text,
      problem: row.problem,
      answers: row.answers,
      valid,
      candidates: answers.map(({ text: answer, confidence = null, correct }) => ({ answer, confidence, correct })),
      truncated,
      tokens: completionIds ? ownLength({ completionIds, episode }) : null,
      row: recordOf(row),
      messages: [...asked, { ...first, content: prefill + first.content }, ...later],
      group,
    };
  });
}

function withCompletion(fault: string, { completion }: RewardInput, cause: unknown): InputError {
  const quoted = JSON.stringify(completion.slice(0, LONGEST_QUOTE));
  return new InputError(`${fault}\nThe completion was ${quoted}.`, { cause });
}

/** A group's calls are made together, since a function may wait on something slow. An abort does not wait for them. */
function passedScorer(name: string, reward: CustomReward): CustomScorer {
  async function valueOf(input: RewardInput): Promise<number> {
    try {
      // A function that changes what it is given must not change the data.
      const value: unknown = await reward(structuredClone(input));
      if (value === null) return NaN;
      if (typeof value === 'boolean' || Number.isFinite(value)) return Number(value);
      const given =
        typeof value === 'number' || value === undefined ? String(value) : `a value of type ${typeof value}`;
      throw new TypeError(`it must give a finite number, a boolean or null, not ${given}`);
    } catch (error) {
      throw withCompletion(`Reward ${name}: ${messageOf(error)}`, input, error);
    }
  }
  return async (inputs, signal) => {
    signal?.throwIfAborted();
    return unlessAborted(Promise.all(inputs.map(valueOf)), signal);
  };
}

export async function sandboxedScorer(name: string, code: string, start: StartReward): Promise<CustomScorer> {
  if (code === PASSED_FUNCTION) {
    throw new InputError(
      `custom_rewards: ${name} was a function of the program that began this run. Pass it to train() again.`,
    );
  }
  if (isRewardPath(code))
    throw new InputError(`custom_rewards: ${name} names the file ${code}. Drop that file on the page.`);
  const reward = await start(name, code);
  return async (inputs) => {
    const values: number[] = [];
    for (const input of inputs) {
      const output = await reward(input).catch((error: unknown) => {
        throw error instanceof InputError ? withCompletion(error.message, input, error) : error;
      });
      values.push(output.value);
    }
    return values;
  };
}

/** Those that `reward_funcs` lists, by name. */
export async function customScorers(
  config: SharedConfig,
  start: StartReward,
  passed: Readonly<Record<string, CustomReward>> = {},
): Promise<Map<string, CustomScorer>> {
  const scorers = new Map<string, CustomScorer>();
  for (const [name, code] of customRewardsInUse(config)) {
    scorers.set(name, name in passed ? passedScorer(name, passed[name]) : await sandboxedScorer(name, code, start));
  }
  return scorers;
}

export function customReward(task: Task, scorer: CustomScorer): Reward {
  const early = new WeakMap<Group, number[]>();
  const valuesOf = async ({ row, rollouts, messages }: Group, context: RewardContext): Promise<number[]> => {
    await context.yield();
    return scorer(rewardInputs(task, row, rollouts, messages), context.signal);
  };
  return {
    scoreEarly: async (group, context) => void early.set(group, await valuesOf(group, context)),
    async score(groups, context) {
      const values: number[][] = [];
      for (const group of groups) values.push(early.get(group) ?? (await valuesOf(group, context)));
      return { values };
    },
  };
}

interface Example extends Reply {
  readonly label: string;
}

/** A good reply and a poor one or, where no right answer tells them apart, a short one and a long one. */
function wholeReplies(task: Task, row: Row, rows: readonly Row[]): Example[] {
  if (row.answers.length === 0) {
    return [
      { label: 'Echo of the prompt', text: task.exampleReply([[...row.problem].slice(-LONGEST_QUOTE).join('')], []) },
      { label: 'Short', text: task.exampleReply(['I am not sure.'], []) },
    ];
  }
  const others = rows.filter(({ answers }) => !answers.some((answer) => row.answers.includes(answer)));
  return [
    { label: 'Right', text: task.exampleReply(row.answers, others) },
    { label: 'Wrong', text: task.exampleReply([], others) },
  ];
}

/** The kinds of reply that a reward must cope with, written for the first row with no model. Any `own` reply leads them. */
export async function exampleRollouts(
  task: Task,
  train: Dataset,
  own = '',
): Promise<{ label: string; input: RewardInput }[]> {
  const rows = await train.rows(indices(Math.min(EXAMPLE_ROWS, train.size)));
  if (rows.length === 0) return [];
  const [row] = rows;
  await prepareToMatch(row.answers);
  const whole = wholeReplies(task, row, rows);
  const [{ text }] = whole;
  const replies: Example[] = [
    ...(own ? [{ label: 'Yours', text: own }] : []),
    ...whole,
    { label: 'Cut off', text: [...text].slice(0, text.length / 2).join(''), truncated: true },
    { label: 'Empty', text: '' },
  ];
  return rewardInputs(task, row, replies).map((input, i) => ({
    label: replies[i].label,
    // A stand-in, so that a reward that divides by the length is not refused for it.
    input: { ...input, tokens: 1 + Math.ceil(input.completion.length / 4) },
  }));
}

export async function readCode(file: ByteSource): Promise<string> {
  if (file.size > LONGEST_REWARD_CODE) {
    throw new InputError(`${file.name}: over ${LONGEST_REWARD_CODE} bytes, which is too long for a reward.`);
  }
  return `${(await readWholeText(file)).trimEnd()}\n`;
}
