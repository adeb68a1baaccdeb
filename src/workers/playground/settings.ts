/** What the playground's form starts from: a model's prompt, grammar and sampling settings, and an example row. */
import { ignoreInputError, InputError } from '../../base/errors.ts';
import { isStarterModel } from '../../base/starters.ts';
import { MissingSplitError } from '../../data/dataset.ts';
import { ownPresetName, taskFor, type TrainConfig } from '../../methods/registry.ts';
import { declaredBase } from '../../model/adapter.ts';
import { readVisionArchitecture } from '../../model/vision/config.ts';
import { presetLayer, resolveConfig } from '../../runs/config/resolve.ts';
import { knownModel } from '../../runs/estimate/known-models.ts';
import { readTrainedWith } from '../../runs/folder/trained-with.ts';
import type { TrainedWith } from '../../runs/open-model.ts';
import type { DataAccess } from '../data/protocol.ts';
import { openSplit } from '../data/sources.ts';
import { modelFiles, type ModelAccess } from '../models/sources.ts';
import { cachedModelSummary } from '../models/summary.ts';
import type { Choice, Example, Inherited } from './protocol.ts';

export interface Inheritance {
  readonly from: Inherited['from'];
  readonly config: TrainConfig;
  readonly trainedWith?: TrainedWith;
}

/**
 * A checkpoint is asked as it was trained, and a plain model as the checkpoint beside it was. Failing that, the Train
 * form decides, unless it is set up for another model than the starter, which knows only its own prompts.
 */
export function inherit(own: TrainedWith | undefined, beside: TrainedWith | undefined, choice: Choice): Inheritance {
  const trainedWith = own ?? beside;
  if (trainedWith) return { from: 'checkpoint', config: trainedWith.config, trainedWith };
  const { model, form } = choice;
  if (form && (!isStarterModel(model) || form.model_name_or_path === model)) return { from: 'form', config: form };
  return { from: 'starter', config: resolveConfig([presetLayer(ownPresetName(model))]).config };
}

async function peek(name: string, access: ModelAccess): Promise<{ trainedWith?: TrainedWith; base?: string }> {
  const files = await modelFiles(name, { ...access, cachedOnly: true });
  const trainedWith = await readTrainedWith(files);
  const named = (await declaredBase(files))?.name ?? trainedWith?.config.model_name_or_path;
  return { trainedWith, base: (await cachedModelSummary(name, access))?.base ?? named };
}

async function seesImages(name: string, access: ModelAccess): Promise<boolean> {
  if (knownModel(name)?.architecture.vision) return true;
  const files = modelFiles(name, { ...access, cachedOnly: true });
  return (await files.then(readVisionArchitecture).catch(ignoreInputError)) !== undefined;
}

/** Asks the Hub nothing. Whatever is wrong with a model is said when it is asked. */
export async function inheritedSettings(choice: Choice, access: ModelAccess): Promise<Inherited> {
  const [own = {}, other = {}] = await Promise.all(
    [choice.model, choice.other].map(async (name) => (name ? peek(name, access).catch(ignoreInputError) : undefined)),
  );
  const { from, config, trainedWith } = inherit(own.trainedWith, other.trainedWith, choice);
  return {
    from,
    systemPrompt: taskFor(config, trainedWith).systemPrompt,
    temperature: config.temperature,
    maxTokens: config.max_completion_length,
    hasGrammar: config.constrained_decoding,
    dataset: config.eval_dataset_name ?? config.dataset_name,
    seesImages: await seesImages(choice.base ?? own.base ?? choice.model, access),
    base: choice.base ?? own.base,
  };
}

/** From the test split, where there is one. The index wraps around. */
export async function exampleFrom(dataset: string, wanted: number, access: DataAccess): Promise<Example> {
  const split = await openSplit(dataset, 'test', access).catch((error: unknown) => {
    if (error instanceof MissingSplitError) return openSplit(dataset, 'train', access);
    throw error;
  });
  const count = split.size;
  if (count === 0) throw new InputError(`${dataset}: there are no rows in it.`);
  const index = ((wanted % count) + count) % count;
  const [{ problem, answers, source, aliases, posterior, images }] = await split.rows([index]);
  return { dataset, index, count, problem, answers, source, aliases, posterior, images };
}
