/** An eval config as it is written, and the edits that a picker makes to it. src/eval checks and runs it. */
import { fileNameOf } from '../base/bytes.ts';
import { isMapping } from '../config/fields.ts';

/** The shared settings, then an object for each model. */
export type EvalJson = readonly Readonly<Record<string, unknown>>[];

/** `entry` counts the models from 0. */
export type BindingTarget = { readonly kind: 'dataset' } | { readonly kind: 'model' | 'judge'; readonly entry: number };

/** Nothing at all, or something like `<path-to-model-or-hf-id>`. */
export function isPlaceholder(name: string | null): boolean {
  return /^(<.*>)?$/s.test(name?.trim() ?? '');
}

/** A copy of the config in which `target` is `value`. */
export function bind(json: EvalJson, target: BindingTarget, value: string): EvalJson {
  if (target.kind === 'dataset') {
    if (json[0].dataset_name === value) return json;
    // These are facts about the data set that is being replaced.
    const { held_out, dataset_config, dataset_revision, ...shared } = json[0];
    // A file has a path on the command line and a bare name in the app. Either way, a run trained on the other rows.
    const isSameFile = typeof shared.dataset_name === 'string' && fileNameOf(shared.dataset_name) === fileNameOf(value);
    return json.with(0, { ...shared, dataset_name: value, ...(isSameFile && held_out !== undefined && { held_out }) });
  }
  const entry = json[target.entry + 1];
  const args = isMapping(entry.check_fn_args) ? entry.check_fn_args : {};
  const change = target.kind === 'model' ? { model: value } : { check_fn_args: { ...args, judge_model: value } };
  return json.with(target.entry + 1, { ...entry, ...change });
}

export function evalJsonText(json: EvalJson): string {
  return `${JSON.stringify(json, null, 2)}\n`;
}

/** A copy with these keys of its object at `index` set. Undefined removes a key. */
export function withKeys(json: EvalJson, index: number, changes: Readonly<Record<string, unknown>>): EvalJson {
  const entries = Object.entries({ ...json[index], ...changes }).filter(([, value]) => value !== undefined);
  return json.with(index, Object.fromEntries(entries));
}

/** A copy with one more model, which is asked just as the last one is. */
export function withAnotherModel(json: EvalJson): EvalJson {
  let number = json.length;
  while (json.some(({ name }) => name === `model ${number}`)) number++;
  return [...json, { ...json.at(-1), name: `model ${number}`, model: '' }];
}
