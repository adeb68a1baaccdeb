/**
 * ROSA, after "Using Reward Uncertainty to Induce Diverse Behaviour in Reinforcement Learning" (GX-Chen et al., arXiv
 * 2606.03962): a group of rollouts is scored as a set under each of several weighted rewards. No official code is known.
 *
 * It is an advantage estimator, over the rewards of `reward_funcs` or over one of its own lists.
 */
import { TAGGED_REWARDS, taggedConflicts } from '../../tasks/tagged/config.ts';
import { taggedTask } from '../../tasks/tagged/task.ts';
import type { Method } from '../method.ts';
import { LIST_OF_KEY, rosaConflicts, rosaKeys, type RosaConfig } from './config.ts';
import { parityTask } from './parity.ts';
import { presets } from './presets.ts';

export const rosa: Method<RosaConfig> = {
  name: 'rosa',
  title: 'ROSA',
  presets,
  keys: rosaKeys,
  keyPrefix: 'rosa_',
  defaults: (given) => ({
    loss_type: 'dr_grpo',
    num_generations_eval: null,
    // That grammar stands for the paper's vocabulary, so it is no format to teach.
    ...(given.rosa_rewards === 'parity' && { grammar_loss_coef: 0 }),
  }),
  conflicts: (config) => [...taggedConflicts(config), ...rosaConflicts(config)],
  unread({ rosa_rewards: chosen }, key) {
    const list = LIST_OF_KEY[key] ?? chosen;
    return list === chosen
      ? undefined
      : { reason: `rosa_rewards is ${chosen}`, advice: `Remove it, or set rosa_rewards to ${list}.` };
  },
  freeKeys: ['rosa_weights'],
  perRewardKeys: ({ rosa_rewards: list }) => (list === 'functions' ? ['rosa_weights'] : []),

  task: (config, saved) => (config.rosa_rewards === 'parity' ? parityTask(config) : taggedTask(config, saved)),
  playsEpisodes: true,
  rewardNames: TAGGED_REWARDS,
  localJudges: ({ rosa_rewards: list, rosa_judges: judges }) => (list === 'judges' ? (judges ?? []) : []),
  whyUnpaid: ({ rosa_rewards: list }) => (list === 'functions' ? undefined : `rosa_rewards is ${list}`),
  toPayRewards: { rosa_rewards: 'functions', rosa_weights: null, rosa_length_bands: null, rosa_judges: null },
  hooks: async (config, inputs) => (await import('./hooks.ts')).rosaHooks(config, inputs),

  headlineMetrics: ['rosa_pass@1', 'rosa_distance'],
  paysForLength: ({ rosa_rewards: list }) => list === 'lengths',
  trl: {
    obstacle: ({ rosa_rewards: list }) =>
      list === 'judges' || list === 'parity'
        ? `The rewards of rosa_rewards ${list} run only in the studio.`
        : undefined,
    targets: async (config, train) => (await import('./rewards.ts')).rowTargets(config, train),
  },
};
