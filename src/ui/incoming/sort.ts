/** Tells what each dropped or picked thing is, from its name and first bytes. Whoever takes it checks it properly. */
import { InputError } from '../../base/errors.ts';
import type { DroppedData } from '../../workers/data/protocol.ts';
import type { ModelFolder } from '../../workers/models/protocol.ts';
import type { DroppedFolder } from './folders.ts';

export interface Incoming {
  readonly trainingConfigs: File[];
  readonly evalConfigs: File[];
  readonly rewards: File[];
  /** Labelled responses, for the reward check. */
  readonly responses: File[];
  readonly runs: (File | ModelFolder)[];
  readonly models: ModelFolder[];
  readonly data: File[];
  readonly principles: File[];
  readonly slots: File[];
  /** By path. They belong to the data or, with none, go to the playground. */
  readonly images: Map<string, File>;
}

type FileKind = Exclude<keyof Incoming, 'models' | 'images'>;

const HEAD_BYTES = 64 * 1024;
const TABLE = /\.(jsonl|ndjson|csv|tsv|parquet)(\.gz)?$/i;
/** Those that cannot be read are among them, so that a row's fault can say why. */
const IMAGE = /\.(png|jpe?g|gif|webp|bmp|tiff?|dcm)$/i;

function hasKey(json: string, names: string): boolean {
  return new RegExp(`[{,\\s]["'“](${names})["'”]\\s*:`).test(json);
}

/** The keys looked for are ASCII, so UTF-16 needs no more than its zeros dropped. */
async function headOf(file: File): Promise<string> {
  return (await file.slice(0, HEAD_BYTES).text()).replaceAll('\0', '');
}

async function kindOf(file: File): Promise<FileKind> {
  if (/\.(jsonl|ndjson)$/i.test(file.name)) {
    const head = await headOf(file);
    if (['reference', 'responses', 'correct'].every((key) => hasKey(head, key))) return 'responses';
  }
  if (TABLE.test(file.name)) return 'data';
  if (/\.[cm]?js$/i.test(file.name)) return 'rewards';
  if (/\.zip$/i.test(file.name)) return 'runs';
  if (/\.ya?ml(\.txt)?$/i.test(file.name)) return 'trainingConfigs';

  const head = await headOf(file);
  if (/\bslots\b.*\.json$/i.test(file.name) && hasKey(head, 'columns|cost')) return 'slots';
  if (hasKey(head, 'problem|question|prompt|answers?')) return 'data';
  if (hasKey(head, 'model_name_or_path|reward_funcs') || /^(model_name_or_path|reward_funcs):/m.test(head)) {
    return 'trainingConfigs';
  }
  if (hasKey(head, 'principles') || /principles.*\.json$/i.test(file.name)) return 'principles';
  const namesModels = hasKey(head, 'dataset_name') && hasKey(head, 'model');
  return namesModels || hasKey(head, 'check_fn|vllm_task|hash_key') ? 'evalConfigs' : 'data';
}

/** A `config.json` may also be an eval or training config, which `kindOf` has by then set apart. */
function marksModel(name: string): boolean {
  return /^(adapter_)?config\.json$|\.(safetensors|gguf)$|^(pytorch|adapter)_model.*\.bin$|^model\.pt$/.test(name);
}

function isRun({ files }: ModelFolder): boolean {
  return files.has('run.json') || [...files.keys()].some((path) => /^(final|checkpoint-\d+)\//.test(path));
}

async function sortFiles(incoming: Incoming, all: readonly File[]): Promise<void> {
  const files = all.filter(({ name }) => !IMAGE.test(name));
  for (const file of all) if (IMAGE.test(file.name)) incoming.images.set(file.name, file);
  const kinds = await Promise.all(files.map(kindOf));
  const unplaced = files.filter((file, index) => kinds[index] === 'data' && !TABLE.test(file.name));
  // A model's files, selected and dragged without their folder. An export's logs and config come with them.
  const isModel = unplaced.some(({ name }) => marksModel(name));
  const ofModel = (file: File): boolean =>
    unplaced.includes(file) || ['config.yaml', 'metrics.jsonl'].includes(file.name);
  if (isModel) {
    incoming.models.push({
      name: 'dropped-model',
      files: new Map(files.filter(ofModel).map((file) => [file.name, file])),
    });
  }
  files.forEach((file, index) => (isModel && ofModel(file)) || incoming[kinds[index]].push(file));
}

/** Named by their paths, which is where a folder of splits says what each file is for. */
function usableIn({ files }: DroppedFolder): File[] {
  return [...files]
    .filter(
      ([path]) =>
        TABLE.test(path) || (/\.(json|ya?ml|[cm]?js)$/i.test(path) && !/(^|\/)(dataset_\w+|state)\.json$/.test(path)),
    )
    .map(([path, file]) => new File([file], path.replaceAll('/', '-')));
}

function imagesIn({ files }: DroppedFolder): Map<string, File> {
  return new Map([...files].filter(([path]) => IMAGE.test(path)));
}

/** Of a folder that was picked as data. */
export function dataIn(folder: DroppedFolder): DroppedData {
  const files = usableIn(folder).filter(({ name }) => TABLE.test(name) || /(?<!(^|-)principles)\.json$/i.test(name));
  return { files, images: imagesIn(folder) };
}

async function sortFolder(incoming: Incoming, folder: DroppedFolder): Promise<void> {
  if (isRun(folder)) return void incoming.runs.push(folder);
  // A Hugging Face folder is flat, so subfolders such as `onnx` are passed over.
  const top = [...folder.files].filter(([path]) => !path.includes('/'));
  if (top.some(([name]) => marksModel(name)))
    return void incoming.models.push({ name: folder.name, files: new Map(top) });

  const [usable, images] = [usableIn(folder), imagesIn(folder)];
  for (const [path, file] of images) incoming.images.set(path, file);
  if (usable.length === 0 && images.size === 0) {
    throw new InputError(`${folder.name}: the folder holds no model, no run, no config and no data file.`);
  }
  await sortFiles(incoming, usable);
}

export async function sortIncoming(files: readonly File[], folders: readonly DroppedFolder[] = []): Promise<Incoming> {
  const incoming: Incoming = {
    trainingConfigs: [],
    evalConfigs: [],
    rewards: [],
    responses: [],
    runs: [],
    models: [],
    data: [],
    principles: [],
    slots: [],
    images: new Map(),
  };
  await sortFiles(incoming, files);
  for (const folder of folders) await sortFolder(incoming, folder);
  if (folders.length > 0 && incoming.images.size > 0 && incoming.data.length === 0) {
    throw new InputError(
      `${folders[0].name}: there are images, but no CSV or JSON Lines file that names them. Drop the two together.`,
    );
  }

  const single = [
    [incoming.trainingConfigs, 'training config'],
    [incoming.evalConfigs, 'eval config'],
    [incoming.rewards, 'reward'],
    [incoming.principles, 'file of principles'],
    [incoming.responses, 'file of labelled responses'],
  ] as const;
  for (const [{ length, 0: first, 1: second }, what] of single) {
    if (length > 1) throw new InputError(`${first.name} and ${second.name}: drop one ${what} at a time.`);
  }
  return incoming;
}
