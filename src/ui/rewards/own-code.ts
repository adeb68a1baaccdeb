import { customRewardsInUse } from '../../config/custom-rewards.ts';
import { SCRIPT_KEYS, SCRIPT_TITLES } from '../../config/turns.ts';
import type { TrainConfig } from '../../methods/registry.ts';

/** All the JavaScript that a run would start, under the names by which consent is asked. */
export function codeOf(config: TrainConfig | undefined): Map<string, string> {
  const scripts = SCRIPT_KEYS.flatMap((key) => (config?.[key] ? [[SCRIPT_TITLES[key], config[key]] as const] : []));
  return new Map([...(config ? customRewardsInUse(config) : []), ...scripts]);
}
