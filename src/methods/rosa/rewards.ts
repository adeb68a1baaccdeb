/** The lists of rewards that `rosa_rewards` can name. */
import { InputError } from '../../base/errors.ts';
import { indices } from '../../base/lists.ts';
import { scan, type Cluster, type Dataset, type Row } from '../../data/dataset.ts';
import { AGREEMENT_TOKENS, agreements } from '../../rewards/judge/agreement.ts';
import { openReader, type OpenModel, type ReaderOn } from '../../rewards/judge/reader.ts';
import type { RewardContext } from '../../rewards/reward.ts';
import type { Score } from '../../rewards/score.ts';
import { answerOf, comparesByValue, indexOfReference } from '../../tasks/matching/answers.ts';
import { prepareToMatch } from '../../tasks/matching/match.ts';
import { isRight } from '../../tasks/plain-metrics.ts';
import type { Description, Group } from '../../tasks/task.ts';
import { MOST_ROSA_REWARDS, type RosaConfig } from './config.ts';
import { judgesTargets } from './noisy-judges.ts';
import { lastParity, parityReward } from './parity.ts';

/** A group, with what the format's own reading and rewards made of each rollout. */
interface ReadGroup extends Group {
  readonly readings: readonly Description[];
  readonly scores: readonly Score[];
}

interface ListedReward {
  readonly name: string;
  /** On any scale. `rosa_weights` replaces it. */
  readonly weight: number;
  /** For each rollout. */
  readonly values: readonly number[];
}

export interface RewardList {
  /** Whether each pays 1 for answers of its own and 0 for all others, so that the best policy can be computed. */
  readonly isOneHot: boolean;
  of(group: ReadGroup, context: RewardContext): ListedReward[] | Promise<ListedReward[]>;
}

const LABEL_ROWS = 256;

/** Without weights in the data, each reference answer is an answer of its own, unless they are names for one. */
function clustersOf({ clusters, answers, aliases }: Row): readonly Cluster[] {
  return (
    clusters ??
    (aliases ? [answers] : answers.map((answer) => [answer])).map((names) => ({ answers: names, weight: 1 }))
  );
}

function gives(config: RosaConfig, { row, readings }: ReadGroup, accepted: readonly string[]): number[] {
  const byValue = comparesByValue(config.strict_scoring, row.source);
  const references = accepted.map((text) => answerOf(text, byValue));
  const isReference = (text: string): boolean => indexOfReference(answerOf(text, byValue), references) >= 0;
  return readings.map(({ answers }) => Number(answers.some(({ text }) => isReference(text))));
}

function lengthBands(starts: readonly number[]): RewardList['of'] {
  return ({ rollouts, readings }) =>
    starts.map((start, band) => {
      const end = starts.at(band + 1) ?? Infinity;
      const lengths = rollouts.map(({ text }) => [...text].length);
      return {
        name: end < Infinity ? `length_${start}_to_${end - 1}` : `length_${start}_up`,
        weight: 1,
        values: lengths.map((length, i) => Number(isRight(readings[i]) && length >= start && length < end)),
      };
    });
}

async function judgeEnsemble(config: RosaConfig, open: OpenModel): Promise<RewardList['of']> {
  const judges: ReaderOn[] = [];
  for (const name of config.rosa_judges ?? [])
    judges.push(await openReader(open, name, config.gpu_memory_gib, AGREEMENT_TOKENS));
  return async ({ row, readings }, context) => {
    const answers = readings.map((reading) => reading.answers.at(0)?.text ?? '');
    const rewards: ListedReward[] = [];
    for (const judge of judges) {
      await context.yield();
      const values = await agreements(await judge(await context.requestGpu()), row, answers);
      rewards.push({ name: `judge_${rewards.length + 1}`, weight: 1, values });
    }
    return rewards;
  };
}

/** What each reward accepts, under the lists where a row decides that. Under the others there is nothing. */
export async function rowTargets(config: RosaConfig, train: Dataset): Promise<(row: Row) => readonly Cluster[]> {
  const list = config.rosa_rewards;
  if (list === 'answers') return (row) => clustersOf(row).slice(0, MOST_ROSA_REWARDS);
  if (list !== 'noisy_judges') return () => [];
  const rows = await train.rows(indices(Math.min(LABEL_ROWS, train.size)));
  const labels = [...new Set(rows.flatMap(({ answers }) => answers))];
  return (row) => judgesTargets(config, row, labels).map((answers) => ({ answers, weight: 1 }));
}

async function targetRewards(config: RosaConfig, train: Dataset, prefix: string): Promise<RewardList['of']> {
  const targetsOf = await rowTargets(config, train);
  return async (group) => {
    const targets = targetsOf(group.row).slice(0, config.rosa_weights?.length);
    await prepareToMatch(targets.flatMap(({ answers }) => answers));
    return targets.map(({ answers, weight }, k) => ({
      name: `${prefix}_${k + 1}`,
      weight,
      values: gives(config, group, answers),
    }));
  };
}

async function parityPreferences(train: Dataset): Promise<RewardList['of']> {
  for await (const { problem } of scan(train)) {
    if (lastParity(problem) !== undefined) continue;
    throw new InputError(
      `${train.name}: rosa_rewards parity needs a number in every prompt, and ${JSON.stringify(problem.slice(0, 60))} has none. ` +
        'Set dataset_name to starter:parity.',
    );
  }
  return ({ row, rollouts }) => {
    const values = rollouts.map(({ text }) => parityReward(row.problem, text));
    return [
      { name: 'same_parity', weight: 1, values },
      { name: 'opposite_parity', weight: 1, values: values.map((value) => 0 - value) },
    ];
  };
}

export async function rewardList(config: RosaConfig, train: Dataset, openModel: OpenModel): Promise<RewardList> {
  switch (config.rosa_rewards) {
    case 'functions':
      return {
        isOneHot: false,
        of: ({ scores }) =>
          config.reward_funcs.map((name, k) => ({
            name,
            weight: config.reward_weights[k],
            // A set cannot leave a member out, so a reward with no opinion pays nothing.
            values: scores.map(({ rewards }) => rewards[name] || 0),
          })),
      };
    case 'answers':
      return {
        // With several answers in one reply, the rewards no longer compete.
        isOneHot: (config.num_candidates ?? 1) === 1,
        of: await targetRewards(config, train, 'answer'),
      };
    case 'lengths':
      return { isOneHot: true, of: lengthBands(config.rosa_length_bands ?? []) };
    case 'judges':
      return { isOneHot: false, of: await judgeEnsemble(config, openModel) };
    case 'noisy_judges':
      return { isOneHot: false, of: await targetRewards(config, train, 'judge') };
    case 'parity':
      return { isOneHot: false, of: await parityPreferences(train) };
  }
}
