/** Users' own rewards, for any method: each rollout gets their values before the method scores it. */
import { InputError } from '../base/errors.ts';
import { customRewardsInUse, isRewardPath } from '../config/custom-rewards.ts';
import type { TrainConfig } from '../config/keys.ts';
import type { Row } from '../data/dataset.ts';
import type { Group, Method } from '../rl/method.ts';
import type { RewardFunction, RewardInput, StartReward } from './sandbox/types.ts';
import type { Describe } from '../methods/description.ts';

/** The values of all of a config's own rewards for one completion, by name. */
export type CustomScorer = (input: RewardInput) => Promise<Record<string, number>>;

export interface Reply {
  readonly text: string;
  readonly truncated: boolean;
  /** Absent when no model wrote it. */
  readonly completionIds?: readonly number[];
}

const LONGEST_QUOTE = 300;

export function rewardInput(
  describe: Describe,
  row: Pick<Row, 'problem' | 'answers' | 'source'>,
  reply: Reply,
): RewardInput {
  const { valid, answers } = describe(reply.text, row);
  return {
    completion: reply.text,
    problem: row.problem,
    answers: row.answers,
    valid,
    candidates: answers.map(({ text, confidence, correct }) => ({
      answer: text,
      confidence: confidence ?? null,
      correct,
    })),
    truncated: reply.truncated,
    tokens: reply.completionIds?.length ?? null,
  };
}

/** Undefined when `reward_funcs` lists none. With no `start`, nobody can agree to the code, so it is refused. */
export async function customScorer(config: TrainConfig, start?: StartReward): Promise<CustomScorer | undefined> {
  const rewards: [string, RewardFunction][] = [];
  for (const [name, code] of customRewardsInUse(config)) {
    if (isRewardPath(code))
      throw new InputError(`custom_rewards: ${name} names the file ${code}. Drop that file on the page.`);
    if (!start) throw new InputError(`custom_rewards: ${name} has not been allowed to run.`);
    rewards.push([name, await start(name, code)]);
  }
  if (rewards.length === 0) return undefined;

  return async (input) => {
    const values: Record<string, number> = {};
    try {
      for (const [name, reward] of rewards) values[name] = (await reward(input)).value;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      throw new InputError(
        `${error.message}\nThe completion was ${JSON.stringify(input.completion.slice(0, LONGEST_QUOTE))}.`,
      );
    }
    return values;
  };
}

export function withCustomRewards(method: Method, describe: Describe, scorer: CustomScorer): Method {
  const scored = async (groups: readonly Group[]): Promise<Group[]> => {
    const result: Group[] = [];
    for (const group of groups) {
      const rollouts = [];
      for (const rollout of group.rollouts) {
        rollouts.push({ ...rollout, customRewards: await scorer(rewardInput(describe, group.row, rollout)) });
      }
      result.push({ ...group, rollouts });
    }
    return result;
  };
  return {
    ...method,
    score: async (groups, position, scoring) => method.score(await scored(groups), position, scoring),
    evaluate: async (groups, scoring) => method.evaluate(await scored(groups), scoring),
  };
}
