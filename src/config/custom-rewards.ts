/** Users' own rewards: `custom_rewards` gives each a name, which `reward_funcs` can then list beside the built-in ones. */
import { field, listOf, orWhenNone } from './fields.ts';

/** By name: JavaScript, or the path of a file of it, which is replaced by the file's text before a run starts. */
export type CustomRewards = Readonly<Record<string, string>>;

export const LONGEST_REWARD_CODE = 100_000;
export const REWARD_NAME_RULE = 'letters, digits and _, starting with a letter';

/** Stands in `custom_rewards` for a function, which no file can hold. */
export const PASSED_FUNCTION = '// A function that was passed to train().';

export function isRewardName(name: string): boolean {
  return /^[a-z]\w{0,39}$/i.test(name) && !(name in Object.prototype);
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

/** Whether each names anything is checked against `custom_rewards`, among the conflicts. */
export const rewardNames = listOf(
  field("a reward's name", (value) => (typeof value === 'string' ? value.trim() : undefined)),
);

interface RewardKeys {
  readonly reward_funcs: readonly string[];
  readonly custom_rewards: CustomRewards;
}

/** The user's rewards that `reward_funcs` lists. The others never run. */
export function customRewardsInUse({ reward_funcs, custom_rewards }: RewardKeys): [name: string, code: string][] {
  return Object.entries(custom_rewards).filter(([name]) => reward_funcs.includes(name));
}
