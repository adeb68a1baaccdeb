/** RLPR's part of the config. */
import { field, flag, oneOf, optional, type Conflict, type ValuesOf } from '../../config/fields.ts';
import type { SharedConfig } from '../../config/keys.ts';
import { PROBLEM_PLACE } from '../../tasks/think-answer.ts';

/** The `compute_score_name` values of RLPR's own code stand for the plain names. */
const AGGREGATION_ALIASES = {
  mean_exp_log_softmax: 'mean',
  exp_mean_log_softmax: 'geometric_mean',
  likelihood: 'geometric_mean',
  exp_sum_log_softmax: 'product',
  mean_log_softmax: 'mean_log',
} as const;

/** Those that the probability reward reads, under any method. */
export const probabilityKeys = {
  rlpr_format_mode: oneOf(['R1', 'R1_nothink']).default('R1'),
  rlpr_aggregation: oneOf(['mean', 'geometric_mean', 'product', 'mean_log'], AGGREGATION_ALIASES).default('mean'),
  rlpr_debias: flag.default(true),
  rlpr_score_next_token: flag.default(false),
};

export const rlprKeys = {
  ...probabilityKeys,
  /** The user's turn. Null takes the format mode's own. */
  rlpr_template: optional(
    field(`text with ${PROBLEM_PLACE} in it`, (value) =>
      typeof value === 'string' && value.includes(PROBLEM_PLACE) ? value : undefined,
    ),
  ),
  rlpr_format_gate: flag.default(false),
  rlpr_repetition_penalty: flag.default(true),
};

export type RlprConfig = SharedConfig & ValuesOf<typeof rlprKeys>;

export function probabilityConflicts(config: RlprConfig): Conflict[] {
  if (config.rlpr_aggregation !== 'mean_log' || config.rlpr_debias) return [];
  const message =
    'rlpr_aggregation mean_log is never above 0, so without rlpr_debias a reply that cannot be scored would earn the most. ' +
    'Set rlpr_debias to true, or choose another aggregation.';
  return [{ keys: ['rlpr_aggregation', 'rlpr_debias'], message }];
}
