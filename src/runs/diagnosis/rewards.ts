/** Troubles that show in the rewards: they do not tell rollouts apart, or do not rise. */
import { columnOf, latestStep } from '../../base/metric-log.ts';
import { mean, standardDeviation } from '../../base/statistics.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import { isTaskReward, loggedRewards, type LoggedReward } from '../logged-rewards.ts';
import { answersNotFound } from './answers.ts';
import {
  accuracyOf,
  areAlike,
  hasLearned,
  NEARLY_NONE,
  paysFor,
  percent,
  recently,
  rounded,
  SOLVED,
  stepsNamed,
  windowOf,
  type Finding,
  type LoggedRun,
  type Remedy,
} from './finding.ts';
import { easierStart } from './remedies.ts';
import { noValidFormats } from './rollouts.ts';

/** A run that is paid for right answers alone, and mostly gives them, learns with 80 to 90% flat. */
const LEAST_FLAT = 0.95;

const BOXED =
  'It reads only a \\boxed{} answer, or typeset maths. Have system_prompt ask for \\boxed{}, or list accuracy in its place, with answer_extractor last_number.';
const THINK_TAGS =
  'Have system_prompt ask for <think> and <answer> tags, each on a line of its own, or take it out of reward_funcs.';

/** For stock rewards that are stuck at 0. A penalty is meant to be, and so is not here. */
const WHEN_NEVER_PAID: Readonly<Partial<Record<string, string>>> = {
  accuracy_reward: BOXED,
  reasoning_accuracy_reward: `No reply ends its reasoning with </think> and then answers rightly. ${BOXED}`,
  format: THINK_TAGS,
  tag_count: THINK_TAGS,
  think_format_reward:
    'Have system_prompt ask for reasoning between <think> and </think>, or take it out of reward_funcs.',
  reasoning_steps: 'Have system_prompt ask for numbered steps, or take it out of reward_funcs.',
  regex: 'Check reward_regex against some rollouts, and have the prompt ask for that form.',
  json_schema: 'Have the prompt ask for JSON and nothing else, or loosen reward_json_schema.',
};

const isOwn = (config: TrainConfig, name: string): boolean => Object.hasOwn(config.custom_rewards, name);

/** Those that the user chose and pays. A paper's own have findings of their own. */
function chosenRewards({ config, metrics }: LoggedRun): LoggedReward[] {
  return loggedRewards(config, metrics.keys()).filter(
    ({ name }) => paysFor(config, name) && !isTaskReward(config, name),
  );
}

function unvalued(run: LoggedRun, { name, key }: LoggedReward): Finding | undefined {
  const { x, y } = columnOf(run.metrics, key);
  if (y.length < windowOf(run.config) / 2 || !y.every(Number.isNaN)) return undefined;
  return {
    title: `The reward ${name} never has a value`,
    evidence: `It gave none for any rollout in ${stepsNamed(x[0], x.at(-1))}, and so was left out of every sum.`,
    advice: isOwn(run.config, name)
      ? 'Its function returns null every time. Check the names of the columns that it reads from row.'
      : /accuracy_reward|cosine/.test(name)
        ? 'It skips a row whose answer is not mathematics. List accuracy in its place.'
        : 'Check that the rows have what it reads, or take it out of reward_funcs.',
    changes: {},
  };
}

function constantRemedy(run: LoggedRun, name: string, value: number): Remedy | undefined {
  if (isOwn(run.config, name)) {
    const advice =
      'Try its function on some rollouts, and check the columns that it reads. If they all fail it, pay for partial progress. If they all pass, make it stricter.';
    return { advice, changes: {} };
  }
  if (value !== 0) return undefined;
  if (name === 'accuracy') return answersNotFound(run) || flatness(run) ? undefined : easierStart(run.config);
  const advice = WHEN_NEVER_PAID[name];
  return advice ? { advice, changes: {} } : undefined;
}

/** From the first step on: a reward that the model has learned to earn every time is no trouble. */
function constant(run: LoggedRun, { name, key }: LoggedReward): Finding | undefined {
  const { x, y } = columnOf(run.metrics, key);
  const spreads = columnOf(run.metrics, key.replace(/mean$/, 'std')).y;
  if (spreads.length < windowOf(run.config) || !spreads.every((spread, i) => spread < 1e-8 && y[i] === y[0]))
    return undefined;
  const remedy = constantRemedy(run, name, y[0]);
  return (
    remedy && {
      title: `The reward ${name} is constant`,
      evidence: `It was ${Number(y[0].toPrecision(3))} for every rollout in ${stepsNamed(x[0], x.at(-1))}, so it has taught nothing.`,
      ...remedy,
    }
  );
}

export function idleRewards(run: LoggedRun): Finding[] {
  return chosenRewards(run).flatMap((reward) => unvalued(run, reward) ?? constant(run, reward) ?? []);
}

/** Undefined unless nearly every group has been flat of late. */
function flatness(run: LoggedRun): { share: number; steps: string } | undefined {
  const flat = recently(run, 'frac_reward_zero_std');
  // With rewards scaled by the batch, that metric sees only a flat batch. Flat groups still give no gradient.
  const isStill = run.config.scale_rewards === 'batch' && recently(run, 'grad_norm')?.mean === 0;
  return flat && (flat.low >= LEAST_FLAT || isStill)
    ? { share: isStill ? 1 : flat.mean, steps: flat.steps }
    : undefined;
}

function flatRemedy(run: LoggedRun): Remedy {
  const { config } = run;
  const { temperature, num_generations: size } = config;
  const [format, answers] = [noValidFormats(run), answersNotFound(run)];
  if (format) return { advice: `Mend the format first. ${format.advice}`, changes: format.changes };
  if (answers) return { advice: `Mend the answers first. ${answers.advice}`, changes: answers.changes };
  const hotter = Number((temperature + 0.3).toFixed(2));
  const variety = `temperature from ${temperature} to ${hotter}, or num_generations from ${size}`;
  const accuracy = accuracyOf(run) ?? NaN;
  if (accuracy >= SOLVED) {
    const advice = `The model gets nearly every prompt right. Choose harder prompts with dataset_name, or raise ${variety}.`;
    return { advice, changes: { temperature: hotter } };
  }
  if (areAlike(run) !== true && accuracy <= NEARLY_NONE) return easierStart(config);
  if (areAlike(run) === false && Number.isNaN(accuracy)) {
    const advice =
      "A prompt's replies differ, but the rewards do not tell them apart. Pay for partial progress, or choose prompts that the model passes only sometimes.";
    return { advice, changes: {} };
  }
  return { advice: `Raise ${variety}, so that a prompt's rollouts differ.`, changes: { temperature: hotter } };
}

export function flatGroups(run: LoggedRun): Finding | undefined {
  const flat = flatness(run);
  // If no reward ever varies, their own findings say why.
  if (!flat || idleRewards(run).length === run.config.reward_funcs.length) return undefined;
  const tied = `In ${flat.steps}, ${percent(flat.share)} of the prompts gave all of their rollouts the same reward.`;
  if (!hasLearned(run)) {
    return {
      title: 'Flat groups',
      evidence: `${tied} Only differences within a group teach anything.`,
      ...flatRemedy(run),
    };
  }
  return {
    title: 'Little is left to learn',
    isGoodNews: true,
    evidence: `The reward has risen. ${tied}`,
    advice: 'Read some rollouts to see that they earn it. To go further, choose harder prompts or a stricter reward.',
    changes: {},
  };
}

/** TRL's default of 1e-6 is meant for all of a model's weights. An adapter starts at zero, and needs far more. */
const [MOST_IDLE_RATE, ADAPTER_RATE] = [3e-6, 1e-4];
const [LEAST_STEPS, MOST_COMPARED] = [10, 50];

export function idleLearningRate(run: LoggedRun): Finding | undefined {
  const { config, metrics } = run;
  const { learning_rate: rate } = config;
  const { y } = columnOf(metrics, 'reward');
  if (!config.use_peft || rate === 0 || rate > MOST_IDLE_RATE || y.length < LEAST_STEPS || flatness(run))
    return undefined;
  const count = Math.min(MOST_COMPARED, Math.floor(y.length / 2));
  const [first, last] = [y.subarray(0, count), y.subarray(-count)].map((part) => [...part].filter(Number.isFinite));
  const error = Math.hypot(standardDeviation(first), standardDeviation(last)) / Math.sqrt(count);
  if (!(Math.abs(mean(last) - mean(first)) <= 3 * error)) return undefined;
  return {
    title: 'The learning rate is too low for LoRA',
    evidence:
      `By ${stepsNamed(latestStep(metrics))}, the mean reward had gone from ${rounded(mean(first))} to ${rounded(mean(last))}, ` +
      'which is within its noise. A rate this low suits training all of the weights.',
    advice: `Raise learning_rate from ${rate} to ${ADAPTER_RATE}.`,
    changes: { learning_rate: ADAPTER_RATE },
  };
}
