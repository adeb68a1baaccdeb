/** The rewards that `reward_funcs` can name, and their weighted sum. */
import { isBuiltInReward } from '../../config/custom-rewards.ts';
import type { RewardName } from './config.ts';
import type { TrainConfig } from '../../config/keys.ts';
import { brierScore } from '../metrics/calibration.ts';
import type { RunPosition, Score } from '../../rl/method.ts';
import { weightedSum } from '../../methods/reward-sum.ts';
import { PATTERNS } from './patterns.ts';
import type { Candidate, Reading } from './reading.ts';

/** What the rewards know of one rollout. */
export interface Evidence {
  readonly reading: Reading;
  /** The mean token entropy as a share of its maximum, after decay. NaN with no model behind the completion. */
  readonly entropy: number;
  /** The values of the user's own rewards. */
  readonly customRewards?: Readonly<Record<string, number>>;
}

interface Reward {
  /** Its name in `rewards/<name>/mean`. */
  readonly logName: string;
  value(evidence: Evidence, config: TrainConfig): number | boolean;
}

const NEAR_CERTAIN = 0.01;

const REWARDS: Readonly<Record<RewardName, Reward>> = {
  format: { logName: 'format_reward', value: ({ reading }) => reading.valid },
  accuracy: { logName: 'accuracy_reward', value: ({ reading }, config) => accuracy(reading, config) },
  brier: {
    logName: 'brier_reward',
    value: ({ reading: { meetsConstraint, forecasts } }) =>
      meetsConstraint && forecasts.length > 0 ? 1 - brierScore(forecasts) : 0,
  },
  uniqueness: {
    logName: 'uniqueness_reward',
    value: ({ reading }, config) =>
      config.num_candidates !== null &&
      (PATTERNS[config.format_pattern].family !== 'multi' || (reading.complete && reading.unique)),
  },
  response_constraint: { logName: 'response_constraint_reward', value: ({ reading }) => reading.meetsConstraint },
  combined_format_and_constraint: {
    logName: 'combined_format_and_constraint_reward',
    value: ({ reading }) => reading.valid && reading.meetsConstraint,
  },
  pass_at_1: { logName: 'pass_at_1', value: ({ reading }, config) => correctInTop(1, reading, config) > 0 },
  pass_at_3: { logName: 'pass_at_i', value: ({ reading }, config) => correctInTop(3, reading, config) > 0 },
  mean_confidence: { logName: 'mean_confidence_reward', value: ({ reading }) => clamp(reading.lastConfidence ?? 0) },
  confidence_one_or_zero: {
    logName: 'confidence_one_or_zero',
    value: ({ reading: { lastConfidence } }) =>
      lastConfidence !== undefined && [0, 1].some((end) => Math.abs(clamp(lastConfidence) - end) < NEAR_CERTAIN),
  },
  entropy: { logName: 'entropy_reward', value: ({ entropy }) => entropy },
};

/** Unweighted, by the names in `reward_funcs`. */
export function rewardsOf(config: TrainConfig, evidence: Evidence): Record<string, number> {
  const valueOf = (name: string): number =>
    isBuiltInReward(name) ? Number(REWARDS[name].value(evidence, config)) : (evidence.customRewards?.[name] ?? NaN);
  return Object.fromEntries(config.reward_funcs.map((name) => [name, valueOf(name)]));
}

export function logNameOf(name: string): string {
  return isBuiltInReward(name) ? REWARDS[name].logName : name;
}

export function scoreOf(config: TrainConfig, evidence: Evidence, weights: readonly number[]): Score {
  const rewards = rewardsOf(config, evidence);
  return { rewards, reward: weightedSum(config.reward_funcs, rewards, weights) };
}

/** The legacy patterns have no ranking, and count nothing. */
export function correctInTop(count: number, { candidates }: Reading, config: TrainConfig): number {
  return PATTERNS[config.format_pattern].family === 'legacy' ? 0 : correctOnes(candidates.slice(0, count)).length;
}

/** `reward_weights`, with the adaptive weight in the Brier reward's place. `progress` is the share of its ramp. */
export function weightsAt(config: TrainConfig, progress: number): readonly number[] {
  if (!config.enable_adaptive_brier) return config.reward_weights;
  const { adaptive_brier_weight_start: start, adaptive_brier_weight_end: end } = config;
  return config.reward_weights.map((weight, index) =>
    config.reward_funcs[index] === 'brier' ? start + (end - start) * progress : weight,
  );
}

/** 0 up to `startStep`, then rising evenly to 1 at the end of the run. */
export function rampProgress(startStep: number, { step, totalSteps }: RunPosition): number {
  return clamp((step - startStep) / Math.max(1, totalSteps - startStep));
}

export function entropyDecay(config: TrainConfig, position: RunPosition): number {
  return 1 - (1 - config.entropy_decay_final_factor) * rampProgress(config.entropy_decay_start_step, position);
}

export function entropyShare(meanEntropy: number, vocabularySize: number): number {
  return clamp(meanEntropy / Math.log(vocabularySize));
}

function accuracy(reading: Reading, config: TrainConfig): number {
  const { family, hasConfidence } = PATTERNS[config.format_pattern];
  const mustBeUnique = config.enforce_uniqueness ?? (family === 'multi' && hasConfidence);
  if (mustBeUnique && !reading.unique) return 0;
  const hits = new Set(correctOnes(reading.candidates).map(({ answer }) => answer.text)).size;
  return config.more_than_one_correctness_point ? hits / (config.num_candidates ?? 1) : Math.min(hits, 1);
}

function correctOnes(candidates: readonly Candidate[]): Candidate[] {
  return candidates.filter(({ correct }) => correct);
}

function clamp(value: number): number {
  return Math.min(1, Math.max(0, value));
}
