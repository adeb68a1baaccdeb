/** `--set` on an eval config. A key of the shared settings is set there, and any other in every model's entry. */
import { InputError } from '../base/errors.ts';
import { isMapping, type Keys } from '../config/fields.ts';
import { mustBe, quote } from '../runs/config/faults.ts';
import type { ConfigLayer } from '../runs/config/layers.ts';
import { bind, withKeys, type EvalJson } from './eval-json.ts';
import {
  checkKeys,
  entryKeys,
  evalSharedKeys,
  nearest,
  SYNONYMS,
  TASK_KEYS,
  trainingKeys,
  type Values,
} from './keys.ts';

function withOverride(json: EvalJson, source: string, typed: string, value: unknown): EvalJson {
  const key = SYNONYMS.get(typed) ?? typed;
  const keys: Keys = { ...checkKeys, ...evalSharedKeys, ...entryKeys, ...trainingKeys(TASK_KEYS) };
  if (!Object.hasOwn(keys, key)) {
    throw new InputError(
      `${source}: an eval config has no key ${quote(typed)}. The nearest is ${nearest(key, Object.keys(keys))}.`,
    );
  }
  const { data, error } = keys[key].safeParse(value);
  if (error)
    throw new InputError(`${source}: ${mustBe(typed, value, error.issues[0].message, error.issues[0].path[0])}`);
  if (key === 'dataset_name' && typeof data === 'string') return bind(json, { kind: 'dataset' }, data);
  if (key in evalSharedKeys) return withKeys(json, 0, { [key]: value });

  const isOfCheck = key in checkKeys && !TASK_KEYS.some((each) => each === key);
  const set = (entry: Values): Values => {
    const args = isMapping(entry.check_fn_args) ? entry.check_fn_args : {};
    return isOfCheck ? { ...entry, check_fn_args: { ...args, [key]: value } } : { ...entry, [key]: value };
  };
  return json.map((entry, index) => (index === 0 ? entry : set(entry)));
}

/** Other rewards do not take the weights that the config had for its own. */
export function withOverrides(json: EvalJson, layers: readonly ConfigLayer[]): EvalJson {
  const all = layers.flatMap(({ source, values }) =>
    Object.entries(values as Values).map((pair) => [source, ...pair] as const),
  );
  const start = all.some(([, key]) => key === 'reward_funcs') ? json.map(({ reward_weights, ...rest }) => rest) : json;
  return all.reduce((result, override) => withOverride(result, ...override), start);
}
