/** Scores a group as a table of rewards by rollouts, and takes the advantages from that table. */
import { Random } from '../../base/random.ts';
import { mean, normalised, sum } from '../../base/statistics.ts';
import type { RewardContext, RewardInputs } from '../../rewards/reward.ts';
import { rewardMetrics, type Score, type Scores } from '../../rewards/score.ts';
import type { Hooks } from '../../rl/hooks.ts';
import { STREAM } from '../../rl/schedule.ts';
import { answerOf } from '../../tasks/matching/answers.ts';
import { isRight } from '../../tasks/plain-metrics.ts';
import { TAGGED_REWARDS } from '../../tasks/tagged/config.ts';
import type { Description, Group, Metrics } from '../../tasks/task.ts';
import type { RosaConfig } from './config.ts';
import { Dial } from './dial.ts';
import { advantagesOf, meanRewards, type Table } from './estimator.ts';
import { evaluateMarked, MOST_LOGGED } from './evaluate.ts';
import { rewardList } from './rewards.ts';

/** Rewards drawn by their weights, each of which then weighs the same. */
export function sampled(table: Table, count: number, random: Random): Table {
  if (sum(table.weights) === 0) return table;
  const values = Array.from({ length: count }, () => table.values[random.weighted(table.weights)]);
  return { values, weights: values.map(() => 1 / count) };
}

/** The dial's own or, where each row has its own, their mean. */
function weightMetrics(rows: readonly (readonly number[])[], names: readonly string[], dial: Dial): Metrics {
  const lists = dial.weights ? [normalised(dial.weights)] : rows;
  return Object.fromEntries(
    names.map((name, k) => [`rosa_weight/${name}`, mean(lists.map((list) => list.at(k) ?? 0))]),
  );
}

function noticesOf(config: RosaConfig): string[] {
  const { num_generations: size, num_generations_eval: samples, rosa_rewards: list } = config;
  const unpaid = config.reward_funcs.filter(
    (name) => list !== 'functions' && !TAGGED_REWARDS.some((own) => own === name),
  );
  return [
    ...unpaid.map(
      (name) => `The reward ${name} is not paid, because rosa_rewards is ${list}. Set that to functions to pay it.`,
    ),
    ...(samples < size && config.eval_sample_size > 0
      ? [
          `num_generations_eval (${samples}) is below num_generations (${size}), so eval_reward favours a less diverse policy than training does.`,
        ]
      : []),
  ];
}

export async function rosaHooks(
  config: RosaConfig,
  { task, data, openModel }: RewardInputs,
): Promise<Hooks<RosaConfig>> {
  const list = await rewardList(config, data.train, openModel);
  const dial = new Dial(config);
  const hasOwnRewards = config.rosa_rewards !== 'functions';
  const readingsOf = ({ row, rollouts }: Group): Description[] => rollouts.map(({ text }) => task.describe(text, row));

  function tableOf({ scores, weights = [] }: Scores, group: number): Table & { names: string[] } {
    const names = Object.keys(scores[group][0].rewards);
    return {
      names,
      values: names.map((name) => scores[group].map(({ rewards }) => rewards[name])),
      weights: weights[group],
    };
  }

  async function rescore(groups: readonly Group[], given: Scores, context: RewardContext): Promise<Scores> {
    const { position } = context;
    const moved = position && !position.refill ? dial.settle(position.step + 1) : [];
    const [scores, weights, right]: [Score[][], number[][], number[]] = [[], [], []];
    for (const [index, group] of groups.entries()) {
      const readings = readingsOf(group);
      const rewards = await list.of({ ...group, readings, scores: given.scores[index] }, context);
      const unscaled = rewards.map(({ weight }, k) => dial.weights?.[k] ?? weight);
      // A row may have only answers that the user gave no weight.
      weights.push(sum(unscaled) > 0 ? normalised(unscaled) : unscaled);
      scores.push(
        meanRewards({ values: rewards.map(({ values }) => values), weights: weights[index] }).map((reward, i) => ({
          ...given.scores[index][i],
          reward,
          rewards: Object.fromEntries(rewards.map(({ name, values }) => [name, values[i]])),
        })),
      );
      right.push(...readings.map((reading) => Number(isRight(reading))));
    }
    const names = new Set(scores.flatMap(([first]) => Object.keys(first.rewards)));
    const logged = [...names].slice(0, hasOwnRewards ? MOST_LOGGED : undefined);
    const metrics = {
      ...(hasOwnRewards ? rewardMetrics(logged, scores.flat()) : given.metrics),
      ...(position && { ...weightMetrics(weights, logged, dial), accuracy: mean(right) }),
    };
    return { scores, weights, metrics, notices: [...given.notices, ...moved] };
  }

  return {
    notices: noticesOf(config),
    memory: dial,
    adjust: ({ rosa_weights: weights }) => void (weights && dial.move(weights)),
    settings: () => ({ rosa_weights: dial.next && [...dial.next] }),
    rescore,
    advantages: (groups, scores, { step, refill = 0 }) =>
      groups.map((group, index) => {
        const [table, count] = [tableOf(scores, index), config.rosa_sampled_rewards];
        const random = new Random(config.seed, STREAM.method, step, refill, index);
        // For the diversity baselines: equal for rollouts that said the same.
        const answers = readingsOf(group).map(({ answers }) =>
          JSON.stringify(answers.map(({ text }) => answerOf(text, config.strict_scoring).key).sort()),
        );
        return advantagesOf(config, count === null ? table : sampled(table, count, random), answers);
      }),
    evaluate(groups, scores) {
      const marked = groups.map((group, index) => ({
        ...tableOf(scores, index),
        right: readingsOf(group).map(isRight),
      }));
      return evaluateMarked(config, marked, list.isOneHot);
    },
  };
}
