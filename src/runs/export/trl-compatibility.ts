/** What of a run can go on in TRL, and what stays behind. The app and the command line both say so before an export. */
import { customRewardsInUse, withoutRewards } from '../../config/custom-rewards.ts';
import { paysFunctions } from '../../methods/rosa/config.ts';
import type { TrainConfig } from '../../config/keys.ts';
import { isTableRun } from '../../methods/verifiable-rl/studio/config.ts';

export function visionRefusal(model: string): string {
  return `${model} sees images. The folder for TRL trains text models only.`;
}

function travels(config: TrainConfig, reward: string): boolean {
  return reward !== 'entropy' && !Object.hasOwn(config.custom_rewards, reward);
}

/** Why the run cannot go at all, as far as its config tells. */
export function clusterObstacle(config: TrainConfig): string | undefined {
  const { method, rosa_rewards: list } = config;
  if (isTableRun(config)) return 'Verifiable RL trains no language model, so TRL cannot go on with it.';
  if (method === 'evo-pi') return "Evo-PI's judge and editor run only in the studio.";
  if (method === 'rosa' && (list === 'judges' || list === 'parity'))
    return `The rewards of rosa_rewards ${list} run only in the studio.`;
  if (paysFunctions(config) && !config.reward_funcs.some((name) => travels(config, name)))
    return `None of its rewards (${config.reward_funcs.join(', ')}) exists in Python.`;
  return undefined;
}

/** A sentence or two for each thing. */
export function staysBehind(config: TrainConfig): string[] {
  const lacking = (name: string): string => `The reward ${name} is left out`;
  const losses: [applies: boolean, text: string][] = [
    [true, "The optimiser's state. The learning rate's schedule and the count of steps start again."],
    [
      config.constrained_decoding,
      "The grammar. Rollouts are sampled freely, so the model earns only as often as it writes the format: see the run's eval_unaided_format_rate.",
    ],
    [config.std_filter_beta > 0, 'The filter on flat groups (std_filter_beta). Every group is trained on.'],
    [
      config.load_in_4bit,
      'The 4-bit weights. The adapter goes on the unrounded base, where it answers a little differently.',
    ],
    [config.beta > 0, 'The reference policy. The KL term is measured from the exported weights.'],
    [
      config.method === 'rlpr' && config.rlpr_debias,
      "RLPR's baselines. They are worked out again, from the exported weights.",
    ],
    [config.reward_funcs.includes('entropy'), `${lacking('entropy')}. entropy_coef still applies.`],
    ...customRewardsInUse(config).map(([name]): [boolean, string] => [
      true,
      `${lacking(name)}, because it is JavaScript. Write it again in studio/own_rewards.py.`,
    ]),
  ];
  return losses.flatMap(([applies, text]) => (applies ? text : []));
}

/** The config without what stays behind. */
export function clusterConfig(config: TrainConfig): TrainConfig {
  return {
    ...withoutRewards(config, (name) => !travels(config, name)),
    custom_rewards: {},
    init_weights_from: null,
    constrained_decoding: false,
    std_filter_beta: 0,
    load_in_4bit: false,
  };
}
