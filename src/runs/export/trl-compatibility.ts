/** What of a run can go on in TRL, and what stays behind. The app and the command line both say so before an export. */
import { customRewardsInUse, PASSED_FUNCTION } from '../../config/custom-rewards.ts';
import { hasTurns } from '../../config/turns.ts';
import { methodOf, withoutRewards, type TrainConfig } from '../../methods/registry.ts';
import { STOCK_REWARDS } from '../../rewards/stock/rewards.ts';
import { selfSteps } from '../../tasks/tagged/config.ts';

export function visionRefusal(model: string): string {
  return `${model} sees images. The folder for TRL trains text models only.`;
}

const REWRITE = 'Write it again in studio/own_rewards.py.';

/** Completes "The reward NAME is left out". Undefined if python/cluster can pay it. */
function whyLeftOut(config: TrainConfig, name: string): string | undefined {
  if (Object.hasOwn(config.custom_rewards, name)) {
    const isPassed = config.custom_rewards[name] === PASSED_FUNCTION;
    return isPassed ? `, because it was a function of the program that began the run. ${REWRITE}` : undefined;
  }
  if (name === 'entropy') return '. entropy_coef still applies.';
  if (name === 'judge' && config.judge_url === null)
    return ', because its model runs in the studio. Serve that model, set judge_url and judge_model, and list it again.';
  const isKnown = name === 'judge' || name in STOCK_REWARDS || methodOf(config).rewardNames?.includes(name);
  return isKnown ? undefined : `. ${REWRITE}`;
}

/** Why the run cannot go at all, as far as its config tells. */
export function trlObstacle(config: TrainConfig): string | undefined {
  const method = methodOf(config);
  if (!method.trl) return `${method.title} runs only in the studio.`;
  if (hasTurns(config))
    return 'Its tools or environment are JavaScript that answers the model between turns, and the folder for TRL samples one turn. Export the weights instead.';
  const names = config.reward_funcs;
  const lacksRewards = !method.whyUnpaid?.(config) && names.every((name) => whyLeftOut(config, name));
  const advice = 'JavaScript in custom_rewards can, and so can a judge at judge_url.';
  return (
    method.trl.obstacle?.(config) ??
    (lacksRewards ? `None of its rewards (${names.join(', ')}) can run in Python. ${advice}` : undefined)
  );
}

/** A sentence or two for each thing. */
export function trlOmissions(config: TrainConfig): string[] {
  return [
    "The optimiser's state. The learning rate's schedule and the count of steps start again.",
    config.constrained_decoding &&
      "The grammar. Rollouts are sampled freely, so the model earns only as often as it writes the format: see the run's eval_unaided_format_rate.",
    selfSteps(config) > 0 &&
      'The warm-up on its own samples (sft_confidences: self). Another model is warmed up on sorted random confidences.',
    config.std_filter_beta > 0 && 'The filter on flat groups (std_filter_beta). Every group is trained on.',
    config.load_in_4bit &&
      'The 4-bit weights. The adapter goes on the unrounded base, where it answers a little differently.',
    config.beta > 0 && 'The reference policy. The KL term is measured from the exported weights.',
    ...(methodOf(config).trl?.omissions?.(config) ?? []),
    ...config.reward_funcs.map((name) => {
      const why = whyLeftOut(config, name);
      return why !== undefined && `The reward ${name} is left out${why}`;
    }),
    JSON.stringify(config.reward_json_schema).includes('"format":"') &&
      "The studio's checks of a JSON Schema's format keywords. Python's jsonschema checks fewer formats, and more loosely.",
  ].filter((text) => text !== false);
}

/** The config without what stays behind. */
export function trlConfig(config: TrainConfig): TrainConfig {
  const kept = withoutRewards(config, (name) => whyLeftOut(config, name) !== undefined);
  return {
    ...kept,
    custom_rewards: Object.fromEntries(customRewardsInUse(kept)),
    init_weights_from: null,
    constrained_decoding: false,
    std_filter_beta: 0,
    load_in_4bit: false,
  };
}
