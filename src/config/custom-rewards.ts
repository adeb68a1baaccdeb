/** Users' own rewards: `custom_rewards` gives each a name, which `reward_funcs` can then list beside the built-in ones. */
import { field, listOf, orWhenNone, type Conflict } from './fields.ts';
import { REWARD_NAMES, type RewardName } from '../tasks/tagged/config.ts';
import type { TrainConfig } from './keys.ts';

/** By name: JavaScript, or the path of a file of it, which is replaced by the file's text before a run starts. */
export type CustomRewards = Readonly<Record<string, string>>;

export const LONGEST_REWARD_CODE = 100_000;
export const REWARD_NAME_RULE = 'lower-case letters, digits and _, starting with a letter';

export function isRewardName(name: string): boolean {
  return /^[a-z][a-z0-9_]{0,39}$/.test(name) && !(name in Object.prototype);
}

export function isBuiltInReward(name: string): name is RewardName {
  return REWARD_NAMES.some((builtIn) => builtIn === name);
}

/** No function can be written in one line that ends like this, bar a comment. */
export function isRewardPath(value: string): boolean {
  return /^[^\n{}=]+\.[cm]?js$/i.test(value.trim());
}

export const customRewards = orWhenNone<CustomRewards>(
  field(
    `a mapping from names (${REWARD_NAME_RULE}) to a .js file, or to at most ${LONGEST_REWARD_CODE} characters of JavaScript`,
    (value) => {
      if (typeof value !== 'object' || value === null || Array.isArray(value)) return undefined;
      const holds = ([name, code]: [string, unknown]): boolean =>
        isRewardName(name) && typeof code === 'string' && code.length <= LONGEST_REWARD_CODE;
      return Object.entries(value).every(holds) ? (value as CustomRewards) : undefined;
    },
  ),
  {},
);

/** Whether each names anything is checked against `custom_rewards`, below. */
export const rewardNames = listOf(
  field("a reward's name", (value) => (typeof value === 'string' ? value.trim().toLowerCase() : undefined)),
);

interface RewardKeys {
  readonly reward_funcs: readonly string[];
  readonly custom_rewards: CustomRewards;
}

/** The user's rewards that `reward_funcs` lists. The others never run. */
export function customRewardsInUse({ reward_funcs, custom_rewards }: RewardKeys): [name: string, code: string][] {
  return Object.entries(custom_rewards).filter(([name]) => reward_funcs.includes(name));
}

/** Takes their weights out too. A list that would be left empty stays as it is. */
export function withoutRewards(config: TrainConfig, isUnwanted: (name: string) => boolean): TrainConfig {
  const { reward_funcs: names, reward_weights: weights, rosa_weights: rosaWeights } = config;
  if (names.every(isUnwanted)) return config;
  const kept = <Value>(values: readonly Value[]): Value[] => values.filter((_, index) => !isUnwanted(names[index]));
  const weighsThem = rosaWeights && config.method === 'rosa' && config.rosa_rewards === 'functions';
  return {
    ...config,
    reward_funcs: kept(names),
    reward_weights: kept(weights),
    rosa_weights: weighsThem ? kept(rosaWeights) : rosaWeights,
  };
}

export function customRewardConflicts(
  { reward_funcs, custom_rewards }: RewardKeys,
  builtIn: readonly string[] = REWARD_NAMES,
): Conflict[] {
  const own = Object.keys(custom_rewards);
  const known = [...builtIn, ...own];
  return [
    ...own
      .filter((name) => builtIn.includes(name.replace(/_reward$/, '')) || name === 'pass_at_i')
      .map((name) => ({
        keys: ['custom_rewards'],
        message: `${name} names a built-in reward. Give yours another name.`,
      })),
    ...reward_funcs.flatMap((name, index) =>
      known.includes(name)
        ? []
        : {
            keys: ['reward_funcs', 'method'],
            message: `entry ${index + 1} of reward_funcs must be one of ${known.join(', ')}, or a name in custom_rewards, not ${JSON.stringify(name.slice(0, 60))}.`,
          },
    ),
  ];
}
