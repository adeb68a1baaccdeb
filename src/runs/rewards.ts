/** The rewards of a config that are not its task's own: for training, and for weights that are only asked. */
import { PASSED_FUNCTION } from '../config/custom-rewards.ts';
import type { Gpu } from '../gpu/device.ts';
import { methodOf, rewardKindsOf, type TrainConfig } from '../methods/registry.ts';
import { customReward, customScorers, exampleRollouts, type CustomReward } from '../rewards/custom.ts';
import type { Reward, RewardContext, RewardInputs } from '../rewards/reward.ts';
import type { StartReward } from '../rewards/sandbox/contract.ts';
import type { Task } from '../tasks/task.ts';
import type { Host } from './host.ts';

/** A program's own functions, by name. */
export type PassedRewards = Readonly<Record<string, CustomReward>>;

export async function openRewards(
  config: TrainConfig,
  inputs: RewardInputs & Pick<Host, 'startReward'>,
  passed?: PassedRewards,
): Promise<Record<string, Reward>> {
  const { task, data } = inputs;
  const scorers = await customScorers(config, inputs.startReward, passed);
  const rewards: Record<string, Reward> = {};
  for (const [name, kind] of rewardKindsOf(config)) rewards[name] = await kind.create(config, inputs);
  for (const [name, scorer] of scorers) {
    // Code from a file is tried before a model is loaded. A program's function is shown only real rollouts.
    if (!passed?.[name]) await scorer((await exampleRollouts(task, data.train)).map(({ input }) => input));
    rewards[name] = customReward(task, scorer);
  }
  return rewards;
}

/** Models that share a reward share its sandbox, and the user is asked about it once. */
export function onceEach(start: StartReward): StartReward {
  const started = new Map<string, ReturnType<StartReward>>();
  return (name, code) => {
    const key = `${name}\n${code}`;
    if (!started.has(key)) started.set(key, start(name, code));
    return started.get(key)!;
  };
}

/** Completes "The reward NAME ...", if it cannot be computed outside its run. */
export function whyOutOfReach(config: TrainConfig, name: string, passed: PassedRewards = {}): string | undefined {
  if (config.custom_rewards[name] === PASSED_FUNCTION && !(name in passed))
    return 'was a function of the program that trained the model';
  const runsPolicy = rewardKindsOf(config).some(([listed, kind]) => listed === name && kind.runsPolicy);
  return runsPolicy ? 'reads the policy as it is trained' : undefined;
}

/** Whether a reply's total is the sum of `reward_funcs` under `reward_weights`, with nothing of the method's on top. */
export function paysWeightedSum(config: TrainConfig, task: Task): boolean {
  return !methodOf(config).hooks && !task.weights;
}

/** The config with only these of its rewards, each at its own weight. One that it does not list weighs nothing. */
export function withRewards(config: TrainConfig, names: readonly string[]): TrainConfig {
  const weightOf = (name: string): number => config.reward_weights[config.reward_funcs.indexOf(name)] ?? 0;
  return { ...config, reward_funcs: names, reward_weights: names.map(weightOf) };
}

/**
 * Scores outside a run, where there is no policy. A reward's own model, such as a local judge, gets a device of its
 * own, which `close` gives back.
 */
export function frozenContext(host: Pick<Host, 'requestGpu'>, signal?: AbortSignal): RewardContext & { close(): void } {
  let gpu: Gpu | undefined;
  const noPolicy = (): Promise<never> =>
    Promise.reject(new Error('A reward that reads the policy must set runsPolicy.'));
  return {
    requestGpu: async () => (gpu ??= await host.requestGpu()),
    maxTokens: 0,
    logprobs: noPolicy,
    referenceLogprobs: noPolicy,
    yield: () => Promise.resolve().then(() => signal?.throwIfAborted()),
    signal,
    close: () => gpu?.destroy(),
  };
}
