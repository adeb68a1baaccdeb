/** GRPO's baseline: a rollout's reward less its group's mean, optionally divided by a standard deviation. */
import { mean, standardDeviation } from '../base/statistics.ts';
import { knownRewards, type Score } from '../rewards/score.ts';

export type RewardScaling = 'none' | 'group' | 'batch';

/** [group][rollout]. NaN marks a rollout with no reward, which is left out of every statistic. */
export type Rewards = readonly (readonly number[])[];

/** The deviation that each group is, or would be, scaled by. */
export function deviations(rewards: Rewards, scaling: RewardScaling): number[] {
  const deviation = (values: readonly number[]): number => standardDeviation(knownRewards(values)) || 0;
  if (scaling !== 'batch') return rewards.map(deviation);
  const overall = deviation(rewards.flat());
  return rewards.map(() => overall);
}

export function groupAdvantages(
  { scores }: { scores: readonly (readonly Pick<Score, 'reward'>[])[] },
  scaling: RewardScaling,
): number[][] {
  const rewards = scores.map((group) => group.map(({ reward }) => reward));
  const spread = deviations(rewards, scaling);
  return rewards.map((group, i) => {
    const known = knownRewards(group);
    // The mean of equal numbers can miss them by a rounding error, which Adam would blow up to a full step.
    const baseline = known.every((reward) => reward === known[0]) ? known[0] : mean(known);
    const scale = scaling === 'none' ? 1 : spread[i] + 1e-4;
    return group.map((reward) => (Number.isNaN(reward) ? 0 : (reward - baseline) / scale));
  });
}
