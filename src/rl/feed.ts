/**
 * Hands out a step's prompts, and gathers its scored groups until the filter has passed enough for a batch. It gives
 * up after `filter_max_rounds`, and a fill runs on into the next epoch.
 */
import { mean, quantile, standardDeviation } from '../base/statistics.ts';
import type { SharedConfig } from '../config/keys.ts';
import { knownRewards, type Scores } from '../rewards/score.ts';
import type { Metrics } from '../tasks/task.ts';
import { ownLength } from '../tasks/turns/episode.ts';
import { deviations, type RewardScaling } from './advantages.ts';
import type { ScoredGroup, ScoredRollout } from './events.ts';
import { advanced, NO_DEVIATIONS, recorded, thresholdOf, type MovingDeviation } from './filter.ts';
import type { Hooks } from './hooks.ts';
import { Prompts, type Prompt } from './prompts.ts';
import { STREAM, type Schedule } from './schedule.ts';
import type { FeedState } from './state.ts';

export interface Filled {
  /** Those to train on. None while an earlier batch is reused. */
  readonly groups: readonly ScoredGroup[];
  /** Of every group that was generated, so that the filter does not flatter them. */
  readonly metrics: Metrics;
  readonly notices: readonly string[];
  /** What the next batch starts from. */
  readonly state?: FeedState;
}

interface FeedParts {
  readonly config: SharedConfig;
  readonly prompts: Prompts;
  readonly schedule: Schedule;
  readonly hooks: Pick<Hooks, 'advantages'>;
}

interface Draw extends Pick<Scores, 'metrics' | 'notices'> {
  readonly groups: readonly ScoredGroup[];
}

function deviationOf({ rollouts }: ScoredGroup): number {
  return standardDeviation(knownRewards(rollouts.map(({ reward }) => reward)));
}

function teaches({ rollouts }: ScoredGroup): boolean {
  return rollouts.some(({ advantage }) => advantage !== 0);
}

function lengthMetrics(suffix: string, rollouts: readonly ScoredRollout[]): Metrics {
  // With no rollouts to measure, TRL logs 0.
  const lengths = rollouts.length > 0 ? rollouts.map(ownLength) : [0];
  return {
    [`completions/mean_${suffix}`]: mean(lengths),
    [`completions/min_${suffix}`]: Math.min(...lengths),
    [`completions/max_${suffix}`]: Math.max(...lengths),
  };
}

/** What TRL logs about a batch of rollouts, under its names. */
function batchMetrics(groups: readonly ScoredGroup[], scaling: RewardScaling): Metrics {
  const rollouts = groups.flatMap((group) => group.rollouts);
  const rewards = groups.map((group) => group.rollouts.map(({ reward }) => reward));
  const known = knownRewards(rewards.flat());
  return {
    reward: mean(known),
    reward_std: standardDeviation(known),
    frac_reward_zero_std: mean(deviations(rewards, scaling).map((deviation) => Number(deviation <= 1e-8))),
    ...lengthMetrics('length', rollouts),
    ...lengthMetrics(
      'terminated_length',
      rollouts.filter(({ truncated }) => !truncated),
    ),
    'completions/clipped_ratio': mean(rollouts.map(({ truncated }) => Number(truncated))),
  };
}

/** Draws are all of one size. */
function averaged(draws: readonly Draw[]): Metrics {
  const names = new Set(draws.flatMap(({ metrics }) => Object.keys(metrics)));
  const known = (name: string): number[] => knownRewards(draws.map(({ metrics }) => metrics[name] ?? NaN));
  return Object.fromEntries([...names].map((name) => [name, mean(known(name))]));
}

export class Feed {
  private readonly draws: Draw[] = [];
  private readonly passed: { group: ScoredGroup; prompt: Prompt }[] = [];
  private readonly cache: number[];
  /** This batch's number, and that of the next batch of prompts in the data. Both count from 0. */
  private readonly batch: number;
  private read: number;
  private readonly moving: MovingDeviation;
  private readonly threshold?: number;

  constructor(
    private readonly run: FeedParts,
    private readonly before: { readonly step: number; readonly feed?: FeedState; readonly batch?: unknown },
  ) {
    const { extraBatches = 0, cache = [], deviation = NO_DEVIATIONS } = before.feed ?? {};
    this.cache = [...cache];
    this.batch = Math.floor(before.step / run.schedule.updatesPerBatch);
    this.read = this.batch + extraBatches;
    this.moving = advanced(run.config, deviation, this.batch + 1);
    this.threshold = thresholdOf(run.config, this.moving);
  }

  get wantsGroups(): boolean {
    const { config, schedule } = this.run;
    return (
      !this.before.batch &&
      this.passed.length < schedule.promptsPerBatch &&
      this.draws.length < config.filter_max_rounds
    );
  }

  nextPrompts(): Promise<Prompt[]> {
    const { config, prompts, schedule } = this.run;
    const size = schedule.promptsPerBatch;
    if (this.cache.length >= size) return prompts.fetch(this.cache.splice(0, size));
    return prompts.batch(this.read++, size, config.shuffle_dataset ? [config.seed, STREAM.promptOrder] : undefined);
  }

  add(prompts: readonly Prompt[], groups: readonly ScoredGroup[], { metrics, notices }: Scores): void {
    this.draws.push({ groups, metrics, notices });
    this.passed.push(...groups.flatMap((group, i) => (this.passes(group) ? { group, prompt: prompts[i] } : [])));
  }

  result(): Filled {
    const { draws, passed, batch, run } = this;
    if (draws.length === 0) return { groups: [], metrics: {}, notices: [], state: this.before.feed };
    const { config, hooks } = run;
    const size = run.schedule.promptsPerBatch;
    const generated = draws.flatMap(({ groups }) => groups);
    const groups = passed.slice(0, size).map(({ group }) => group);
    const metrics = { ...batchMetrics(generated, config.scale_rewards), ...averaged(draws) };
    if (hooks.advantages) metrics.frac_reward_zero_std = mean(generated.map((group) => Number(!teaches(group))));
    const notices = draws.flatMap((draw) => draw.notices);
    if (config.std_filter_beta === 0) return { groups, metrics, notices };

    const spreads = generated.map(deviationOf);
    const finite = spreads.filter(Number.isFinite);
    const shortfall =
      `After ${config.filter_max_rounds} rounds (filter_max_rounds), too few groups had passed the filter to fill a batch. ` +
      'Such a step trains on those that did, if any; filter/shortfall counts the rest. Lower std_filter_beta, or choose harder prompts.';
    return {
      groups,
      metrics: {
        ...metrics,
        'filter/std_mean': mean(finite),
        'filter/std_p10': quantile(finite, 0.1),
        'filter/std_median': quantile(finite, 0.5),
        'filter/std_p90': quantile(finite, 0.9),
        'filter/threshold': hooks.advantages ? NaN : (this.threshold ?? NaN),
        'filter/kept_ratio': passed.length / generated.length,
        'filter/rounds': draws.length,
        'filter/shortfall': size - groups.length,
      },
      notices: groups.length < size ? [...notices, shortfall] : notices,
      state: {
        extraBatches: this.read - batch - 1,
        cache: [...this.cache, ...passed.slice(size).map(({ prompt }) => prompt.index)],
        deviation: recorded(config, this.moving, batch + 1, spreads),
      },
    };
  }

  /** A method's own advantages may teach something where the summed reward is flat, so only they can drop a group. */
  private passes(group: ScoredGroup): boolean {
    if (this.threshold === undefined) return true;
    return this.run.hooks.advantages ? teaches(group) : deviationOf(group) >= this.threshold;
  }
}
