/**
 * Fills a batch with scored groups: draw prompts, roll out, score and compute advantages, and again if the filter
 * dropped some. Unlike RLPR's own code, it stops after `filter_max_rounds`, and a fill runs on into the next epoch.
 */
import { mean, quantile, standardDeviation } from '../base/statistics.ts';
import { groupAdvantages, knownRewards } from './advantages.ts';
import { batchMetrics } from './batch-metrics.ts';
import type { ScoredGroup } from './events.ts';
import { advanced, NO_DEVIATIONS, recorded, thresholdOf, type MovingDeviation } from './filter.ts';
import type { Metrics } from './method.ts';
import type { Prompt } from './prompts.ts';
import type { LoopParts } from './set-up.ts';
import { STREAM } from './streams.ts';

export interface FeedState {
  /** How many batches of prompts have been read, beyond one for each batch trained on. */
  readonly extraBatches: number;
  /** Prompts that passed the filter and were not needed, oldest first, by their place in the data. */
  readonly cache: readonly number[];
  readonly deviation: MovingDeviation;
}

export const FRESH_FEED: FeedState = { extraBatches: 0, cache: [], deviation: NO_DEVIATIONS };

export interface Filled {
  /** Those to train on. */
  readonly groups: readonly ScoredGroup[];
  /** Of every group that was generated, so that the filter does not flatter them. */
  readonly metrics: Metrics;
  readonly notices: readonly string[];
  /** What the next batch starts from. */
  readonly state: FeedState;
}

interface Round extends Omit<Filled, 'state'> {
  readonly hasOwnAdvantages: boolean;
}

function deviationOf({ rollouts }: ScoredGroup): number {
  return standardDeviation(knownRewards(rollouts.map(({ reward }) => reward)));
}

async function playRound(run: LoopParts, prompts: readonly Prompt[], step: number, round: number): Promise<Round> {
  const { config, method, rollouts, schedule, scoring, progressOf } = run;
  const stream = [config.seed, STREAM.rollouts, step, ...(round > 0 ? [round] : [])];

  const unscored = await rollouts.draw(prompts, config.num_generations, stream, progressOf('rolling out'));
  const scored = await method.score(unscored, { step, round, totalSteps: schedule.totalSteps }, scoring);
  const rewards = scored.scores.map((group) => group.map(({ reward }) => reward));
  const advantages = scored.advantages ?? groupAdvantages(rewards, config.scale_rewards);
  const groups = rollouts.join(unscored, scored, advantages);

  const { metrics, notices = [] } = scored;
  return { groups, metrics, notices, hasOwnAdvantages: scored.advantages !== undefined };
}

/** A method's own advantages may teach something where the summed reward is flat, so only they can drop a group. */
function passes(group: ScoredGroup, { hasOwnAdvantages }: Round, threshold: number | undefined): boolean {
  if (threshold === undefined) return true;
  return hasOwnAdvantages ? group.rollouts.some(({ advantage }) => advantage !== 0) : deviationOf(group) >= threshold;
}

/** Rounds are all of one size. */
function averaged(rounds: readonly Round[]): Metrics {
  const names = new Set(rounds.flatMap(({ metrics }) => Object.keys(metrics)));
  const known = (name: string): number[] => knownRewards(rounds.map(({ metrics }) => metrics[name] ?? NaN));
  return Object.fromEntries([...names].map((name) => [name, mean(known(name))]));
}

/** The batch for the update after `step` finished ones. */
export async function fillBatch(run: LoopParts, state: FeedState, step: number): Promise<Filled> {
  const { config, prompts, schedule } = run;
  const { promptsPerBatch: size } = schedule;
  const batch = Math.floor(step / schedule.updatesPerBatch);
  const order = config.shuffle_dataset ? [config.seed, STREAM.promptOrder] : undefined;
  const moving = advanced(config, state.deviation, batch + 1);
  const threshold = thresholdOf(config, moving);

  const cache = [...state.cache];
  const rounds: Round[] = [];
  const passed: { group: ScoredGroup; prompt: Prompt }[] = [];
  let read = batch + state.extraBatches;
  while (passed.length < size && rounds.length < config.filter_max_rounds) {
    const drawn = await (cache.length >= size
      ? prompts.fetch(cache.splice(0, size))
      : prompts.batch(read++, size, order));
    const round = await playRound(run, drawn, step, rounds.length);
    rounds.push(round);
    passed.push(
      ...round.groups.flatMap((group, i) => (passes(group, round, threshold) ? { group, prompt: drawn[i] } : [])),
    );
  }

  const generated = rounds.flatMap(({ groups }) => groups);
  const groups = passed.slice(0, size).map(({ group }) => group);
  const metrics = { ...batchMetrics(generated, config.scale_rewards), ...averaged(rounds) };
  const notices = rounds.flatMap((round) => round.notices);
  if (config.std_filter_beta === 0) return { groups, metrics, notices, state };

  const deviations = generated.map(deviationOf);
  const finite = deviations.filter(Number.isFinite);
  const shortfall =
    `After ${config.filter_max_rounds} rounds (filter_max_rounds), too few groups had passed the filter to fill a batch. ` +
    'Such a step trains on those that did, if any; filter/shortfall counts the rest. Lower std_filter_beta, or choose harder cases.';
  return {
    groups,
    metrics: {
      ...metrics,
      'filter/std_mean': mean(finite),
      'filter/std_p10': quantile(finite, 0.1),
      'filter/std_median': quantile(finite, 0.5),
      'filter/std_p90': quantile(finite, 0.9),
      'filter/threshold': rounds[0].hasOwnAdvantages ? NaN : (threshold ?? NaN),
      'filter/kept_ratio': passed.length / generated.length,
      'filter/rounds': rounds.length,
      'filter/shortfall': size - groups.length,
    },
    notices: groups.length < size ? [...notices, shortfall] : notices,
    state: {
      extraBatches: read - batch - 1,
      cache: [...cache, ...passed.slice(size).map(({ prompt }) => prompt.index)],
      deviation: recorded(config, moving, batch + 1, deviations),
    },
  };
}
