/** What `model_name_or_path` means on the command line: the starter, a folder, or a Hub id. */
import { createHash } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { InputError } from '../base/errors.ts';
import { PUBLIC_HUB, type DownloadProgress, type HubAccess } from '../base/hub.ts';
import { isStarterModel, starterFolder } from '../base/starters.ts';
import { hubFiles, isHubId, type FileCache } from '../model/hub.ts';
import type { ModelFiles } from '../model/types.ts';
import { FINAL_FOLDER } from '../runs/folder/checkpoint.ts';
import { CONFIG_FILE } from '../runs/folder/logs.ts';
import { RUN_FILE } from '../runs/folder/run-file.ts';
import { openNamedModel, type OpenedModel, type OpenOptions } from '../runs/open-model.ts';
import { folderFiles, openFile, writeFiles } from './folder.ts';
import { cachePath, packagePath } from './paths.ts';
import { caller, megabytes, say, showProgress } from './terminal.ts';

function showDownload({ file, loaded, total }: DownloadProgress): void {
  showProgress(`downloading ${file}: ${megabytes(loaded)}${total === undefined ? '' : ` of ${megabytes(total)}`}`);
}

/** The Hub that a program, or else the environment, names. */
export function hubAccess(): HubAccess {
  const { hub, signal } = caller.getStore() ?? {};
  return {
    endpoint: hub?.endpoint || process.env.HF_ENDPOINT || PUBLIC_HUB,
    token: hub?.token || process.env.HF_TOKEN || undefined,
    signal,
    onProgress: showDownload,
    onWait: (seconds, cause) => say(`${cause} Trying again in ${seconds} s.`),
  };
}

/** `v1` is the version of the folder's layout: one file an entry, named for its key. */
export function diskCache(folder = cachePath('hub-v1')): FileCache {
  const fileName = (key: string): string =>
    `${createHash('sha256').update(key).digest('hex').slice(0, 24)}-${key.replace(/[^\w.-]+/g, '_').slice(-100)}`;
  const get: FileCache['get'] = (key) => openFile(join(folder, fileName(key)));
  return {
    get,
    async put(key, _size, chunks) {
      await writeFiles(folder, [{ path: fileName(key), chunks: () => chunks }]);
      const stored = await get(key);
      if (!stored) throw new Error(`${folder}: ${key} was deleted as soon as it was downloaded`);
      return stored;
    },
  };
}

/** A command may open one model several times. */
const said = new Set<string>();
function sayOnce(text: string): void {
  if (!said.has(text)) say(text);
  said.add(text);
}

/** As in transformers, a folder wins over a Hub id of the same name. */
export function modelFiles(nameOrPath: string, revision = 'main', stored = false): ModelFiles {
  if (isStarterModel(nameOrPath))
    return { ...folderFiles(packagePath(`public/${starterFolder(nameOrPath)}`)), name: nameOrPath };
  const stats = statSync(nameOrPath, { throwIfNoEntry: false });
  if (stats?.isDirectory()) return folderFiles(nameOrPath);
  if (stats) throw new InputError(`${nameOrPath}: a model is a folder with config.json in it, and this is a file.`);
  if (!isHubId(nameOrPath)) {
    throw new InputError(
      `${nameOrPath}: no such folder. A model is a folder in Hugging Face layout, a Hub id (owner/name) or "starter".`,
    );
  }
  return hubFiles({ ...hubAccess(), id: nameOrPath, revision, stored, cache: diskCache(), onNotice: sayOnce });
}

/** For `openNamedModel`. A `final/` that was written before it held its own config takes the run's. */
export function resolveModel(nameOrPath: string, revision?: string, stored?: boolean): ModelFiles {
  if (!isStarterModel(nameOrPath) && existsSync(join(nameOrPath, RUN_FILE))) {
    throw new InputError(
      `${nameOrPath} is a run's folder. Name the weights in it: ${join(nameOrPath, FINAL_FOLDER)}, or a checkpoint-N.`,
    );
  }
  const files = modelFiles(nameOrPath, revision, stored);
  if (basename(nameOrPath) !== FINAL_FOLDER || !existsSync(nameOrPath)) return files;
  const run = folderFiles(dirname(nameOrPath));
  return { ...files, open: (path) => (path === CONFIG_FILE ? run : files).open(path) };
}

export function openNamed(name: string, options: OpenOptions): Promise<OpenedModel> {
  return openNamedModel(name, resolveModel, { ...options, onNotice: say });
}
