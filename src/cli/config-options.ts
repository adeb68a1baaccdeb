/** --config, --preset and --set. */
import { InputError } from '../base/errors.ts';
import { checkYamlSize } from '../config/yaml-limits.ts';
import { readWholeText } from '../data/text.ts';
import { presetLayer, type ConfigLayer } from '../runs/config/layers.ts';
import { parseConfigYaml, parseOverride } from '../runs/config/yaml.ts';
import { inputFile } from './input-file.ts';

export interface ConfigOptions {
  readonly config?: string;
  readonly preset?: string;
  readonly set?: readonly string[];
}

export async function readConfigFile(path: string): Promise<ConfigLayer> {
  const file = await inputFile(path);
  checkYamlSize(file.size, path);
  return parseConfigYaml(await readWholeText(file), file.name);
}

export function requireConfig({ config, preset }: ConfigOptions): void {
  if ((config ?? preset) !== undefined) return;
  throw new InputError('Give a config with --config FILE, or a ready-made one with --preset NAME, such as starter.');
}

/** The preset or the file, then each override. */
export async function configLayers({ config, preset, set = [] }: ConfigOptions): Promise<ConfigLayer[]> {
  return [
    ...(preset === undefined ? [] : [presetLayer(preset)]),
    ...(config === undefined ? [] : [await readConfigFile(config)]),
    ...set.map(parseOverride),
  ];
}
