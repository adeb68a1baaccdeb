/** What of a run can go on in TRL, and what stays behind. The app and the command line both say so before an export. */
import { customRewardsInUse } from '../../config/custom-rewards.ts';
import { methodOf, rewardKindsOf, withoutRewards, type TrainConfig } from '../../methods/registry.ts';

export function visionRefusal(model: string): string {
  return `${model} sees images. The folder for TRL trains text models only.`;
}

/** Python has a method's own rewards, but for `entropy`. */
function existsInPython(config: TrainConfig, reward: string): boolean {
  return reward !== 'entropy' && (methodOf(config).rewardNames?.includes(reward) ?? false);
}

/** Why the run cannot go at all, as far as its config tells. */
export function trlObstacle(config: TrainConfig): string | undefined {
  const method = methodOf(config);
  if (!method.trl) return `${method.title} runs only in the studio.`;
  const lacksRewards = !method.whyUnpaid?.(config) && !config.reward_funcs.some((name) => existsInPython(config, name));
  return (
    method.trl.obstacle?.(config) ??
    (lacksRewards ? `None of its rewards (${config.reward_funcs.join(', ')}) exists in Python.` : undefined)
  );
}

/** A sentence or two for each thing. */
export function trlOmissions(config: TrainConfig): string[] {
  const lacking = (name: string): string => `The reward ${name} is left out`;
  const rewrite = 'Write it again in studio/own_rewards.py.';
  const notInPython = rewardKindsOf(config).flatMap(([name]) => (existsInPython(config, name) ? [] : name));
  return [
    "The optimiser's state. The learning rate's schedule and the count of steps start again.",
    config.constrained_decoding &&
      "The grammar. Rollouts are sampled freely, so the model earns only as often as it writes the format: see the run's eval_unaided_format_rate.",
    config.std_filter_beta > 0 && 'The filter on flat groups (std_filter_beta). Every group is trained on.',
    config.load_in_4bit &&
      'The 4-bit weights. The adapter goes on the unrounded base, where it answers a little differently.',
    config.beta > 0 && 'The reference policy. The KL term is measured from the exported weights.',
    ...(methodOf(config).trl?.omissions?.(config) ?? []),
    ...notInPython.map((name) => `${lacking(name)}. ${rewrite}`),
    config.reward_funcs.includes('entropy') && `${lacking('entropy')}. entropy_coef still applies.`,
    ...customRewardsInUse(config).map(([name]) => `${lacking(name)}, because it is JavaScript. ${rewrite}`),
  ].filter((text) => text !== false);
}

/** The config without what stays behind. */
export function trlConfig(config: TrainConfig): TrainConfig {
  return {
    ...withoutRewards(config, (name) => !existsInPython(config, name)),
    custom_rewards: {},
    init_weights_from: null,
    constrained_decoding: false,
    std_filter_beta: 0,
    load_in_4bit: false,
  };
}
