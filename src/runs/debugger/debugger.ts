/** The reward debugger, for one run: it holds the stored rollouts, and answers each edit with a page of them. */
import { InputError, messageOf } from '../../base/errors.ts';
import { groupBy } from '../../base/lists.ts';
import type { Curve } from '../../base/metric-log.ts';
import { mean } from '../../base/statistics.ts';
import type { Dataset, Row } from '../../data/dataset.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import type { CustomScorer } from '../../rewards/custom.ts';
import { knownRewards } from '../../rewards/score.ts';
import type { Pair } from '../folder/run-file.ts';
import { inputsOf, readsRow, rowsOf } from './inputs.ts';
import {
  checksOf,
  favoursWrong,
  lengthCorrelation,
  rank,
  rankingCsv,
  storedValues,
  type Check,
  type RankedGroup,
  type StoredGroup,
  type ValuedReward,
} from './rank.ts';

export interface EditedReward {
  readonly name: string;
  readonly weight: number;
  /** Without it, the values are those that were stored. */
  readonly code?: string;
}

const FILTERS = {
  all: () => true,
  changed: ({ rollouts }) => rollouts.some(({ change }) => change === 'reversed'),
  wrong: (group) => favoursWrong(group, 'after'),
  varied: ({ rollouts }) => rollouts.some(({ after }) => after.advantage !== 0),
} satisfies Record<string, (group: RankedGroup) => boolean>;

export interface View {
  readonly filter: keyof typeof FILTERS;
  readonly page: number;
}

/** What one set of rewards teaches. */
interface Lesson {
  readonly lengthCorrelation: number;
  /** Groups in which a wrong reply earns more than a right one. NaN where no row has reference answers. */
  readonly wrongGroups: number;
  /** The mean reward at each step. */
  readonly curve: Curve;
}

export interface Review {
  readonly rollouts: number;
  readonly groups: number;
  readonly reversed: number;
  readonly zeroed: number;
  readonly before: Lesson;
  readonly after: Lesson;
  /** The edited rewards, in the order of a rollout's `values`. */
  readonly rewards: readonly { readonly name: string; readonly lengthCorrelation: number }[];
  /** Whether the run's own advantages have the signs of `before`. A method may pay more than the weighted sum. */
  readonly isAsTrained: boolean;
  readonly checks: readonly Check[];
  /** Of the groups that pass the filter, latest step first. */
  readonly shown: { readonly groups: readonly RankedGroup[]; readonly page: number; readonly pages: number };
}

interface DebuggerHost {
  /** The user has agreed to the code. */
  openScorer(name: string, code: string): Promise<{ scorer: CustomScorer; close(): void }>;
  trainingRows(): Promise<Dataset>;
  onProgress(phase: string, fraction?: number): void;
}

const GROUPS_A_PAGE = 5;

function lessonOf(groups: readonly RankedGroup[], side: 'before' | 'after'): Lesson {
  const steps = [...groupBy(groups, ({ step }) => step)];
  const rewardsIn = ({ rollouts }: RankedGroup): number[] => rollouts.map((rollout) => rollout[side].reward);
  const isMarked = groups.some(({ rollouts }) => rollouts.some(({ correct }) => correct !== undefined));
  return {
    lengthCorrelation: lengthCorrelation(groups, (rollout) => rollout[side].advantage),
    wrongGroups: isMarked ? groups.filter((group) => favoursWrong(group, side)).length : NaN,
    curve: { x: steps.map(([step]) => step), y: steps.map(([, own]) => mean(knownRewards(own.flatMap(rewardsIn)))) },
  };
}

export class RewardDebugger {
  private readonly trained: readonly ValuedReward[];
  /** By code, so that a new weight or page runs none. Code that is no longer wanted is stopped. */
  private readonly scorings = new Map<string, { values: Promise<number[][]>; stop: AbortController }>();
  private rows?: Row[];

  /** `groups` are in the order of their steps. */
  constructor(
    private readonly groups: readonly StoredGroup[],
    { reward_funcs: names, reward_weights: weights }: TrainConfig,
    private readonly host: DebuggerHost,
  ) {
    this.trained = names.map((name, i) => ({ name, weight: weights[i], values: storedValues(groups, name) }));
  }

  async review(rewards: readonly EditedReward[], pairs: readonly Pair[], view: View): Promise<Review> {
    const ranked = await this.ranked(rewards);
    const rollouts = ranked.flatMap((group) => group.rollouts);
    const passing = ranked.filter(FILTERS[view.filter]).sort((a, b) => b.step - a.step);
    const pages = Math.ceil(passing.length / GROUPS_A_PAGE);
    const page = Math.max(0, Math.min(view.page, pages - 1));
    return {
      rollouts: rollouts.length,
      groups: ranked.length,
      reversed: rollouts.filter(({ change }) => change === 'reversed').length,
      zeroed: rollouts.filter(({ change }) => change === 'zero').length,
      before: lessonOf(ranked, 'before'),
      after: lessonOf(ranked, 'after'),
      rewards: rewards.map(({ name }, i) => ({
        name,
        lengthCorrelation: lengthCorrelation(ranked, ({ values }) => values[i]),
      })),
      isAsTrained: ranked.every((group, place) =>
        group.rollouts.every(({ index, before }) => {
          const { advantage, reward } = this.groups[place].rollouts[index];
          return (
            before.advantage * advantage >= 0 &&
            !(Math.abs(before.reward - (reward ?? NaN)) > 1e-4 * (1 + Math.abs(before.reward)))
          );
        }),
      ),
      checks: checksOf(ranked, pairs),
      shown: { groups: passing.slice(page * GROUPS_A_PAGE, (page + 1) * GROUPS_A_PAGE), page, pages },
    };
  }

  async csv(rewards: readonly EditedReward[]): Promise<string> {
    return rankingCsv(
      await this.ranked(rewards),
      rewards.map(({ name }) => name),
    );
  }

  private async ranked(rewards: readonly EditedReward[]): Promise<RankedGroup[]> {
    for (const [code, { stop }] of this.scorings) {
      if (rewards.some((reward) => reward.code === code)) continue;
      stop.abort();
      this.scorings.delete(code);
    }
    const edited = await Promise.all(
      rewards.map(async ({ name, weight, code }) => {
        const values = code === undefined ? storedValues(this.groups, name) : await this.valuesOf(name, code);
        return { name, weight, values };
      }),
    );
    return rank(this.groups, this.trained, edited);
  }

  private valuesOf(name: string, code: string): Promise<number[][]> {
    const known = this.scorings.get(code);
    if (known) return known.values;
    const stop = new AbortController();
    const values = this.score(name, code, stop.signal);
    this.scorings.set(code, { values, stop });
    // What failed for want of the run's data may succeed once that has been added.
    values.catch(() => stop.signal.aborted || this.scorings.delete(code));
    return values;
  }

  private async score(name: string, code: string, signal: AbortSignal): Promise<number[][]> {
    const { groups, host } = this;
    if (readsRow(code) && !this.rows) {
      host.onProgress('finding the rows');
      try {
        this.rows = await rowsOf(groups, await host.trainingRows());
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        throw new InputError(`Reward ${name} reads row, which needs the run's data. ${messageOf(error)}`);
      }
    }
    const sandbox = await host.openScorer(name, code);
    const values: number[][] = [];
    try {
      for (const [place, group] of groups.entries()) {
        signal.throwIfAborted();
        host.onProgress(`scoring with ${name}`, place / groups.length);
        values.push(await sandbox.scorer(inputsOf(group, this.rows?.[place])));
      }
    } finally {
      sandbox.close();
    }
    return values;
  }
}
