/** Keys of ours that a config's method does not read. Whoever writes one expects it to count, so it is refused. */
import type { ConfigKey, TrainConfig } from './keys.ts';
import { isTableRun, VERIFIABLE_RL } from '../methods/verifiable-rl/studio/config.ts';

const METHOD_BY_PREFIX: ReadonlyMap<string, TrainConfig['method']> = new Map([
  ['rlpr', 'rlpr'],
  ['rosa', 'rosa'],
  ['evo', 'evo-pi'],
  ['vrl', VERIFIABLE_RL],
]);

/** Undefined for a key that is no one method's own. */
export function methodOfKey(key: string): TrainConfig['method'] | undefined {
  return METHOD_BY_PREFIX.get(key.split('_', 1)[0]);
}

const READ_FOR_TABLES: readonly ConfigKey[] = [
  'method',
  'run_name',
  'seed',
  'gpu_memory_gib',
  'kernel_variants',
  'dataset_name',
  'eval_dataset_name',
  // Refused among the method's conflicts.
  'init_weights_from',
  'max_steps',
  'eval_strategy',
  'eval_steps',
  'metric_for_best_model',
  'greater_is_better',
  'save_strategy',
  'save_steps',
  'save_total_limit',
];

/** What a run on a table has in a key's place. */
const FOR_TABLES: Partial<Record<ConfigKey, string>> = {
  learning_rate: 'vrl_policy_lr and vrl_clf_lr',
  lr_scheduler_type: 'vrl_lr_decay',
  max_grad_norm: 'vrl_grad_clip',
  num_train_epochs: 'vrl_n_iterations',
  num_generations: 'vrl_n_rollouts',
  per_device_train_batch_size: 'vrl_policy_batch and vrl_clf_batch',
  eval_sample_size: 'vrl_held_out_share',
  dataset_answers_column: 'vrl_label',
  dataset_problem_column: 'vrl_slots',
  sft_steps: 'vrl_pretrain_epochs',
  sft_learning_rate: 'vrl_pretrain_lr',
  sft_batch_size: 'vrl_pretrain_batch',
};

/** RLPR and Evo-PI have one layout, with free reasoning and one answer, and rewards of their own. */
const MULTI_ANSWER_ONLY: readonly ConfigKey[] = [
  'format_pattern',
  'num_candidates',
  'sys_prompt_name',
  'more_than_one_correctness_point',
  'enforce_uniqueness',
  'confidences_sum_to_less_than_1',
  'enable_adaptive_brier',
  'adaptive_brier_weight_start',
  'adaptive_brier_weight_end',
  'adaptive_brier_ramp_start_step',
  'entropy_decay_start_step',
  'entropy_decay_final_factor',
  'answer_slot',
  'sft_confidences',
  'think_text',
  'analysis_text',
];

const ROSA_LISTS: Partial<Record<ConfigKey, TrainConfig['rosa_rewards']>> = {
  rosa_length_bands: 'lengths',
  rosa_judges: 'judges',
  rosa_noisy_judges: 'noisy_judges',
  rosa_right_judges: 'noisy_judges',
};

export interface Unread {
  readonly reason: string;
  readonly advice: string;
  /** Another key does its work, so even its default value says something that is not so. */
  readonly isReplaced?: boolean;
}

/** Undefined if a run of this config reads the key. */
export function whyUnread(config: TrainConfig, key: ConfigKey): Unread | undefined {
  const { method } = config;
  const owner = methodOfKey(key);
  if (owner !== undefined && owner !== method)
    return { reason: `the method is ${method}`, advice: `Remove it, or set method to ${owner}.` };

  const list = ROSA_LISTS[key];
  if (list !== undefined && config.rosa_rewards !== list)
    return { reason: `rosa_rewards is ${config.rosa_rewards}`, advice: `Remove it, or set rosa_rewards to ${list}.` };

  if (isTableRun(config) && owner === undefined && !READ_FOR_TABLES.includes(key)) {
    const instead = FOR_TABLES[key];
    return {
      reason: `${method} trains new networks on a table, and no language model`,
      advice: instead ? `Use ${instead}.` : 'Remove it.',
      isReplaced: instead !== undefined,
    };
  }
  if (isTableRun(config) && key === 'eval_strategy' && config.eval_strategy === 'epoch')
    return {
      reason: `${method} counts updates, not epochs`,
      advice: 'Set it to steps, and eval_steps to their number.',
    };
  if ((method === 'rlpr' || method === 'evo-pi') && MULTI_ANSWER_ONLY.includes(key))
    return { reason: `${method} has a format and rewards of its own`, advice: 'Remove it.' };
  return undefined;
}
