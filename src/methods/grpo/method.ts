/** GRPO with nothing added: the user's prompts as they are, and the user's rewards, summed as TRL sums them. */
import type { Method } from '../method.ts';

export const grpo: Method = {
  name: 'grpo',
  title: 'GRPO',
  answersAreOptional: true,
  defaults: ({ reward_funcs: names }) => ({ scale_rewards: 'group', reward_weights: [names].flat().map(() => 1) }),
};
