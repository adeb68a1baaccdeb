/** Advice that several findings share. */
import type { TrainConfig } from '../../methods/registry.ts';
import { rounded, type Remedy } from './finding.ts';

const WARM_UP_STEPS = 60;

export function longerCompletions(config: TrainConfig): Remedy {
  const { max_completion_length: length } = config;
  const otherwise =
    config.apply_chat_template === false
      ? 'list in stop the text that ends a reply'
      : 'have system_prompt ask for less';
  return {
    advice: `Raise max_completion_length from ${length} to ${2 * length}, or ${otherwise}.`,
    changes: { max_completion_length: 2 * length },
  };
}

/** A bonus for entropy, and smaller steps. */
export function moreExploration({ entropy_coef: bonus, learning_rate: rate }: TrainConfig): Remedy {
  const changes = { entropy_coef: Math.max(0.01, rounded(3 * bonus)), learning_rate: rounded(rate / 2) };
  return {
    advice: `Raise entropy_coef from ${bonus} to ${changes.entropy_coef}, and lower learning_rate from ${rate} to ${changes.learning_rate}.`,
    changes,
  };
}

/** Its advice is the start of a sentence. */
export function longerWarmUp({ sft_steps: steps }: TrainConfig): Remedy {
  const longer = Math.max(WARM_UP_STEPS, 2 * steps);
  return { advice: `Raise sft_steps from ${steps} to ${longer}`, changes: { sft_steps: longer } };
}

/** For a model that is never right, and so has nothing to be paid for. */
export function easierStart({ num_generations: size }: TrainConfig): Remedy {
  return {
    advice:
      'The model gets nearly every prompt wrong, and RL can only favour what it sometimes does. Mix in easier prompts, ' +
      `choose a larger model with model_name_or_path, put a worked example in the prompt, or raise num_generations from ${size}.`,
    changes: {},
  };
}
