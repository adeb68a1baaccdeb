/** Tells what each dropped or picked thing is, from its name and first bytes. Whoever takes it checks it properly. */
import { InputError } from '../../base/errors.ts';
import type { DroppedData } from '../../workers/data/protocol.ts';
import type { ModelFolder } from '../../workers/models/protocol.ts';
import type { MethodPanel } from '../methods/panel.ts';
import { ALL_PANELS } from '../methods/panels.ts';
import type { DroppedFolder } from './folders.ts';
import { glimpseOf, TABLE, type FileKind } from './glimpse.ts';

export interface Incoming {
  readonly trainingConfigs: File[];
  readonly evalConfigs: File[];
  readonly rewards: File[];

  readonly runs: (File | ModelFolder)[];
  readonly models: ModelFolder[];
  readonly data: File[];
  /** Files that only one method reads. */
  readonly own: Map<MethodPanel, File[]>;
  /** By path. They belong to the data or, with none, go to the playground. */
  readonly images: Map<string, File>;
}

/** Those that cannot be read are among them, so that a row's fault can say why. */
const IMAGE = /\.(png|jpe?g|gif|webp|bmp|tiff?|dcm)$/i;

async function kindOf(file: File): Promise<FileKind | MethodPanel> {
  const { usual, ...glimpse } = await glimpseOf(file);
  return ALL_PANELS.find((panel) => panel.file?.claims(glimpse)) ?? usual ?? 'data';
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
  for (const [index, file] of files.entries()) {
    const kind = kinds[index];
    if (isModel && ofModel(file)) continue;
    if (typeof kind === 'string') incoming[kind].push(file);
    else incoming.own.set(kind, [...(incoming.own.get(kind) ?? []), file]);
  }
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
export async function dataIn(folder: DroppedFolder): Promise<DroppedData> {
  const usable = usableIn(folder).filter(({ name }) => TABLE.test(name) || /\.json$/i.test(name));
  const kinds = await Promise.all(usable.map(kindOf));
  return { files: usable.filter((_, index) => typeof kinds[index] === 'string'), images: imagesIn(folder) };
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
    runs: [],
    models: [],
    data: [],
    own: new Map(),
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
    ...[...incoming.own].flatMap(([{ file }, own]) => (file?.receive ? [[own, file.what] as const] : [])),
  ] as const;
  for (const [{ length, 0: first, 1: second }, what] of single) {
    if (length > 1) throw new InputError(`${first.name} and ${second.name}: drop one ${what} at a time.`);
  }
  return incoming;
}
