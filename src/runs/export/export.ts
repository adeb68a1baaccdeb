/** A run's weights in a form that others can use. Only the merge of a 4-bit run needs a GPU. */
import { fileNameOf, inFolder, textFile, type OutputFile } from '../../base/bytes.ts';
import { ignoreInputError, InputError } from '../../base/errors.ts';
import { isStarterModel } from '../../base/starters.ts';
import { methodOf } from '../../methods/registry.ts';
import {
  ADAPTER_CONFIG_FILE,
  ADAPTER_WEIGHTS_FILE,
  adaptsVisionModel,
  declaredBase,
  readTrainedWeights,
} from '../../model/adapter.ts';
import { mergedFiles } from '../../model/export.ts';
import { GGUF_DTYPES, type GgufDtype } from '../../model/gguf/rounding.ts';
import { openModel } from '../../model/pretrained.ts';
import { TOKENIZER_FILES } from '../../model/tokenizer.ts';
import type { ModelFiles, ResolveModel } from '../../model/types.ts';
import { exportedWithFile, readTrainedWith, trainedWithFile, type TrainedWith } from '../folder/trained-with.ts';
import type { Host, SavedRun } from '../host.ts';
import { openNamedModel, type OpenedModel } from '../open-model.ts';
import { cardedWeights, MODEL_CARD_FILE, modelCard, originOf, savedTemplate } from './model-card.ts';

export interface ExportOptions {
  /** A checkpoint or a run's final weights, by the name that the host opens it by. */
  readonly model: string;
  /** `adapter`, `merged`, `gguf`, `trl`, or a run kind's own. */
  readonly format: string;
  /** Of `gguf`: `f16` by default, `f32` or `q8_0`. */
  readonly dtype?: string;
  /** An adapter's base model, in place of the one that it names. */
  readonly base?: string;
  /** The folder to write, on Node. */
  readonly output?: string;
}

/** What the app and the command line know besides. */
export interface ExportRequest extends ExportOptions {
  /** The weights themselves, if they are stored nowhere. */
  readonly files?: ModelFiles;
  /** The run that they are from. Older weights know nothing of it, and `trl` checks its data by it. */
  readonly run?: SavedRun;
  readonly step?: number;
  /** The model card's, in place of `README.md`. */
  readonly cardName?: string;
  /** The whole path of a model that is a folder on this machine. */
  readonly pathOf?: (model: string) => string | undefined;
}

export const BASE_FOLDER = 'base';
const FORMATS = ['adapter', 'merged', 'gguf', 'trl'];

function dtypeOf({ format, dtype }: ExportOptions): GgufDtype {
  if (dtype !== undefined && format !== 'gguf') throw new InputError('dtype is only for the format gguf.');
  const known = GGUF_DTYPES.find((each) => each === (dtype ?? 'f16').toLowerCase());
  if (known) return known;
  throw new InputError(`dtype must be one of ${GGUF_DTYPES.join(', ')}, not ${JSON.stringify(dtype)}.`);
}

/**
 * Where an adapter's card finds its base, from the card's own folder. A starter is small and on no Hub, so it comes along.
 * A browser knows no path of a model that was dropped on it, so that one is to be put beside the export.
 */
async function placedBase(
  host: Host,
  name: string,
  { pathOf }: ExportRequest,
): Promise<{ path?: string; files: OutputFile[] }> {
  if (isStarterModel(name)) {
    return {
      path: BASE_FOLDER,
      files: inFolder(BASE_FOLDER, await mergedFiles(await openModel(await host.resolveModel(name)))),
    };
  }
  const found = await (async () => host.resolveModel(name))().catch(ignoreInputError);
  return { path: found?.isOnHub ? undefined : (pathOf?.(name) ?? `../${fileNameOf(name)}`), files: [] };
}

/** It needs no base model. */
async function copiedAdapter(
  files: ModelFiles,
  trainedWith: TrainedWith,
  cardName?: string,
  basePath?: string,
): Promise<OutputFile[]> {
  // Refuses a damaged one.
  await readTrainedWeights(files);
  const copies: OutputFile[] = [];
  for (const path of [ADAPTER_CONFIG_FILE, ADAPTER_WEIGHTS_FILE, ...TOKENIZER_FILES]) {
    const source = await files.open(path);
    const bytes = await source?.read(0, source.size);
    if (bytes) copies.push({ path, chunks: () => [bytes] });
  }
  const base = {
    commit: (await declaredBase(files))?.revision,
    hasOwnTokenizer: copies.some(({ path }) => path === 'tokenizer.json'),
  };
  const [seesImages, template] = [await adaptsVisionModel(files), await savedTemplate(files)];
  const card = modelCard({ trainedWith, format: 'adapter', base, basePath, seesImages, template }, cardName);
  return [...copies, exportedWithFile(trainedWith, 'adapter'), card];
}

export async function exportFiles(host: Host, request: ExportRequest): Promise<OutputFile[]> {
  const { model: name, format, base, run, step, cardName } = request;
  const files = request.files ?? (await host.resolveModel(name));
  const trainedWith = (await readTrainedWith(files)) ?? (run && { config: run.config, step });
  if (!trainedWith) throw new InputError(`${name}: these weights were not trained in Rollout Studio.`);
  const { kind, title } = methodOf(trainedWith.config);
  if (!FORMATS.includes(format) && !(kind && format === kind.format)) {
    throw new InputError(`format must be one of ${FORMATS.join(', ')}, not ${JSON.stringify(format)}.`);
  }
  const dtype = dtypeOf(request);
  const open = async (): Promise<OpenedModel> => {
    const resolve: ResolveModel = (other, ...version) =>
      other === name ? files : host.resolveModel(other, ...version);
    return { ...(await openNamedModel(name, resolve, { base, onNotice: host.log })), trainedWith };
  };

  if (format === 'trl') return (await import('./trl.ts')).trlFiles(host, name, run ?? trainedWith, open);
  if (format === 'adapter') {
    if (!(await files.open(ADAPTER_CONFIG_FILE))) {
      throw new InputError(
        `${name}: ${kind ? title : 'this run tuned every weight, so it'} has no adapter. Use the format merged.`,
      );
    }
    if (trainedWith.config.load_in_4bit) {
      host.log('This adapter was trained on 4-bit weights. For the same replies in PyTorch, use the format merged.');
    }
    const { path: basePath, files: carried } = await placedBase(
      host,
      base ?? trainedWith.config.model_name_or_path,
      request,
    );
    const own = base
      ? cardedWeights(await open(), trainedWith, format, { cardName, basePath })
      : copiedAdapter(files, trainedWith, cardName, basePath);
    return [...(await own), ...carried];
  }
  if (format === 'gguf') {
    if (kind)
      throw new InputError(`${name}: ${title} trains no language model, so it has no GGUF. Use the format merged.`);
    return (await import('./gguf.ts')).ggufFiles(host, await open(), trainedWith, { dtype, cardName });
  }
  if (kind) {
    const card = textFile(cardName ?? MODEL_CARD_FILE, kind.modelCard(originOf(trainedWith)));
    return [...(await kind.exportFiles(files)), trainedWithFile(trainedWith), card];
  }
  return cardedWeights(await open(), trainedWith, 'merged', { ...host, cardName });
}
