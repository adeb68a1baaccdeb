/** From the Train panel's form to a checked config. */
import { blobSource } from '../../base/bytes.ts';
import { ignoreInputError, InputError, messageOf } from '../../base/errors.ts';
import { readNumber } from '../../config/fields.ts';
import { editKeys } from '../../config/yaml-edits.ts';
import { checkYamlSize } from '../../config/yaml-limits.ts';
import { readWholeText } from '../../data/text.ts';
import {
  configKeys,
  isConfigKey,
  isPresetName,
  methodOf,
  PRESETS,
  taskFor,
  type TrainConfig,
} from '../../methods/registry.ts';
import { reportKeys, withoutFaults } from '../../runs/config/report.ts';
import { resolveConfig, type ConfigLayer } from '../../runs/config/resolve.ts';
import { parseConfigYaml } from '../../runs/config/yaml.ts';
import type { BaseFile, Draft, DraftReview, ResolvedDraft } from './protocol.ts';
import { readStop } from '../../config/stop-text.ts';

const FORM = 'Train panel';
const YAML_FOLD = 'YAML settings';
const BATCH_KEYS = ['num_generations', 'per_device_train_batch_size', 'gradient_accumulation_steps'] as const;

function promptsPerStep(config: TrainConfig): number {
  return (config.per_device_train_batch_size * config.gradient_accumulation_steps) / config.num_generations;
}

/** The form asks for prompts and for rollouts of each, so that any two numbers make a valid batch. */
function batchKeys(
  below: TrainConfig,
  prompts: string | undefined,
  rollouts: string | undefined,
): Partial<TrainConfig> {
  const count = (text: string | undefined, name: string, least: number): number | undefined => {
    if (text === undefined) return undefined;
    const value = readNumber(text);
    if (value !== undefined && Number.isSafeInteger(value) && value >= least) return value;
    throw new InputError(`${FORM}: "${name}" must be a whole number of at least ${least}, not "${text}".`);
  };
  const groupSize = count(rollouts, 'Rollouts a prompt', 2) ?? below.num_generations;
  const accumulation = count(prompts, 'Prompts a step', 1) ?? Math.ceil(promptsPerStep(below));
  const { steps_per_generation: drawn, gradient_accumulation_steps: before } = below;
  return {
    num_generations: groupSize,
    per_device_train_batch_size: groupSize,
    gradient_accumulation_steps: accumulation,
    // As many updates a batch as before.
    ...(drawn !== null && { steps_per_generation: Math.ceil(drawn / before) * accumulation }),
  };
}

/** A preset's keys that do not depend on its task. */
const FOR_ANY_TASK =
  /^(method|model_\w+|use_peft|lora_\w+|learning_rate|lr_\w+|num_generations\w*|per_device_\w+|gradient_\w+|eval_(strategy|steps|sample_size)|save_\w+)$/;
/** Room for a few paragraphs, and steps enough for a task that is harder than a preset's. */
const OWN_TASK = { max_completion_length: 256, max_steps: 100 };

function baseLayer({ preset, base, isOwnTask }: Draft): ConfigLayer {
  if (base) return parseConfigYaml(base.text, base.name);
  if (!isPresetName(preset)) throw new InputError(`${FORM}: there is no preset "${String(preset)}". Choose another.`);
  const { values } = PRESETS[preset];
  const general = Object.fromEntries(Object.entries(values).filter(([key]) => FOR_ANY_TASK.test(key)));
  return {
    source: `Preset ${preset}`,
    values: isOwnTask ? { ...general, ...OWN_TASK } : values,
  };
}

function mappingIn(text: string, key: string): unknown {
  return text.trim() === '' ? null : parseConfigYaml(text, `${FORM}, ${key}`).values;
}

/** The fields in which a blank turns the key off. */
const READERS: Readonly<Partial<Record<string, (text: string, key: string) => unknown>>> = {
  system_prompt: (text) => text,
  stop: (text) => text.match(/[^\r\n]+/g)?.map(readStop) ?? null,
  chat_template: (text) => (text.trim() === '' ? null : text),
  chat_template_kwargs: mappingIn,
  reward_json_schema: mappingIn,
};

/** Undefined where it says nothing. */
function valueOf(key: string, text: string): unknown {
  const read = READERS[key];
  if (read) return read(text, key);
  if (text.trim() === '') return undefined;
  const takesNumbers = isConfigKey(key) && configKeys[key].safeParse([1]).success;
  return takesNumbers ? (text.match(/[^\s,;[\]]+/g) ?? []) : text;
}

function resolveOver(bottom: ConfigLayer, draft: Draft): ResolvedDraft {
  const { preset, base, isOwnTask, switched = {}, values = {}, yaml, fields } = draft;
  const { cases_per_step: promptsText, num_generations: rolloutsText, ...others } = fields;
  const [prompts, rollouts] = [promptsText, rolloutsText].map((text) => text?.trim() || undefined);
  const typed = Object.entries<string | undefined>(others).map(([key, text]): [string, unknown] => [
    key,
    text === undefined ? undefined : valueOf(key, text),
  ]);
  const written = parseConfigYaml(yaml, YAML_FOLD);
  // No config may have an empty list, but the form has one until a reward is chosen.
  const isEmptied = JSON.stringify(values.reward_funcs) === '[]';
  const isListWritten = written.lines?.has('reward_funcs');
  const standIn = isListWritten
    ? { reward_funcs: undefined, reward_weights: undefined }
    : { reward_funcs: ['accuracy'], reward_weights: [1] };
  const layers: ConfigLayer[] = [
    bottom,
    { source: 'The switch of model', values: switched },
    { source: FORM, values: isEmptied ? { ...values, ...standIn } : values },
    written,
    { source: FORM, values: Object.fromEntries(typed) },
    { source: FORM, values: fields.system_prompt === undefined ? {} : { sys_prompt_name: null } },
  ];
  if (prompts ?? rollouts) {
    // The batch that the form replaces need not be a valid one.
    const below = resolveConfig(layers, { checkConflicts: false }).config;
    layers.push({ source: FORM, values: batchKeys(below, prompts, rollouts) });
  }
  const { config, notices } = resolveConfig(layers);
  const ownTitle = `${methodOf(config).title} on ${config.dataset_name || 'your own prompts'}`;
  return {
    config: isEmptied && !isListWritten ? { ...config, reward_funcs: [], reward_weights: [] } : config,
    notices,
    promptsPerStep: promptsPerStep(config),
    prompt: config.system_prompt ?? (methodOf(config).kind ? '' : taskFor(config).systemPrompt),
    title: config.run_name ?? base?.name ?? (isOwnTask ? ownTitle : PRESETS[preset].title),
    name: config.run_name ?? base?.name.replace(/\.(ya?ml|json)$/i, '') ?? (isOwnTask ? 'own-prompts' : preset),
  };
}

export function resolveDraft(draft: Draft): ResolvedDraft {
  return resolveOver(baseLayer(draft), draft);
}

function orNothing<Value>(work: () => Value): Value | undefined {
  try {
    return work();
  } catch (error) {
    return ignoreInputError(error);
  }
}

export function reviewDraft(draft: Draft): DraftReview {
  const review = (resolved: ResolvedDraft | undefined): DraftReview => ({
    resolved,
    report: draft.base && orNothing(() => reportKeys(baseLayer(draft), resolved?.config)),
  });
  try {
    return review(resolveDraft(draft));
  } catch (error) {
    const resolved = orNothing(() => resolveOver(withoutFaults(baseLayer(draft)), draft));
    return { ...review(resolved), error: messageOf(error) };
  }
}

/** The changes replace whatever the form had for their keys, so that it then shows the config that the diff showed. */
export function switchedDraft(draft: Draft, changes: Partial<TrainConfig>): Draft {
  const { config } = resolveOver(withoutFaults(baseLayer(draft)), draft);
  // The form's two batch numbers set three keys between them, so those go together.
  const touchesBatch = BATCH_KEYS.some((key) => key in changes);
  const switched = { ...(touchesBatch && Object.fromEntries(BATCH_KEYS.map((key) => [key, config[key]]))), ...changes };
  const keys = [...Object.keys(switched), ...(touchesBatch ? ['cases_per_step'] : [])];
  const others = <Value>(record: Readonly<Record<string, Value>> = {}): Record<string, Value> =>
    Object.fromEntries(Object.entries(record).filter(([key]) => !keys.includes(key)));
  return {
    ...draft,
    switched: { ...draft.switched, ...switched },
    values: others(draft.values),
    yaml: editKeys(draft.yaml, Object.fromEntries(keys.map((key) => [key, null]))),
    fields: others(draft.fields),
  };
}

/** Refuses what is no training config at all. Faults in single keys are left for the report, where they can be mended. */
export async function readConfig(file: File): Promise<BaseFile> {
  const { name } = file;
  checkYamlSize(file.size, name);
  const text = await readWholeText(blobSource(name, file));
  const { applied, faults } = reportKeys(parseConfigYaml(text, name));
  if (applied.length === 0 && !faults.some(({ key, rename }) => rename ?? isConfigKey(key))) {
    throw new InputError(
      `${name}: none of its keys is a training setting. A training config is one flat mapping with TRL's names, such ` +
        'as model_name_or_path. A file for Accelerate or DeepSpeed is not needed here.',
    );
  }
  return { name, text };
}
