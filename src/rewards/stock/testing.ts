import { resolveConfig } from '../../runs/config/resolve.ts';
import { chatOf } from '../../tasks/chat.ts';
import { prepareToMatch } from '../../tasks/matching/match.ts';
import { plainTask } from '../../tasks/plain.ts';
import type { RewardContext } from '../reward.ts';
import type { StockName } from './kinds.ts';
import { stockReward } from './rules.ts';

export interface Written {
  readonly text: string;
  readonly ids?: readonly number[];
}

/** What one reward pays each reply of a group. */
export async function paid(
  name: StockName,
  replies: readonly Written[],
  answers: string[] = [],
  keys: object = {},
  prefill?: string,
): Promise<readonly number[]> {
  const { config } = resolveConfig([{ source: 'test', values: { method: 'grpo', reward_funcs: name, ...keys } }]);
  await prepareToMatch(answers);
  const rollouts = replies.map(({ text, ids = [] }) => ({
    text,
    completionIds: ids,
    lossMask: [],
    logprobs: [],
    meanEntropy: 0,
    truncated: false,
  }));
  const messages = prefill ? [...chatOf('', '?'), { role: 'assistant' as const, content: prefill }] : undefined;
  const group = { row: { problem: '?', answers, messages }, promptIds: [], rollouts };
  return (await stockReward(name, config, plainTask(config)).score([group], {} as RewardContext)).values[0];
}
