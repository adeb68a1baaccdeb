/**
 * Multi-answer RL, after "Reaching Beyond the Mode" (Puri et al., arXiv 2603.24844): one completion gives K answers.
 * RLVR pays for format and correctness; RLCR also pays a Brier score on a confidence for each answer. All of that is
 * the tagged task, which other methods use too.
 *
 * It departs from the paper's code in these ways. A row's reference answers are its own, never pooled over a batch. The
 * entropy reward averages over sampled tokens, not padding. Our matcher stands in for Math-Verify. The prompts are our
 * own words. The grammar, the warm-up, `strict_scoring` and the held-out metrics are additions.
 */
import { TAGGED_REWARDS, taggedConflicts, taggedKeys, type TaggedConfig } from '../../tasks/tagged/config.ts';
import { taggedTask } from '../../tasks/tagged/task.ts';
import type { Method } from '../method.ts';
import { presets } from './presets.ts';

export const multiAnswer: Method<TaggedConfig> = {
  name: 'multi-answer',
  title: 'Multi-answer RL',
  presets,
  keys: taggedKeys,
  conflicts: taggedConflicts,
  task: taggedTask,
  rewardNames: TAGGED_REWARDS,
  trl: {},
};
