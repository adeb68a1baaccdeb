/** What a model's name means in a browser: the starter, a stored folder or a Hub id. */
import { blobSource } from '../../base/bytes.ts';
import { InputError, messageOf } from '../../base/errors.ts';
import { PUBLIC_HUB } from '../../base/hub.ts';
import { isStarterModel, starterFolder, type StarterModel } from '../../base/starters.ts';
import { hubFiles, isHubId, type DownloadProgress, type HubOptions } from '../../model/hub.ts';
import type { ModelFiles, ResolveModel } from '../../model/types.ts';
import { fileCache, openFolder } from '../../storage/files.ts';
import type { LazyDatabase } from '../database.ts';
import type { Origins } from '../protocol.ts';

function starterFiles(model: StarterModel, appUrl: string): ModelFiles {
  return {
    name: model,
    async open(path) {
      const name = `${starterFolder(model)}/${path}`;
      const response = await fetch(new URL(name, appUrl)).catch((error: unknown) => {
        throw new InputError(`${name}: the studio's own server cannot be reached (${messageOf(error)}).`);
      });
      // Some static hosts answer for a missing file with the app's page.
      if (response.status === 404 || response.headers.get('content-type')?.startsWith('text/html')) return undefined;
      if (!response.ok) throw new InputError(`${name}: the studio's own server answered HTTP ${response.status}.`);
      return blobSource(name, await response.blob());
    },
  };
}

export interface ModelAccess extends Origins {
  readonly database: LazyDatabase;
  readonly onProgress?: (progress: DownloadProgress) => void;
  /** Called before the pause that precedes another try. */
  readonly onWait?: (seconds: number) => void;
  /** Abandons a download. */
  readonly signal?: AbortSignal;
  /** Asks the Hub nothing: a file that has not been downloaded counts as absent. */
  readonly cachedOnly?: boolean;
}

/** The starter or a stored folder. Undefined for a Hub id. */
export async function localFiles(name: string, { appUrl, database }: ModelAccess): Promise<ModelFiles | undefined> {
  if (isStarterModel(name)) return starterFiles(name, appUrl);
  const stored = await openFolder(await database(), name);
  if (stored) return stored;
  // A checkpoint's name has the form of a Hub id, and the Hub need not hear of it.
  if (/\/(final|checkpoint-\d+)$/.test(name)) {
    throw new InputError(`Model: this browser has no checkpoint "${name}". Import its run, or choose another model.`);
  }
  if (isHubId(name)) return undefined;
  throw new InputError(
    `Model: "${name}" is not a Hub id (owner/name) or a model in this browser. To add one, drop its folder on the page.`,
  );
}

export async function hubOptions(id: string, access: ModelAccess, revision = 'main'): Promise<HubOptions> {
  const { hub, database, onProgress, onWait, signal, cachedOnly } = access;
  const cache = fileCache(await database());
  const endpoint = hub.endpoint || PUBLIC_HUB;
  return { id, revision, endpoint, cachedOnly, token: hub.token, cache, onProgress, onWait, signal };
}

export async function modelFiles(
  name: string,
  access: ModelAccess,
  revision?: string,
  stored?: boolean,
): Promise<ModelFiles> {
  return (
    (await localFiles(name.trim(), access)) ??
    hubFiles({ ...(await hubOptions(name.trim(), access, revision)), stored })
  );
}

/** For `openNamedModel` and `describeModel`. */
export function modelResolver(access: ModelAccess): ResolveModel {
  return (name, revision, stored) => modelFiles(name, access, revision, stored);
}
