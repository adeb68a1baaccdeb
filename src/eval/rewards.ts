/** The rewards of an evaluation: which of them can be had, and what they pay, by the scorer of training. */
import { sha256 } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { customRewardsInUse, PASSED_FUNCTION } from '../config/custom-rewards.ts';
import type { Dataset } from '../data/dataset.ts';
import { rewardDepartures, type TrainConfig } from '../methods/registry.ts';
import type { Tokenizer } from '../model/types.ts';
import type { OpenModel } from '../rewards/judge/reader.ts';
import type { Departure, Reward, RewardContext } from '../rewards/reward.ts';
import { logName, paymentOf, scoreGroups, type Rubric } from '../rewards/score.ts';
import { withFiles } from '../runs/config/files.ts';
import type { Host } from '../runs/host.ts';
import { openNamedModel } from '../runs/open-model.ts';
import { openRewards, paysWeightedSum, whyOutOfReach, withRewards, type PassedRewards } from '../runs/rewards.ts';
import type { Group, Rollout } from '../tasks/task.ts';
import type { EntrySettings } from './inherit.ts';
import { REWARD_KEYS } from './keys.ts';
import type { EvaluatedRow, ModelEntry, RewardsSetUp } from './types.ts';

export interface EvalRewards {
  readonly rubric: Rubric;
  readonly setUp: RewardsSetUp;
  /** The names of a program's functions. */
  readonly passed: readonly string[];
  /** All that the other rewards' values depend on, besides the outputs and the rows. Undefined if there are no others. */
  readonly definition: unknown;
}

/**
 * What the rewards send away. Weights from anywhere can name any address, and a reader of the config must see it, so an
 * address that only the weights name is refused.
 */
export function departuresOf({ name, taskKeys }: ModelEntry, { config }: EntrySettings): Departure[] {
  const sent = rewardDepartures(config);
  const unsaid = sent.find(({ url }) => url !== taskKeys.judge_url);
  if (!unsaid) return sent;
  throw new InputError(
    `${name}: a reward of its run sends text to ${unsaid.url}. To agree, give that address as judge_url, in the eval ` +
      'config or after --set. Or list other reward_funcs.',
  );
}

/** As in `train`, functions are all the rewards where none are listed. Otherwise those that are not listed weigh nothing. */
function withPassed(config: TrainConfig, names: readonly string[]): TrainConfig {
  const functions = Object.fromEntries(names.map((name) => [name, PASSED_FUNCTION]));
  const own = { ...config, custom_rewards: { ...config.custom_rewards, ...functions } };
  if (config.reward_funcs.length === 0) return { ...own, reward_funcs: names, reward_weights: names.map(() => 1) };
  return withRewards(own, [...new Set([...config.reward_funcs, ...names])]);
}

function definitionOf(config: TrainConfig): unknown {
  const code = Object.fromEntries(customRewardsInUse(config));
  return REWARD_KEYS.map((key) => (key === 'custom_rewards' ? code : config[key]));
}

interface RewardsRequest {
  readonly entry: ModelEntry;
  readonly settings: EntrySettings;
  readonly rows: Dataset;
  readonly tokenizer: Tokenizer;
  readonly passed?: PassedRewards;
}

/** `rewards` is absent if there are none. */
export async function openEvalRewards(
  host: Host,
  { entry, settings, rows, tokenizer, passed = {} }: RewardsRequest,
): Promise<{ rewards?: EvalRewards; notices: string[] }> {
  const { task, areRewardsExtra } = settings;
  const notices = departuresOf(entry, settings).map(({ text }) => text);
  const wanted = withPassed(settings.config, Object.keys(passed));
  const listed = wanted.reward_funcs;
  let config = withRewards(
    wanted,
    listed.filter((name) => !whyOutOfReach(wanted, name, passed)),
  );
  for (const name of listed.filter((each) => !config.reward_funcs.includes(each))) {
    const advice = name in wanted.custom_rewards ? ' Pass it to evaluate() in rewards.' : '';
    notices.push(`The reward ${name} ${whyOutOfReach(wanted, name)}, so it is left out, and so is the total.${advice}`);
  }
  const hasTotal = !areRewardsExtra && config.reward_funcs.length === listed.length && paysWeightedSum(config, task);
  if (
    config.reward_funcs.includes('judge') &&
    !('judge' in config.custom_rewards) &&
    !(config.judge_model ?? config.model_name_or_path)
  )
    throw new InputError(`${entry.name}: the reward judge needs judge_model.`);

  const openModel: OpenModel = (name, options) => openNamedModel(name, host.resolveModel, options);
  const inputs = { ...host, openModel, task, tokenizer, data: { train: rows, heldOut: rows } };
  let rewards: Record<string, Reward>;
  try {
    config = { ...config, custom_rewards: Object.fromEntries(customRewardsInUse(config)) };
    if (host.openPath) config = await withFiles(config, host.openPath);
    rewards = await openRewards(config, inputs, passed);
  } catch (error) {
    if (!(areRewardsExtra && error instanceof InputError)) throw error;
    notices.push(`Its run's own rewards are not reported. ${error.message}`);
    config = withRewards(config, Object.keys(passed));
    rewards = await openRewards(config, inputs, passed);
  }
  const names = config.reward_funcs.filter((name) => !rewards[name]?.isForTrainingOnly);
  if (names.length === 0) return { notices };

  const rubric = { config, task, rewards };
  const stored = withRewards(
    config,
    names.filter((name) => !(name in passed)),
  );
  const { reward_weights: weights } = withRewards(config, names);
  const setUp = {
    each: names.map((name, k) => ({ name, logName: logName(rubric, name), weight: weights[k] })),
    hasTotal: hasTotal && names.length === config.reward_funcs.length,
    digest: await sha256(JSON.stringify(definitionOf(config))),
  };
  const definition = stored.reward_funcs.length > 0 ? [definitionOf(stored), setUp.hasTotal] : undefined;
  return { rewards: { rubric, setUp, passed: Object.keys(passed), definition }, notices };
}

/** `groups` are those of `rows`, one for one. */
export async function paid(
  { rubric, setUp }: EvalRewards,
  rows: readonly EvaluatedRow[],
  groups: readonly Group[],
  context: RewardContext,
): Promise<EvaluatedRow[]> {
  const answered = groups.filter(({ rollouts }) => rollouts.length > 0);
  const scores = answered.length > 0 ? (await scoreGroups(rubric, answered, context)).scores : [];
  const byGroup = new Map(answered.map((group, place) => [group, scores[place]]));
  return rows.map((row, place) => ({
    ...row,
    outputs: row.outputs.map((output, i) => ({
      ...output,
      ...paymentOf(byGroup.get(groups[place])![i], setUp.hasTotal),
    })),
  }));
}

/** Stored rows, with a program's functions called again, since they may have changed. The other rewards stand. */
export async function repaid(
  own: EvalRewards,
  rows: readonly EvaluatedRow[],
  dataset: Dataset,
  context: RewardContext,
): Promise<EvaluatedRow[]> {
  const { rubric, passed } = own;
  const answered = rows.filter(({ outputs }) => outputs.length > 0);
  const asStored = (name: string): Reward => ({
    score: () => ({ values: answered.map(({ outputs }) => outputs.map(({ rewards }) => rewards?.[name] ?? NaN)) }),
  });
  const rewards = Object.fromEntries(
    rubric.config.reward_funcs.map((name) => [name, passed.includes(name) ? rubric.rewards[name] : asStored(name)]),
  );
  // A function is told how many tokens there were, and not which.
  const groups = (await dataset.rows(rows.map(({ index }) => index))).map((row, place) => ({
    row,
    promptIds: [],
    rollouts: rows[place].outputs.map(({ text, truncated, tokens, episode }): Rollout => ({
      ...{ text, truncated, episode, completionIds: new Array<number>(tokens).fill(0) },
      ...{ lossMask: [], logprobs: [], meanEntropy: NaN },
    })),
  }));
  return paid({ ...own, rubric: { ...rubric, rewards } }, rows, groups, context);
}
