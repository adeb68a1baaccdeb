/** `tools` and `environment`: the user's JavaScript that answers the model, and so makes a rollout of several turns. */
import { LONGEST_REWARD_CODE } from './custom-rewards.ts';
import { field, integer, optional, type ValuesOf } from './fields.ts';

export const SCRIPT_KEYS = ['tools', 'environment'] as const;
export type ScriptKey = (typeof SCRIPT_KEYS)[number];

/** What messages, and the question of consent, call the code. No reward's name has a space. */
export const SCRIPT_TITLES = { tools: 'The tools file', environment: 'The environment' } as const;

/** The name in `reward_funcs` of all that an episode's steps paid. */
export const ENVIRONMENT_REWARD = 'environment';

/** The rows of an environment that is given none. */
export const NUMBERED_EPISODES = 'starter:episodes';

const script = optional(
  field(`a .js file, or at most ${LONGEST_REWARD_CODE} characters of JavaScript`, (value) => {
    if (typeof value !== 'string' || value.length > LONGEST_REWARD_CODE) return undefined;
    return value.trim() === '' ? null : value;
  }),
);

export const turnKeys = { tools: script, environment: script, max_turns: integer(1, 1000).default(8) };

export type TurnKeys = ValuesOf<typeof turnKeys>;

/** A config that was stored before these keys has neither. */
export function hasTurns({ tools, environment }: Partial<Record<ScriptKey, unknown>>): boolean {
  return Boolean(tools) || Boolean(environment);
}
