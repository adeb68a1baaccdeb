/**
 * Multi-answer RL, after "Reaching Beyond the Mode" (Puri et al., arXiv 2603.24844): one completion gives K answers.
 * RLVR pays for format and correctness; RLCR also pays a Brier score on a confidence for each answer.
 *
 * It departs from the paper's code in these ways. A row's golds are its own, never pooled over a batch. The entropy
 * reward averages over sampled tokens, not padding. Our matcher stands in for Math-Verify. The prompts
 * are our own words. The grammar, the warm-up, `strict_scoring` and the held-out metrics are additions.
 */
import { mean } from '../../base/statistics.ts';
import type { TrainConfig } from '../../config/keys.ts';
import type { Dataset } from '../../data/dataset.ts';
import type { Tokenizer } from '../../model/types.ts';
import type { Group, Method, Metrics, RunPosition, Scores } from '../../rl/method.ts';
import { rewardMetrics } from '../../methods/reward-sum.ts';
import { evaluateGroups } from './evaluate.ts';
import { grammarOf } from './grammar.ts';
import { PATTERNS } from './patterns.ts';
import { briefingOf, conversation } from './prompts.ts';
import { readCompletion, type Golds, type Reading } from './reading.ts';
import {
  correctInTop,
  entropyDecay,
  entropyShare,
  logNameOf,
  rampProgress,
  rewardsOf,
  scoreOf,
  weightsAt,
} from './rewards.ts';
import { checkSetUp, setUpNotices } from './set-up.ts';
import { surveyRows } from './survey.ts';
import { warmUpTargets } from './warm-up.ts';

export async function createMultiAnswer(
  config: TrainConfig,
  train: Dataset,
  tokenizer: Pick<Tokenizer, 'size' | 'encode'>,
): Promise<Method & { readonly notices: readonly string[] }> {
  checkSetUp(config);
  const { labels, notices } = await surveyRows(config, train);
  const options = labels.map(({ text }) => text);
  const briefing = briefingOf(config, options);
  return {
    briefing,
    notices: [...setUpNotices(config), ...notices],
    messages: (row) => conversation(briefing.systemPrompt, row),
    grammar: config.constrained_decoding ? grammarOf(config, options, tokenizer) : undefined,
    warmUpTarget: warmUpTargets(config, labels),
    score: (groups, position) => scoreGroups(config, groups, position, tokenizer.size),
    evaluate: (groups) => evaluateGroups(config, groups, tokenizer.size),
  };
}

/** The unweighted rewards of a completion that came from no model, so `entropy` is NaN. */
export function scoreText(config: TrainConfig, completion: string, golds: Golds): Record<string, number> {
  return rewardsOf(config, { reading: readCompletion(config, completion, golds), entropy: NaN });
}

function scoreGroups(
  config: TrainConfig,
  groups: readonly Group[],
  position: RunPosition,
  vocabularySize: number,
): Scores {
  const weights = weightsAt(config, rampProgress(config.adaptive_brier_ramp_start_step, position));
  const decay = entropyDecay(config, position);
  const evidence = groups.map(({ row, rollouts }) =>
    rollouts.map(({ text, meanEntropy, customRewards }) => ({
      reading: readCompletion(config, text, row),
      entropy: entropyShare(meanEntropy, vocabularySize) * decay,
      customRewards,
    })),
  );
  const scores = evidence.map((group) => group.map((each) => scoreOf(config, each, weights)));
  const readings = evidence.flat().map(({ reading }) => reading);

  const metrics = {
    ...rewardMetrics(config.reward_funcs, scores.flat(), logNameOf),
    ...rankingMetrics(config, readings),
  };
  const brier = config.reward_funcs.indexOf('brier');
  if (config.enable_adaptive_brier && brier >= 0) metrics.brier_weight = weights[brier];
  return { scores, metrics };
}

function rankingMetrics(config: TrainConfig, readings: readonly Reading[]): Metrics {
  if (PATTERNS[config.format_pattern].family !== 'multi') return {};
  const count = config.num_candidates ?? 1;
  const hits = (top: number): number[] => readings.map((reading) => correctInTop(top, reading, config));
  return {
    'pass@1': mean(hits(1)),
    [`pass@${count}`]: mean(hits(count).map(Math.sign)),
    num_correct: mean(hits(count)),
  };
}
