/** Tells from its files' names whether a zip or a folder holds a run or a model, and where. */
import { InputError } from '../../base/errors.ts';
import { CONFIG_FILE, METRICS_FILE } from '../../runs/folder/logs.ts';
import { RUN_FILE } from '../../runs/folder/run-file.ts';
import type { SizedFile } from '../../storage/files.ts';

export interface Contents {
  readonly kind: 'run' | 'model';
  /** Its folder's name or, with no folder around it, the zip's. */
  readonly name: string;
  /** With their paths within that folder. */
  readonly files: readonly SizedFile[];
}

const MODEL_MARKS = ['config.json', 'adapter_config.json', 'table.json'];

export function contentsOf(source: string, all: readonly SizedFile[]): Contents {
  const paths = new Set(all.map(({ path }) => path));
  const folders = [...new Set(all.map(({ path }) => path.slice(0, path.lastIndexOf('/') + 1)))];
  const isModel = (folder: string): boolean => MODEL_MARKS.some((mark) => paths.has(folder + mark));
  // An export has a config and metrics beside its weights.
  const isRun = (folder: string): boolean =>
    paths.has(folder + CONFIG_FILE) &&
    (paths.has(folder + RUN_FILE) || paths.has(folder + METRICS_FILE)) &&
    !isModel(folder);

  const kind = folders.some(isRun) ? 'run' : 'model';
  const found = folders.filter(kind === 'run' ? isRun : isModel);
  const depthOf = (folder: string): number => folder.split('/').length;
  const least = found.reduce((depth, folder) => Math.min(depth, depthOf(folder)), Infinity);
  const [root, second] = found.filter((folder) => depthOf(folder) === least);
  if (root === undefined) {
    throw new InputError(
      `${source}: it holds neither a run (${CONFIG_FILE} and ${METRICS_FILE}) nor a model (${MODEL_MARKS.slice(0, 2).join(' or ')}). ` +
        'If it holds data, unpack it and drop the files.',
    );
  }
  if (second) throw new InputError(`${source}: it holds several ${kind}s (${root} and ${second}). Add one at a time.`);
  const within = all.filter(({ path }) => path.startsWith(root));
  return {
    kind,
    name: root.split('/').at(-2) ?? source.replace(/\.zip$/i, ''),
    files: within.map((file) => ({ ...file, path: file.path.slice(root.length) })),
  };
}
