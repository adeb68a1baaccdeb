/**
 * ROSA, after "Using Reward Uncertainty to Induce Diverse Behaviour in Reinforcement Learning" (GX-Chen et al., arXiv
 * 2606.03962): a group of rollouts is scored as a set under each of several weighted rewards. No official code is known.
 *
 * It is an advantage estimator, laid over a task that supplies the prompt, the format and the built-in rewards.
 */
import { Random } from '../../base/random.ts';
import { mean, normalised, sum } from '../../base/statistics.ts';
import { paysFunctions } from './config.ts';
import type { TrainConfig } from '../../config/keys.ts';
import type { Group, Method, Metrics, RunPosition, Scores, Scoring } from '../../rl/method.ts';
import { STREAM } from '../../rl/streams.ts';
import type { Describe } from '../description.ts';
import { answerOf } from '../../tasks/matching/answers.ts';
import { rewardMetrics } from '../reward-sum.ts';
import { Dial } from './dial.ts';
import { advantagesOf, meanRewards, type Table } from './estimator.ts';
import { evaluateMarked, MOST_LOGGED, type MarkedGroup } from './evaluate.ts';
import { isRight, type RewardList } from './rewards.ts';

interface Marked extends MarkedGroup {
  /** For the diversity baselines: equal for rollouts that said the same. */
  readonly answers: readonly string[];
}

/** Held-out rollouts are scored as at the end of the run, so that a reward on a schedule is one yardstick. */
const AT_THE_END: RunPosition = { step: Number.MAX_SAFE_INTEGER, totalSteps: 0 };

/** Rewards drawn by their weights, each of which then weighs the same. */
export function sampled(table: Table, count: number, random: Random): Table {
  if (sum(table.weights) === 0) return table;
  const values = Array.from({ length: count }, () => table.values[random.weighted(table.weights)]);
  return { values, weights: values.map(() => 1 / count) };
}

/** The dial's own or, where each row has its own, their mean. */
function weightMetrics(marked: readonly Marked[], names: readonly string[], { weights: dialled }: Dial): Metrics {
  const lists = dialled ? [normalised(dialled)] : marked.map(({ weights }) => weights);
  return Object.fromEntries(
    names.map((name, k) => [`rosa_weight/${name}`, mean(lists.map((list) => list.at(k) ?? 0))]),
  );
}

function noticesOf(config: TrainConfig): string[] {
  const { num_generations: size, num_generations_eval: samples, rosa_rewards: list } = config;
  const unpaid = config.reward_funcs.filter((name) => !paysFunctions(config) && name in config.custom_rewards);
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

export function createRosa(config: TrainConfig, task: Method, describe: Describe, list: RewardList): Method {
  const dial = new Dial(config);
  const hasOwnRewards = !paysFunctions(config);

  async function mark(groups: readonly Group[], { scores }: Scores, scoring: Scoring): Promise<Marked[]> {
    const marked: Marked[] = [];
    for (const [index, group] of groups.entries()) {
      const readings = group.rollouts.map(({ text }) => describe(text, group.row));
      const rewards = await list.of({ ...group, readings, scores: scores[index] }, scoring);
      const weights = rewards.map(({ weight }, k) => dial.weights?.[k] ?? weight);
      marked.push({
        names: rewards.map(({ name }) => name),
        values: rewards.map(({ values }) => values),
        // A row may have only answers that the user gave no weight.
        weights: sum(weights) > 0 ? normalised(weights) : weights,
        right: readings.map(isRight),
        answers: readings.map(({ answers }) =>
          JSON.stringify(answers.map(({ text }) => answerOf(text, config.strict_scoring).key).sort()),
        ),
      });
    }
    return marked;
  }

  async function score(groups: readonly Group[], position: RunPosition, scoring: Scoring): Promise<Scores> {
    const { step, round = 0 } = position;
    const notices = round === 0 ? dial.settle(step + 1) : [];
    const own = await task.score(groups, position, scoring);
    const marked = await mark(groups, own, scoring);
    const advantages = marked.map((table, group) => {
      const random = new Random(config.seed, STREAM.method, step, round, group);
      const count = config.rosa_sampled_rewards;
      return advantagesOf(config, count === null ? table : sampled(table, count, random), table.answers);
    });
    const scores = marked.map((table) =>
      meanRewards(table).map((reward, i) => ({
        reward,
        rewards: Object.fromEntries(table.names.map((name, k) => [name, table.values[k][i]])),
      })),
    );
    const logged = [...new Set(marked.flatMap(({ names }) => names))].slice(0, hasOwnRewards ? MOST_LOGGED : undefined);
    const metrics = {
      ...(hasOwnRewards ? rewardMetrics(logged, scores.flat()) : own.metrics),
      ...weightMetrics(marked, logged, dial),
      accuracy: mean(marked.flatMap(({ right }) => right.map(Number))),
      // A group teaches nothing when its advantages are all 0, whatever its mean rewards are.
      frac_reward_zero_std: mean(advantages.map((group) => Number(group.every((advantage) => advantage === 0)))),
    };
    return { scores, advantages, metrics, notices };
  }

  return {
    ...task,
    notices: [...(task.notices ?? []), ...noticesOf(config)],
    memory: dial,
    adjust: ({ rosa_weights: weights }) => void (weights && dial.move(weights)),
    settings: () => ({ rosa_weights: dial.next && [...dial.next] }),
    score,
    async evaluate(groups, scoring) {
      const { metrics } = await task.evaluate(groups, scoring);
      const marked = await mark(groups, await task.score(groups, AT_THE_END, scoring), scoring);
      const evaluation = evaluateMarked(config, marked, list.isOneHot);
      return { ...evaluation, metrics: { ...metrics, ...evaluation.metrics } };
    },
  };
}
