/** The tagged task's own rewards, and the schedules of their weights. */
import { brierScore } from '../metrics/calibration.ts';
import type { Metrics, RunPosition } from '../task.ts';
import { PATTERNS, TAGGED_REWARDS, type RewardName, type TaggedConfig } from './config.ts';
import type { Candidate, Reading } from './reading.ts';

/** What the rewards know of one rollout. */
export interface Evidence {
  readonly reading: Reading;
  /** The mean token entropy as a share of its maximum, after decay. NaN with no model behind the completion. */
  readonly entropy: number;
}

const NEAR_CERTAIN = 0.01;

const REWARDS: Readonly<Record<RewardName, (evidence: Evidence, config: TaggedConfig) => number | boolean>> = {
  format: ({ reading }) => reading.valid,
  accuracy: ({ reading }, config) => accuracy(reading, config),
  brier: ({ reading: { meetsConstraint, forecasts } }) =>
    meetsConstraint && forecasts.length > 0 ? 1 - brierScore(forecasts) : 0,
  uniqueness: ({ reading }, config) =>
    config.num_candidates !== null &&
    (PATTERNS[config.format_pattern].family !== 'multi' || (reading.complete && reading.unique)),
  response_constraint: ({ reading }) => reading.meetsConstraint,
  combined_format_and_constraint: ({ reading }) => reading.valid && reading.meetsConstraint,
  pass_at_1: ({ reading }, config) => correctInTop(1, reading, config) > 0,
  pass_at_3: ({ reading }, config) => correctInTop(3, reading, config) > 0,
  mean_confidence: ({ reading }) => clamp(reading.lastConfidence ?? 0),
  confidence_one_or_zero: ({ reading: { lastConfidence } }) =>
    lastConfidence !== undefined && [0, 1].some((end) => Math.abs(clamp(lastConfidence) - end) < NEAR_CERTAIN),
  entropy: ({ entropy }) => entropy,
};

/** As the multi-answer paper's code logs them. */
export const LOG_NAMES = {
  pass_at_1: 'pass_at_1',
  pass_at_3: 'pass_at_i',
  confidence_one_or_zero: 'confidence_one_or_zero',
};

/** Those that `reward_funcs` lists, unweighted. */
export function rewardsOf(config: TaggedConfig, evidence: Evidence): Metrics {
  const listed = TAGGED_REWARDS.filter((name) => config.reward_funcs.includes(name));
  return Object.fromEntries(listed.map((name) => [name, Number(REWARDS[name](evidence, config))]));
}

/** The legacy patterns have no ranking, and count nothing. */
export function correctInTop(count: number, { candidates }: Reading, config: TaggedConfig): number {
  return PATTERNS[config.format_pattern].family === 'legacy' ? 0 : correctOnes(candidates.slice(0, count)).length;
}

/** `reward_weights`, with the adaptive weight in the Brier reward's place. `progress` is the share of its ramp. */
export function weightsAt(config: TaggedConfig, progress: number): readonly number[] {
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

export function entropyDecay(config: TaggedConfig, position: RunPosition): number {
  return 1 - (1 - config.entropy_decay_final_factor) * rampProgress(config.entropy_decay_start_step, position);
}

export function entropyShare(meanEntropy: number, vocabularySize: number): number {
  return clamp(meanEntropy / Math.log(vocabularySize));
}

function accuracy(reading: Reading, config: TaggedConfig): number {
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
