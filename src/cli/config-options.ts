/** --config, --preset and --set. */
import { InputError } from '../base/errors.ts';
import { PRESETS, type PresetName } from '../config/presets.ts';
import { checkYamlSize } from '../config/yaml-limits.ts';
import { readLines } from '../data/text.ts';
import type { ConfigLayer } from '../runs/config/resolve.ts';
import { parseConfigYaml, parseOverride } from '../runs/config/yaml.ts';
import { inputFile } from './input-file.ts';

export interface ConfigOptions {
  readonly config?: string;
  readonly preset?: PresetName;
  readonly set?: readonly string[];
}

export async function readConfigFile(path: string): Promise<ConfigLayer> {
  const file = await inputFile(path);
  checkYamlSize(file.size, path);
  const lines: string[] = [];
  for await (const { text } of readLines(file)) lines.push(text);
  return parseConfigYaml(lines.join('\n'), file.name);
}

/** The file or the preset, then each override. */
export async function configLayers({ config, preset, set = [] }: ConfigOptions): Promise<ConfigLayer[]> {
  const overrides = set.map(parseOverride);
  if (config !== undefined) return [await readConfigFile(config), ...overrides];
  if (preset !== undefined) return [{ source: `preset ${preset}`, values: PRESETS[preset].values }, ...overrides];
  throw new InputError('Give a config with --config FILE, or a ready-made one with --preset NAME, such as starter.');
}
