/** What the editor sets in the Train form. */
import { isStarterData } from '../../base/starters.ts';
import { ENVIRONMENT_REWARD, hasTurns, NUMBERED_EPISODES, type TurnKeys } from '../../config/turns.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import type { ConfigValues } from '../../workers/config/protocol.ts';

type Edited = TurnKeys & Pick<TrainConfig, 'max_completion_length'>;

/** A first environment takes the place of the built-in rewards and, unless it reads its rows, of generated data. */
function forEnvironment(config: TrainConfig, code: string): ConfigValues {
  const own = config.reward_funcs.filter((name) => name in config.custom_rewards && name !== ENVIRONMENT_REWARD);
  const needsNoRows = config.dataset_name === '' || (isStarterData(config.dataset_name) && !/\brow\b/.test(code));
  return {
    reward_funcs: [ENVIRONMENT_REWARD, ...own],
    reward_weights: [1, ...own.map((name) => config.reward_weights[config.reward_funcs.indexOf(name)])],
    ...(needsNoRows && { dataset_name: NUMBERED_EPISODES }),
  };
}

function withoutEnvironment({
  reward_funcs: names,
  reward_weights: weights,
  dataset_name: data,
}: TrainConfig): ConfigValues {
  const isKept = (_: unknown, index: number): boolean => names[index] !== ENVIRONMENT_REWARD;
  const isAlone = !names.some(isKept);
  return {
    reward_funcs: isAlone ? undefined : names.filter(isKept),
    reward_weights: isAlone ? undefined : weights.filter(isKept),
    ...(data === NUMBERED_EPISODES && { dataset_name: undefined }),
  };
}

export function valuesOf(config: TrainConfig, edited: Edited): ConfigValues {
  const { environment } = edited;
  return {
    ...edited,
    ...(!hasTurns(edited) && { max_turns: undefined }),
    ...(environment && !config.environment && forEnvironment(config, environment)),
    ...(!environment && config.environment && withoutEnvironment(config)),
  };
}
