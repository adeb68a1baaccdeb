/** Opens a model, an adapter or a checkpoint by name, with what it was trained with. Nothing here needs a GPU. */
import { InputError, messageOf, MissingBaseError } from '../base/errors.ts';
import type { RunKind } from '../methods/method.ts';
import { allMethods, type TrainConfig } from '../methods/registry.ts';
import { ADAPTER_CONFIG_FILE, declaredBase, readTrainedWeights } from '../model/adapter.ts';
import { openModel, readArchitecture, withOwnTokenizer } from '../model/pretrained.ts';
import type { Architecture, LoadedModel, ModelFiles, PretrainedModel, ResolveModel } from '../model/types.ts';
import { FINAL_FOLDER } from './folder/checkpoint.ts';
import { CONFIG_FILE } from './folder/logs.ts';
import { readTrainedWith, TRAINED_WITH_FILE, type TrainedWith } from './folder/trained-with.ts';

export type { ResolveModel, TrainedWith };

export interface OpenOptions {
  /** Of a Hub id. */
  readonly revision?: string;
  /** For the base of a stored run, which does not follow a branch that has moved. */
  readonly stored?: boolean;
  /** For an adapter, in place of the base that its config names. */
  readonly base?: string;
  /** May throw, to refuse a model before its weights are downloaded. */
  readonly check?: (architecture: Architecture, trainedWith?: TrainedWith) => void | Promise<void>;
  /** Hears each of the model's `notices`. */
  readonly onNotice?: (text: string) => void;
  /** In place of `openModel`, for a caller that keeps models open. */
  readonly openWhole?: typeof openModel;
}

/** What the small files say. */
export interface ModelDescription {
  readonly name: string;
  readonly files: ModelFiles;
  /** Only an adapter has them. */
  readonly baseFiles?: ModelFiles;
  readonly architecture: Architecture;
  readonly trainedWith?: TrainedWith;
  readonly notices: readonly string[];
}

export interface OpenedModel extends LoadedModel, Pick<ModelDescription, 'trainedWith' | 'notices'> {}

const OPTIONAL_FILES = [ADAPTER_CONFIG_FILE, TRAINED_WITH_FILE, CONFIG_FILE];

/** Training does not ask the Hub for these files, and a model that it has cached must still open offline. */
function tolerant(files: ModelFiles, onUnreachable: () => void): ModelFiles {
  let unreachable = false;
  async function open(path: string): ReturnType<ModelFiles['open']> {
    if (!OPTIONAL_FILES.includes(path)) return files.open(path);
    if (unreachable) return undefined;
    try {
      return await files.open(path);
    } catch (error) {
      if (!(error instanceof InputError && (await files.open('config.json')))) throw error;
      unreachable = true;
      onUnreachable();
      return undefined;
    }
  }
  return { ...files, open };
}

/** A path means little on another machine, where its end may still name the model. */
export function namesForBase(declared: string): string[] {
  const parts = declared.split(/[/\\]/).filter(Boolean);
  const tail = parts.slice(/^(final|checkpoint-\d+)$/.test(parts.at(-1) ?? '') ? -2 : -1).join('/');
  // PEFT is given the starter as the folder public/starter, which has the form of a Hub id.
  return [...new Set(declared.endsWith('public/starter') ? [tail] : [declared, tail])].filter(Boolean);
}

async function findBase(
  adapter: string,
  declared: { name: string; revision?: string; stored: boolean },
  resolve: ResolveModel,
): Promise<ModelFiles> {
  if (declared.name === '') throw new MissingBaseError(`${adapter}: this adapter does not name its base model.`);
  const faults: string[] = [];
  for (const name of namesForBase(declared.name)) {
    try {
      const files = await resolve(name, declared.revision, declared.stored);
      await readArchitecture(files);
      return files;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      faults.push(messageOf(error));
    }
  }
  throw new MissingBaseError(`${adapter}: this adapter's base model cannot be opened. ${faults[0]}`);
}

/** Fetches no weights. */
export async function describeModel(
  name: string,
  resolve: ResolveModel,
  options: OpenOptions = {},
): Promise<ModelDescription> {
  const notices: string[] = [];
  const files = tolerant(await resolve(name, options.revision, options.stored), () =>
    notices.push(`${name}: the Hub cannot be asked whether it has a saved prompt, so it opens as a plain model.`),
  );
  const declared = await declaredBase(files);
  const trainedWith = await readTrainedWith(files);
  const revision = declared?.revision ?? trainedWith?.config.model_revision;
  const baseFiles =
    declared &&
    (await (options.base
      ? resolve(options.base)
      : findBase(name, { ...declared, revision, stored: !!trainedWith }, resolve)));
  if (options.base && !declared) notices.push(`${name} is a whole model, so ${options.base} is not used as its base.`);
  return { name, files, baseFiles, architecture: await readArchitecture(baseFiles ?? files), trainedWith, notices };
}

/** An adapter that records its base's fingerprint is refused on any other. */
export async function applyAdapter(
  files: ModelFiles,
  base: PretrainedModel,
): Promise<Pick<OpenedModel, 'base' | 'adapter'>> {
  const adapter = await readTrainedWeights(files, base);
  return { base: await withOwnTokenizer(base, files), adapter };
}

export async function openNamedModel(
  name: string,
  resolve: ResolveModel,
  options: OpenOptions = {},
): Promise<OpenedModel> {
  const { files, baseFiles, trainedWith, notices } = await describeModel(name, resolve, options);
  const base = await (options.openWhole ?? openModel)(baseFiles ?? files, (shape) =>
    options.check?.(shape, trainedWith),
  );
  for (const text of notices) options.onNotice?.(text);
  return { name, ...(baseFiles ? await applyAdapter(files, base) : { base }), trainedWith, notices };
}

/** A model that is no language model. */
export interface OtherKindOfModel {
  /** The name that opens its files. */
  readonly model: string;
  readonly files: ModelFiles;
  readonly kind: RunKind<TrainConfig>;
  /** Its method's. */
  readonly title: string;
}

/** A run's folder stands for its final model. Undefined for any other name, whose faults show when it is opened. */
export async function findOtherKind(name: string, resolve: ResolveModel): Promise<OtherKindOfModel | undefined> {
  for (const model of name.trim() === '' ? [] : [name, `${name}/${FINAL_FOLDER}`]) {
    try {
      const files = await resolve(model);
      if (files.isOnHub || (await files.open('config.json')) || (await files.open(ADAPTER_CONFIG_FILE)))
        return undefined;
      for (const { kind, title } of allMethods()) {
        if (kind && (await files.open(kind.modelMark))) return { model, files, kind, title };
      }
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  }
  return undefined;
}
