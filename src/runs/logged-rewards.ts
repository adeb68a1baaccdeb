/** A run's rewards as its log has them, under the names that its config gives them. */
import { methodOf, reservedRewardNames, type TrainConfig } from '../methods/registry.ts';
import { stockLogName } from '../rewards/stock/kinds.ts';

export interface LoggedReward {
  /** As in `reward_funcs`, if it is there. */
  readonly name: string;
  /** The metric of its batch mean. With `eval_` in front, that of its held-out mean. */
  readonly key: string;
}

function nameOf({ reward_funcs: names, custom_rewards: own }: TrainConfig, logName: string): string {
  if (Object.hasOwn(own, logName)) return logName;
  return names.find((name) => stockLogName(name) === logName) ?? logName.replace(/_reward$/, '');
}

/** Those that any of these metrics, of training or of held-out rows, is the mean of. */
export function loggedRewards(config: TrainConfig, metrics: Iterable<string>): LoggedReward[] {
  const logNames = new Set([...metrics].flatMap((metric) => /^(?:eval_)?rewards\/(.+)\/mean$/.exec(metric)?.[1] ?? []));
  return [...logNames].map((logName) => ({ name: nameOf(config, logName), key: `rewards/${logName}/mean` }));
}

/** Whether it is one of those that a method with a task of its own pays for that task. */
export function isTaskReward(config: TrainConfig, name: string): boolean {
  return reservedRewardNames(config).includes(name);
}

/** Whether the run pays anything that its method's own scores do not speak of. */
export function hasChosenRewards(config: TrainConfig): boolean {
  return !methodOf(config).whyUnpaid?.(config) && config.reward_funcs.some((name) => !isTaskReward(config, name));
}

/** Whether the total is one reward as it is, so that to show both would say the same twice. */
export function hasOneReward(config: TrainConfig): boolean {
  return config.reward_weights.length === 1 && config.reward_weights[0] === 1 && !methodOf(config).hooks;
}
