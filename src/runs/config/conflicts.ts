/** Rules between keys: those that cannot go together, and those that the rest leave unread. */
import { rewardNameConflicts, sharedConflicts } from '../../config/conflicts.ts';
import { PASSED_FUNCTION } from '../../config/custom-rewards.ts';
import type { Conflict, Keys } from '../../config/fields.ts';
import { sharedKeys } from '../../config/keys.ts';
import { ENVIRONMENT_REWARD, hasTurns, SCRIPT_KEYS } from '../../config/turns.ts';
import type { Unread } from '../../methods/method.ts';
import {
  allMethods,
  allRewardKinds,
  canPlayEpisodes,
  methodOf,
  reservedRewardNames,
  rewardKindsOf,
  type TrainConfig,
} from '../../methods/registry.ts';

/** A reward that would cost a model, a server or a program's function, only to be thrown away. */
function unpaidConflicts(config: TrainConfig): Conflict[] {
  const why = methodOf(config).whyUnpaid?.(config);
  const passed = config.reward_funcs.filter((name) => config.custom_rewards[name] === PASSED_FUNCTION);
  return (why ? [...rewardKindsOf(config).map(([name]) => name), ...passed] : []).map((name) => ({
    keys: ['reward_funcs'],
    message: `The reward ${name} would not be paid, because ${why}. Change that, or leave the reward out.`,
  }));
}

function turnConflicts(config: TrainConfig): Conflict[] {
  const key = SCRIPT_KEYS.find((each) => config[each]);
  const probing = rewardKindsOf(config).find(([, { runsPolicy }]) => runsPolicy)?.[0];
  const isPaid = config.reward_funcs.includes(ENVIRONMENT_REWARD) && !(ENVIRONMENT_REWARD in config.custom_rewards);
  const rules: [broken: unknown, keys: string[], message: string][] = [
    [isPaid && !config.environment, ['reward_funcs'], 'The reward environment needs code in environment.'],
    [
      key && !canPlayEpisodes(config),
      ['method'],
      `${key} needs a method that plays several turns, such as grpo, and ${config.method} does not.`,
    ],
    [key && probing, ['reward_funcs'], `The reward ${probing} reads a reply of one turn, so it cannot go with ${key}.`],
    [key && config.constrained_decoding, ['constrained_decoding'], `constrained_decoding cannot go with ${key}.`],
  ];
  return rules.flatMap(([broken, keys, message]) => (broken ? { keys: [...keys, ...SCRIPT_KEYS], message } : []));
}

export function conflictsOf(config: TrainConfig): Conflict[] {
  const method = methodOf(config);
  return [
    ...sharedConflicts(config),
    ...unpaidConflicts(config),
    ...turnConflicts(config),
    ...(method.kind
      ? []
      : rewardNameConflicts(config, reservedRewardNames(config), [
          ...(method.rewardNames ?? []),
          ...allRewardKinds().keys(),
          ENVIRONMENT_REWARD,
        ])),
    ...[method, ...rewardKindsOf(config).map(([, kind]) => kind)].flatMap((each) => each.conflicts?.(config) ?? []),
  ];
}

/** Whoever writes a key expects it to count, so one that the run would not read is refused. Undefined if it is read. */
export function whyUnread(config: TrainConfig, key: string): Unread | undefined {
  if (key === 'max_turns' && !hasTurns(config))
    return { reason: 'there are no tools and no environment', advice: 'Remove it, or set one of those.' };
  const method = methodOf(config);
  const has = ({ keys = {} }: { keys?: Keys }): boolean => key in keys;
  const isOwn = key in sharedKeys || has(method) || rewardKindsOf(config).some(([, kind]) => has(kind));
  const unread = method.unread?.(config, key);
  if (isOwn) return unread;
  const owner = allMethods().find(has);
  if (owner) return { reason: `the method is ${method.name}`, advice: `Remove it, or set method to ${owner.name}.` };
  const [reward] = [...allRewardKinds()].find(([, kind]) => has(kind)) ?? [];
  return unread ?? { reason: `reward_funcs has no ${reward}`, advice: `Remove it, or add ${reward} to reward_funcs.` };
}
