/** The reward `tool_calls`: how nearly a rollout's calls are those of its row. No tool need be run. */
import type { ChatMessage, ToolCall } from '../base/chat.ts';
import { InputError } from '../base/errors.ts';
import { sum } from '../base/statistics.ts';
import { scan } from '../data/dataset.ts';
import { isList, isObject } from '../data/table.ts';
import { PLAIN_FORMAT } from '../model/tool-format.ts';
import { isCall, readReply, type BadCall } from '../tasks/turns/calls.ts';
import type { Reward, RewardInputs } from './reward.ts';

function isSame(a: unknown, b: unknown): boolean {
  if (isList(a) && isList(b)) return a.length === b.length && a.every((item, i) => isSame(item, b[i]));
  if (isObject(a) && isObject(b)) return Object.keys({ ...a, ...b }).every((key) => isSame(a[key], b[key]));
  return (a ?? null) === (b ?? null);
}

/** Half for the name, and half for the share of the arguments, of either call, that agree. */
function likeness({ function: given }: ToolCall, { function: wanted }: ToolCall): number {
  if (given.name !== wanted.name) return 0;
  const valuesOf = (key: string): unknown[] => [given.arguments[key], wanted.arguments[key]];
  const pairs = Object.keys({ ...given.arguments, ...wanted.arguments })
    .map(valuesOf)
    .filter(([a, b]) => (a ?? b ?? null) !== null);
  return pairs.length === 0 ? 1 : 0.5 + (0.5 * pairs.filter(([a, b]) => isSame(a, b)).length) / pairs.length;
}

/** From 0 to 1, in any order of the calls. The likest are paired first, and one that is missing, extra or unreadable gets 0. */
export function callsScore(given: readonly (ToolCall | BadCall)[], wanted: readonly ToolCall[]): number {
  const pairs = given
    .filter(isCall)
    .flatMap((call, i) => wanted.map((other, k) => ({ i, k, score: likeness(call, other) })))
    .sort((a, b) => b.score - a.score);
  const kept: typeof pairs = [];
  for (const pair of pairs) if (kept.every(({ i, k }) => i !== pair.i && k !== pair.k)) kept.push(pair);
  const count = Math.max(given.length, wanted.length);
  return count === 0 ? 1 : sum(kept.map(({ score }) => score)) / count;
}

export async function toolCallsReward({ data, tokenizer }: RewardInputs): Promise<Reward> {
  const format = tokenizer.toolFormat ?? PLAIN_FORMAT;
  const callsOf = (replies: readonly ChatMessage[]): ToolCall[] =>
    replies.flatMap(({ tool_calls: calls = [] }) => calls);
  const reward: Reward = {
    score: (groups) => ({
      values: groups.map(({ row: { replies, tools }, rollouts, messages }) =>
        rollouts.map(({ text, episode }) => {
          if (!replies) return NaN;
          const texts = episode?.exchanges.map((exchange) => exchange.text) ?? [text];
          const given = texts.flatMap((each) => readReply(format, each, messages?.[0].tools ?? tools).calls);
          // With no tool to answer it, a rollout has only the first turn.
          return callsScore(given, callsOf(episode ? replies : replies.slice(0, 1)));
        }),
      ),
    }),
  };
  if (data.train.size === 0) return reward;
  for await (const { replies } of scan(data.train)) if (replies) return reward;
  throw new InputError(
    `${data.train.name}: the reward tool_calls needs the right calls, and no row has any. Put them in a column tool_calls, or end each chat with them.`,
  );
}
