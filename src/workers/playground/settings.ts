/** What the playground's form starts from: a model's prompt, grammar and sampling settings, and an example row. */
import { ignoreInputError, InputError } from '../../base/errors.ts';
import { isStarterData, isStarterModel } from '../../base/starters.ts';
import { MissingSplitError, type Dataset } from '../../data/dataset.ts';
import { rulesOf } from '../../data/keys.ts';
import { resolveSplits, underRules } from '../../data/resolve.ts';
import { dataNeeds, ownPresetName, rewardDepartures, taskFor, type TrainConfig } from '../../methods/registry.ts';
import { declaredBase } from '../../model/adapter.ts';
import { readVisionArchitecture } from '../../model/vision/config.ts';
import { presetLayer } from '../../runs/config/layers.ts';
import { resolveConfig } from '../../runs/config/resolve.ts';
import { knownModel } from '../../runs/estimate/known-models.ts';
import { readTrainedWith } from '../../runs/folder/trained-with.ts';
import type { TrainedWith } from '../../runs/open-model.ts';
import { hasTags } from '../../tasks/task.ts';
import type { DataAccess } from '../data/protocol.ts';
import { openData, openSplit } from '../data/sources.ts';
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

function peekAtBoth(choice: Choice, access: ModelAccess): Promise<(Awaited<ReturnType<typeof peek>> | undefined)[]> {
  return Promise.all(
    [choice.model, choice.other].map(async (name) => (name ? peek(name, access).catch(ignoreInputError) : undefined)),
  );
}

/** Asks the Hub nothing. Whatever is wrong with a model is said when it is asked. */
export async function inheritedSettings(choice: Choice, access: ModelAccess): Promise<Inherited> {
  const [own = {}, other = {}] = await peekAtBoth(choice, access);
  const { from, config, trainedWith } = inherit(own.trainedWith, other.trainedWith, choice);
  const task = taskFor(config, trainedWith);
  const scored = [config, other.trainedWith?.config ?? config].filter((each) => !hasTags(taskFor(each)));
  return {
    from,
    systemPrompt: task.systemPrompt,
    temperature: config.temperature,
    maxTokens: config.max_completion_length,
    hasGrammar: hasTags(task) ? config.constrained_decoding : undefined,
    departures: [...new Map(scored.flatMap(rewardDepartures).map((each) => [each.url, each])).values()],
    dataset: config.eval_dataset_name ?? config.dataset_name,
    seesImages: await seesImages(choice.base ?? own.base ?? choice.model, access),
    base: choice.base ?? own.base,
  };
}

/** Undefined unless `dataset` is the run's own, and the run held some of it out. */
async function heldOutRows(
  { config, data }: TrainedWith,
  dataset: string,
  access: DataAccess,
): Promise<Dataset | undefined> {
  if (isStarterData(dataset) || dataset !== (config.eval_dataset_name ?? config.dataset_name)) return undefined;
  const [keys, rules] = [{ ...config, ...dataNeeds(config) }, rulesOf(data ?? {})];
  const splits = await resolveSplits(keys, openData(keys, access, rules), rules).catch(ignoreInputError);
  return splits?.heldOut.size ? splits.heldOut : undefined;
}

function testRows(dataset: string, access: DataAccess): Promise<Dataset> {
  const open = (split: string): Promise<Dataset> => openSplit(dataset, split, access, { needsAnswers: false });
  return open('test').catch((error: unknown) => {
    if (error instanceof MissingSplitError) return open('train');
    throw error;
  });
}

/** From the rows that the model's run held out, or else from the test split, where there is one. The index wraps around. */
export async function exampleFrom(
  dataset: string,
  wanted: number,
  choice: Choice,
  access: DataAccess & ModelAccess,
): Promise<Example> {
  const trainedWith = (await peekAtBoth(choice, access)).find((each) => each?.trainedWith)?.trainedWith;
  const heldOut = trainedWith && (await heldOutRows(trainedWith, dataset, access));
  const split =
    heldOut ?? underRules(await testRows(dataset, access), rulesOf(trainedWith && (trainedWith.data ?? {})));
  const count = split.size;
  if (count === 0) throw new InputError(`${dataset}: there are no rows in it.`);
  const index = ((wanted % count) + count) % count;
  const [row] = await split.rows([index]);
  return { ...row, dataset, index, count, isHeldOut: heldOut !== undefined };
}
