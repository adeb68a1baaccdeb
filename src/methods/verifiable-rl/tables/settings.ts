import { settingKeys, STUDIO_PRESET, type TableSettings } from '../../../config/vrl-table-keys.ts';
import { resolveKeys } from '../config.ts';

export { settingKeys, STUDIO_PRESET, type TableSettings };

export function resolveSettings(given: Partial<TableSettings> = {}): TableSettings {
  return resolveKeys(settingKeys, given);
}
