/**
 * Multi-answer RL, after "Reaching Beyond the Mode" (Puri et al., arXiv 2603.24844): one completion gives K answers.
 * RLVR pays for format and correctness; RLCR also pays a Brier score on a confidence for each answer. All of that is
 * the tagged task, which other methods use too.
 *
 * It departs from the paper's code in these ways. A row's reference answers are its own, never pooled over a batch. The
 * entropy reward averages over sampled tokens, not padding. Our matcher stands in for Math-Verify. The prompts are our
 * own words. The grammar, the warm-up, `strict_scoring` and the held-out metrics are additions.
 */
import { PLAIN_REWARDS } from '../../tasks/plain.ts';
import { TAGGED_REWARDS, taggedConflicts, taggedKeys, type TaggedConfig } from '../../tasks/tagged/config.ts';
import { taggedTask } from '../../tasks/tagged/task.ts';
import type { Method } from '../method.ts';
import { presets } from './presets.ts';

/** The configs of the paper's code name no method. */
function isImplied(given: Readonly<Record<string, unknown>>): boolean {
  const isOnlyHere = (name: string): boolean =>
    !PLAIN_REWARDS.includes(name) && !Object.hasOwn(given.custom_rewards ?? {}, name);
  const listed = [given.reward_funcs].flat().map((name) => String(name).toLowerCase());
  return (
    ['format_pattern', 'num_candidates', 'sys_prompt_name'].some((key) => given[key] !== undefined) ||
    TAGGED_REWARDS.filter(isOnlyHere).some((name) => listed.includes(name))
  );
}

export const multiAnswer: Method<TaggedConfig> = {
  name: 'multi-answer',
  title: 'Multi-answer RL',
  presets,
  keys: taggedKeys,
  isImplied,
  conflicts: taggedConflicts,
  task: taggedTask,
  rewardNames: TAGGED_REWARDS,
  trl: {},
};
