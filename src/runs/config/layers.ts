/** Layers of raw values (a preset, a file, overrides), and their merging: the last to set a key wins. */
import { InputError } from '../../base/errors.ts';
import { isMapping } from '../../config/fields.ts';
import { revisionIn } from '../../config/foreign-keys.ts';
import { allMethods, isConfigKey, PRESETS } from '../../methods/registry.ts';

import { quote } from './faults.ts';

export interface ConfigLayer {
  /** What messages call it: a file's name, a preset or a flag. */
  readonly source: string;
  readonly values: unknown;
  /** The line of each key, when it came from a file. */
  readonly lines?: ReadonlyMap<string, number>;
  /** Someone wrote these keys, as YAML or as a flag. A preset or a form may hold keys that its method has no use for. */
  readonly isWritten?: boolean;
}

interface Setting {
  readonly value: unknown;
  readonly source: string;
  /** The source, and the line if it has lines. */
  readonly place: string;
  /** Undefined unless the layer `isWritten`. */
  readonly writer?: 'person' | 'run';
}

/** In the order in which they were last set. */
export type Settings = ReadonlyMap<string, Setting>;

/** A run's config.yaml spells out every key of every method, which is more than anyone writes. */
const KEYS_OF_A_RUN = 80;

/** Other trainers' names for keys of ours. */
const ALIASES: ReadonlyMap<string, string> = new Map([
  ['dataset_prompt_column', 'dataset_problem_column'],
  ['dataset_id_or_path', 'dataset_name'],
]);

export function ownNameOf(key: string): string {
  return ALIASES.get(key) ?? key;
}

export function merge(layers: readonly ConfigLayer[]): Settings {
  const settings = new Map<string, Setting>();
  for (const { source, values, lines, isWritten } of layers) {
    if (!isMapping(values)) {
      throw new InputError(`${source}: a config is a mapping of keys to values, not ${quote(values)}.`);
    }
    const isOfRun = Object.keys(values).filter(isConfigKey).length >= KEYS_OF_A_RUN;
    const set = (key: string, value: unknown, line: number | undefined): void => {
      if (value === undefined) return;
      const place = line === undefined ? source : `${source}, line ${line}`;
      settings.delete(key);
      settings.set(key, { value, source, place, ...(isWritten && { writer: isOfRun ? 'run' : 'person' }) });
    };
    for (const [key, value] of Object.entries(values)) set(ownNameOf(key), value, lines?.get(key));
    // As in TRL, it wins over a model_revision beside it.
    set('model_revision', revisionIn(values.model_init_kwargs), lines?.get('model_init_kwargs'));
  }
  return settings;
}

export function presetLayer(name: string): ConfigLayer {
  return { source: `preset ${name}`, values: PRESETS[name].values };
}

/** Whether a config names a method, or implies one. */
export function choosesTask(values: Readonly<Record<string, unknown>>): boolean {
  return values.method !== undefined || allMethods().some((method) => method.isImplied?.(values));
}
