import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { BUILT_IN_KEYS, isPresetName, PRESETS } from './registry.ts';
import { checkTrainable, resolveConfig } from '../runs/config/resolve.ts';
import { FIXED_KEYS } from '../config/foreign-keys.ts';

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

it('has every key and preset in the manual', () => {
  const manual = readFileSync('docs/config.md', 'utf8');
  const names = [...BUILT_IN_KEYS, ...FIXED_KEYS.keys(), ...PRESET_NAMES];
  expect(names.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});
