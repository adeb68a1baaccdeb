import { expect, it } from 'vitest';
import { isPresetName, PRESETS } from './registry.ts';
import { checkTrainable, resolveConfig } from '../runs/config/resolve.ts';

const PRESET_NAMES = Object.keys(PRESETS);

it.each(PRESET_NAMES)('%s is complete, strict and free of ignored keys', (name) => {
  const { config, notices } = resolveConfig([{ source: name, values: PRESETS[name].values }]);
  checkTrainable(config);
  expect(notices).toEqual([]);
  expect(config.strict_scoring).toBe(true);
});

it('knows a preset by its own name only', () => {
  expect(['paper', 'toString'].map(isPresetName)).toEqual([true, false]);
});
