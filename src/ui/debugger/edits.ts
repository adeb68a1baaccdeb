/** The rewards as they stand in the debugger. They outlast a reload, since they may hold code that was just written. */
import { rewardNameConflicts } from '../../config/conflicts.ts';
import { isRewardName, REWARD_NAME_RULE } from '../../config/custom-rewards.ts';
import { readNumber } from '../../config/fields.ts';
import { reservedRewardNames, type TrainConfig } from '../../methods/registry.ts';
import type { EditedReward } from '../../runs/debugger/debugger.ts';
import type { RunSummary } from '../../workers/runs/protocol.ts';
import { keptInTab } from '../state/kept.ts';

export interface TypedReward {
  readonly name: string;
  readonly weight: string;
  /** Set once its editor is open. */
  readonly code?: string;
}

const useKept = keptInTab<Readonly<Partial<Record<string, readonly TypedReward[]>>>>('debugged-rewards', {});

type SetRewards = (rewards: readonly TypedReward[] | undefined) => void;

/** Undefined goes back to the run's own. */
export function useTypedRewards({ id, createdAt, config }: RunSummary): [readonly TypedReward[], SetRewards] {
  const key = `${id} ${createdAt}`;
  const typed = useKept((state) => state[key]);
  return [
    typed ?? config.reward_funcs.map((name, i) => ({ name, weight: String(config.reward_weights[i]) })),
    (rewards) => useKept.setState({ [key]: rewards }),
  ];
}

export function faultIn(typed: readonly TypedReward[], config: TrainConfig): string | undefined {
  const unweighted = typed.find(({ weight }) => readNumber(weight) === undefined);
  if (unweighted) return `The weight of ${unweighted.name} must be a number.`;
  const added = typed.slice(config.reward_funcs.length).map(({ name }) => name);
  if (!added.every(isRewardName)) return `A name must be ${REWARD_NAME_RULE}.`;
  if (new Set(typed.map(({ name }) => name)).size < typed.length) return 'Two rewards have the same name.';
  const own = { reward_funcs: [], custom_rewards: Object.fromEntries(added.map((name) => [name, ''])) };
  return rewardNameConflicts(own, reservedRewardNames(config), []).at(0)?.message;
}

/** Code that is as it was trained with is not run again. */
export function editedRewards(typed: readonly TypedReward[], config: TrainConfig): EditedReward[] {
  return typed.map(({ name, weight, code }) => ({
    name,
    weight: readNumber(weight) ?? 0,
    code: config.reward_funcs.includes(name) && code === config.custom_rewards[name] ? undefined : code,
  }));
}

export function withEdits(config: TrainConfig, rewards: readonly EditedReward[]): TrainConfig {
  const code = Object.fromEntries(rewards.flatMap(({ name, code }) => (code === undefined ? [] : [[name, code]])));
  return {
    ...config,
    reward_funcs: rewards.map(({ name }) => name),
    reward_weights: rewards.map(({ weight }) => weight),
    custom_rewards: { ...config.custom_rewards, ...code },
  };
}
