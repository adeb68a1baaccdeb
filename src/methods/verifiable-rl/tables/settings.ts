import { settingKeys, STUDIO_PRESET, type TableSettings } from './keys.ts';
import { resolveKeys } from '../config.ts';
import { ConfigError } from '../errors.ts';
import { objectiveOf } from './objective.ts';

export { settingKeys, STUDIO_PRESET, type TableSettings };

export function resolveSettings(given: Partial<TableSettings> = {}): TableSettings {
  return resolveKeys(settingKeys, given);
}

/** Refuses a setting that another would override without a word. */
export function checkAllRead(settings: TableSettings, hasHeldOut: boolean): void {
  const isFromRewards = objectiveOf(settings) === 'rewards';
  const rules: [overridden: boolean, names: (keyof TableSettings)[], because: string][] = [
    [
      !isFromRewards,
      ['reward_tp', 'reward_fp', 'reward_tn', 'reward_fn', 'clf_threshold', 'predict_threshold'],
      'rewards and thresholds come from the cost of each error. Remove it, or set objective to rewards',
    ],
    [
      isFromRewards,
      ['false_positive_cost', 'false_negative_cost'],
      'the rewards are taken as they are. Remove it, or set objective to costs',
    ],
    [hasHeldOut, ['held_out_share'], 'there is a held-out table. Remove one of them'],
    [settings.max_updates !== null, ['n_iterations'], 'the length of the run is max_updates. Remove one of them'],
  ];
  const defaults = resolveSettings();
  for (const [overridden, names, because] of rules) {
    const name = overridden && names.find((each) => settings[each] !== defaults[each]);
    if (name) throw new ConfigError(`${name} would have no effect: ${because}.`);
  }
}
