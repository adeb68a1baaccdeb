/** From what is known of a reply to its reward. */
import type { TrainConfig } from '../../config/keys.ts';
import type { Score } from '../../rl/method.ts';
import { weightedSum } from '../reward-sum.ts';
import { describeReply, isRepetitive } from './format.ts';

export interface Evidence {
  readonly text: string;
  readonly golds: readonly string[];
  /** The reference's score after the reasoning. Undefined if the reply cannot be scored, and NaN with no model. */
  readonly raw: number | undefined;
  /** The same with no reasoning. Undefined without debiasing. */
  readonly baseline?: number;
  readonly customRewards?: Score['rewards'];
}

function debiased({ raw, baseline }: Evidence): number {
  if (raw === undefined) return 0;
  return baseline === undefined ? raw : Math.max(0, raw - baseline);
}

export function scoreOf(config: TrainConfig, evidence: Evidence): Score {
  const { text, golds, customRewards } = evidence;
  const { valid, answers } = describeReply(config.rlpr_format_mode)(text, { answers: golds });
  const values: Score['rewards'] = {
    ...customRewards,
    probability: debiased(evidence),
    format: Number(valid),
    accuracy: Number(answers.some(({ correct }) => correct)),
  };
  const rewards = Object.fromEntries(config.reward_funcs.map((name) => [name, values[name] ?? NaN]));
  const total =
    config.rlpr_format_gate && !valid ? -1 : weightedSum(config.reward_funcs, rewards, config.reward_weights);
  const isPenalised = config.rlpr_repetition_penalty && total !== 0 && isRepetitive(text);
  return { rewards, reward: isPenalised ? total - 1 : total };
}
