/** A preset and its settings as the query of a link: `preset=starter&max_steps=200`. A value is JSON, or else text. */
import { InputError } from '../../base/errors.ts';
import { ENVIRONMENT_REWARD, SCRIPT_KEYS } from '../../config/turns.ts';
import {
  BUILT_IN_KEYS,
  isConfigKey,
  isPresetName,
  PRESETS,
  withoutRewards,
  type ConfigKey,
  type TrainConfig,
} from '../../methods/registry.ts';
import { isOwnScript } from '../../tasks/starters/scripts.ts';
import { whyUnread } from './conflicts.ts';
import { resolveConfig } from './resolve.ts';

export interface Link {
  readonly query: string;
  readonly leftOut: readonly string[];
}

export interface LinkedSettings {
  readonly preset: string;
  readonly yaml: string;
  readonly leftOut: readonly string[];
}

/** Whoever makes a link must not choose code to run, or where the text and the key of whoever opens it are sent. */
function mayTravel(key: string, value: unknown): boolean {
  if (SCRIPT_KEYS.some((each) => each === key)) return value === null || isOwnScript(value as string);
  return isConfigKey(key) && key !== 'custom_rewards' && !key.endsWith('_url');
}

function valueOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function textOf(value: unknown): string {
  return typeof value === 'string' && valueOf(value) === value ? value : JSON.stringify(value);
}

export function linkOf(preset: string, whole: TrainConfig): Link {
  const isOwn = (name: string): boolean =>
    Object.hasOwn(whole.custom_rewards, name) ||
    (name === ENVIRONMENT_REWARD && !PRESETS[preset].values.environment && !mayTravel(name, whole.environment));
  const config = withoutRewards(whole, isOwn);
  // These would mean something else, or nothing, without the endpoint or the code that they go with.
  const isStranded = (key: string): boolean => {
    const url = `${key.replace(/_model$/, '')}_url`;
    return isConfigKey(url)
      ? config[url] !== null
      : /^reward_(funcs|weights)$/.test(key) && config.reward_funcs.every(isOwn);
  };
  const travels = (key: string): boolean => mayTravel(key, config[key as ConfigKey]) && !isStranded(key);
  const differing = (values: object): ConfigKey[] => {
    const layers = [PRESETS[preset].values, values].map((each) => ({ source: 'The link', values: each }));
    const below = resolveConfig(layers, { checkConflicts: false }).config;
    return BUILT_IN_KEYS.filter(
      (key) => !whyUnread(config, key) && JSON.stringify(below[key]) !== JSON.stringify(config[key]),
    );
  };
  const values: Record<string, unknown> = {};
  // One key may move another's default, as `method` does.
  for (let keys = differing(values); ; keys = differing(values)) {
    const added = keys.filter((key) => travels(key) && !(key in values));
    if (added.length === 0) break;
    for (const key of added) values[key] = config[key];
  }
  const pairs = Object.entries({ preset, ...values }).map(([key, value]) => [key, textOf(value)]);
  return { query: new URLSearchParams(pairs).toString(), leftOut: differing(values).filter((key) => !travels(key)) };
}

/** The values are checked where any others are: when the form is resolved. */
export function readLink(query: string): LinkedSettings {
  const { preset = 'starter', ...texts }: Record<string, string> = Object.fromEntries(new URLSearchParams(query));
  if (!isPresetName(preset)) {
    throw new InputError(`The link names the preset ${JSON.stringify(preset.slice(0, 60))}, which this version lacks.`);
  }
  const keys = Object.keys(texts);
  const travels = (key: string): boolean => mayTravel(key, valueOf(texts[key]));
  const lines = keys.filter(travels).map((key) => `${key}: ${JSON.stringify(valueOf(texts[key]))}`);
  return { preset, yaml: lines.join('\n'), leftOut: keys.filter((key) => !travels(key)) };
}
