/** A form's edits as layers of a config. They apply in the order in which they were made, so the last edit of a key wins. */
import { InputError, orNothing } from '../../base/errors.ts';
import { isStarterData } from '../../base/starters.ts';
import { customRewardsInUse, isRewardPath } from '../../config/custom-rewards.ts';
import { readNumber } from '../../config/fields.ts';
import { readStop } from '../../config/stop-text.ts';
import { hasTurns, turnKeys } from '../../config/turns.ts';
import { editKeys } from '../../config/yaml-edits.ts';
import {
  allMethods,
  canPlayEpisodes,
  configKeys,
  isConfigKey,
  isPresetName,
  methodOf,
  PRESETS,
  type TrainConfig,
} from '../../methods/registry.ts';
import { withoutFaults } from '../../runs/config/report.ts';
import { whyUnread } from '../../runs/config/conflicts.ts';
import { ownNameOf, type ConfigLayer } from '../../runs/config/layers.ts';
import { resolveConfig } from '../../runs/config/resolve.ts';
import { parseConfigYaml } from '../../runs/config/yaml.ts';
import { ABOUT_DATA, type ConfigValues, type Draft, type Edit, type Source } from './protocol.ts';

const FORM = 'Train panel';
const BATCH_KEYS = ['num_generations', 'per_device_train_batch_size', 'gradient_accumulation_steps'];

/** A preset's keys that do not depend on its task. */
const FOR_ANY_TASK =
  /^(method|model_\w+|use_peft|lora_\w+|learning_rate|lr_\w+|num_generations\w*|per_device_\w+|gradient_\w+|eval_(strategy|steps|sample_size)|save_\w+)$/;
/** Room for a few paragraphs, and steps enough for a task that is harder than a preset's. */
const OWN_TASK = { max_completion_length: 256, max_steps: 100 };

/** These outlast a change of preset. */
const WRITTEN_BY_USER = ['system_prompt', 'custom_rewards'];
/** A preset decides these even where it leaves them at their defaults. */
const OF_EVERY_PRESET = /^(method|model_\w+|init_weights_from|reward_funcs|reward_weights)$|dataset_/;

export function sourceLayer({ preset, base, isOwnTask }: Source): ConfigLayer {
  if (base) return parseConfigYaml(base.text, base.name);
  if (!isPresetName(preset)) throw new InputError(`${FORM}: there is no preset "${String(preset)}". Choose another.`);
  const { values } = PRESETS[preset];
  const general = Object.fromEntries(Object.entries(values).filter(([key]) => FOR_ANY_TASK.test(key)));
  return { source: `Preset ${preset}`, values: isOwnTask ? { ...general, ...OWN_TASK } : values };
}

export function promptsPerStep(config: TrainConfig): number {
  return (config.per_device_train_batch_size * config.gradient_accumulation_steps) / config.num_generations;
}

function isBatchField({ key }: Edit): boolean {
  return key === 'cases_per_step' || key === 'rollouts_per_prompt';
}

/** The form asks for prompts and for rollouts of each, so that any two numbers make a valid batch. */
function batchValues(below: TrainConfig, field: string, text: string): ConfigValues {
  const isPrompts = field === 'cases_per_step';
  const [label, least] = isPrompts ? ['Prompts a step', 1] : ['Rollouts a prompt', 2];
  const count = readNumber(text);
  if (count === undefined || !Number.isSafeInteger(count) || count < least) {
    throw new InputError(`${FORM}: "${label}" must be a whole number of at least ${least}, not "${text.trim()}".`);
  }
  const [accumulation, size] = isPrompts ? [count, below.num_generations] : [Math.ceil(promptsPerStep(below)), count];
  const { steps_per_generation: drawn, gradient_accumulation_steps: before } = below;
  return {
    num_generations: size,
    per_device_train_batch_size: size,
    gradient_accumulation_steps: accumulation,
    // As many updates a batch as before.
    ...(drawn !== null && { steps_per_generation: Math.ceil(drawn / before) * accumulation }),
  };
}

function mappingIn(text: string, key: string): unknown {
  return text.trim() === '' ? null : parseConfigYaml(text, `${FORM}, ${key}`).values;
}

/** The fields in which a blank turns the key off. */
const READERS: Readonly<Partial<Record<string, (text: string, key: string) => unknown>>> = {
  stop: (text) => text.match(/[^\r\n]+/g)?.map(readStop) ?? null,
  chat_template: (text) => (text.trim() === '' ? null : text),
  chat_template_kwargs: mappingIn,
  reward_json_schema: mappingIn,
};

function typedValues(key: string, text: string): ConfigValues {
  if (key === 'system_prompt') return { system_prompt: text, sys_prompt_name: null };
  // TRL takes any negative number as it does -1, but here it is a slip.
  if (key === 'max_steps' && (readNumber(text) ?? 0) < -1) {
    throw new InputError(`${FORM}: "Steps" must be at least 0, or -1 to count in epochs, not "${text.trim()}".`);
  }
  const read = READERS[key];
  if (read || text.trim() === '') return { [key]: read?.(text, key) };
  const takesNumbers = isConfigKey(key) && configKeys[key].safeParse([1]).success;
  return { [key]: takesNumbers ? (text.match(/[^\s,;[\]]+/g) ?? []) : text };
}

/** What the layers come to, whatever is wrong with them. */
function roughConfig(layers: readonly ConfigLayer[]): TrainConfig {
  return resolveConfig(layers.map(withoutFaults), { checkConflicts: false }).config;
}

function layerOf(edit: Edit, below: readonly ConfigLayer[]): ConfigLayer {
  const { key, typed, value } = edit;
  if (typed === undefined) return { source: FORM, values: { [key]: value } };
  if (key === 'yaml') return parseConfigYaml(typed, 'YAML settings');
  if (!isBatchField(edit)) return { source: FORM, values: typedValues(key, typed) };
  return { source: FORM, values: typed.trim() === '' ? {} : batchValues(roughConfig(below), key, typed) };
}

/** `bottom`, and then a layer for each edit. */
export function layersOf(bottom: ConfigLayer, edits: readonly Edit[], read = layerOf): ConfigLayer[] {
  return edits.reduce((below, edit) => [...below, read(edit, below)], [bottom]);
}

/** What cannot be read sets nothing. */
function roughLayers(draft: Draft): ConfigLayer[] {
  const empty = { source: FORM, values: {} };
  const bottom = orNothing(() => sourceLayer(draft)) ?? empty;
  return layersOf(bottom, draft.edits, (edit, below) => orNothing(() => layerOf(edit, below)) ?? empty);
}

function entriesOf({ values }: ConfigLayer): [string, unknown][] {
  return Object.entries(values ?? {});
}

function valueEdits(entries: readonly (readonly [string, unknown])[]): Edit[] {
  return entries.map(([key, value]) => ({ key: ownNameOf(key), value }));
}

/** The lines of the keys that leave become comments, unless the rest cannot do without them, as an alias its anchor. */
function yamlWithout(edit: Edit, leaving: readonly (readonly [string, unknown])[]): Edit {
  const typed = editKeys(edit.typed!, Object.fromEntries(leaving.map(([key]) => [key, null])));
  return orNothing(() => parseConfigYaml(typed, '')) ? { ...edit, typed } : edit;
}

/** Takes out whatever a later edit has overridden, so that no field and no line of YAML shows a value that is not in force. */
function tidied(draft: Draft): Edit[] {
  const { edits } = draft;
  const entries = roughLayers(draft).slice(1).map(entriesOf);
  const keys = entries.map((own) => own.map(([key]) => ownNameOf(key)));
  // Earlier weights were those of another list.
  for (const [at, { key }] of edits.entries())
    if (key === 'yaml' && keys[at].includes('reward_funcs')) keys[at].push('reward_weights');

  return edits.flatMap((edit, at) => {
    const setLater = (key: string, by: (later: Edit) => boolean): boolean =>
      edits.some((later, other) => other > at && by(later) && keys[other].includes(ownNameOf(key)));
    const lost = entries[at].filter(([key]) => setLater(key, (later) => !isBatchField(edit) || !isBatchField(later)));
    if (lost.length === 0) return edit.typed === undefined && edit.value === undefined ? [] : [edit];
    // A batch field reads the keys below it, which therefore stay, out of sight.
    const isLeft = ([key]: [string, unknown]): boolean => !setLater(key, (later) => !isBatchField(later));
    return edit.key === 'yaml'
      ? [...valueEdits(lost.filter(isLeft)), yamlWithout(edit, lost)]
      : valueEdits(entries[at].filter(isLeft));
  });
}

/** The user's own rewards, each with its weight, after those of the preset. */
function ownRewards(before: TrainConfig, after: TrainConfig): Edit[] {
  const own = customRewardsInUse(before).filter(([, code]) => !isRewardPath(code));
  if (own.length === 0) return [];
  const weights = new Map(after.reward_funcs.map((name, index) => [name, after.reward_weights[index]]));
  for (const [name] of own) weights.set(name, before.reward_weights[before.reward_funcs.indexOf(name)] ?? 1);
  return valueEdits([
    ['custom_rewards', before.custom_rewards],
    ['reward_funcs', [...weights.keys()]],
    ['reward_weights', [...weights.values()]],
  ]);
}

/** A preset brings its own model, numbers, generated cases and rewards. These are the edits of `draft` that outlast it. */
function outlasting(draft: Draft, source: Source): Edit[] {
  const [layers, [preset]] = [roughLayers(draft), roughLayers({ ...source, edits: [] })];
  const [before, after] = [roughConfig(layers), roughConfig([preset])];
  // One kind of run cannot read another's data, and what was set to read generated cases would misread a preset's.
  const keepsData = methodOf(before).kind === methodOf(after).kind && !isStarterData(before.dataset_name);
  // A method's files outlast a detour through any other language model's preset.
  const files = allMethods().flatMap(({ kind, fileKeys = {} }) => (kind ? [] : Object.keys(fileKeys)));
  const outlasts = (key: string): boolean =>
    WRITTEN_BY_USER.includes(key) ||
    (key in turnKeys && canPlayEpisodes(after) && !hasTurns(after)) ||
    (files.includes(key) && !methodOf(after).kind) ||
    (ABOUT_DATA.test(key) && (keepsData || !key.includes('dataset_')));
  const presetKeys = [...BATCH_KEYS, ...entriesOf(preset).map(([key]) => key)];
  const leavesYaml = ([key]: [string, unknown]): boolean =>
    (isConfigKey(key) && whyUnread(after, key) !== undefined) ||
    (!outlasts(key) && (OF_EVERY_PRESET.test(key) || presetKeys.includes(key)));

  const kept = draft.edits.flatMap((edit, at) => {
    if (edit.key !== 'yaml') return outlasts(edit.key) ? [edit] : [];
    const leaving = entriesOf(layers[at + 1]).filter(leavesYaml);
    return [...valueEdits(leaving.filter(([key]) => outlasts(key))), yamlWithout(edit, leaving)];
  });
  return [...kept, ...ownRewards(before, after)];
}

/** The same form, with each change of preset carried out and each key in one place. It takes any draft, sound or not. */
export function settled(draft: Draft): Draft {
  const at = draft.edits.findLastIndex(({ replaced }) => replaced);
  const { replaced } = draft.edits[at] ?? {};
  const earlier = replaced ? outlasting(settled({ ...replaced, edits: draft.edits.slice(0, at) }), draft) : [];
  return { ...draft, edits: tidied({ ...draft, edits: [...earlier, ...draft.edits.slice(at + 1)] }) };
}
