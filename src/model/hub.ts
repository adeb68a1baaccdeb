/** A model on the Hugging Face Hub, read through a cache. A cached file is never asked for again. */
import type { ByteSource } from '../base/bytes.ts';
import { bodyOf, checkedRepo, hubGet, refusalOf, type FileCache, type HubRepo } from '../base/hub.ts';
import { checkedDownload } from './download-check.ts';
import type { ModelFiles } from './types.ts';
import { WEIGHTS_FILE } from './weight-files.ts';

export { isHubId, type DownloadProgress, type FileCache } from '../base/hub.ts';

export interface HubOptions extends HubRepo {
  readonly cache: FileCache;
}

/** Undefined when the model has no such file. */
async function download(path: string, key: string, options: HubOptions): Promise<ByteSource | undefined> {
  const { id, revision, endpoint, cache } = options;
  const url = `${endpoint}/${id}/resolve/${encodeURIComponent(revision)}/${path.split('/').map(encodeURIComponent).join('/')}`;
  const response = await hubGet(url, `${id}/${path}`, options);
  if (response.status !== 200) {
    // A mirror's 404 does not say what it lacks, the file or the model. Every model has a config.
    const missing = response.headers.get('x-error-code') ?? (path === 'config.json' ? 'RepoNotFound' : 'EntryNotFound');
    if (response.status === 404 && missing === 'EntryNotFound') return undefined;
    throw refusalOf(response, `${id}/${path}`, `${endpoint}/${id}`, options);
  }
  const length = response.headers.has('content-encoding') ? null : response.headers.get('content-length');
  const total = length === null ? undefined : Number(length);
  return cache.put(key, total, checkedDownload(bodyOf(response, path, total, options), `${id}/${path}`, total));
}

export function hubFiles(given: HubOptions): ModelFiles {
  const options = checkedRepo(given);
  const { id, revision, cache } = options;
  const keyOf = (path: string): string => `models/v1/${id}/${encodeURIComponent(revision)}/${path}`;

  // That a file is absent is cached too, or the model would not open offline. This waits until weights have arrived:
  // a model that is still being uploaded must not stay broken for ever.
  const absent = new Set<string>();
  let hasWeights = false;
  async function recordAbsences(): Promise<void> {
    for (const path of absent) {
      absent.delete(path);
      // A missing shard may yet be uploaded.
      if (path.endsWith('.safetensors') && path !== WEIGHTS_FILE) continue;
      await cache.put(`${keyOf(path)}.absent`, undefined, bodyOf(new Response('absent'), path, undefined, { id }));
    }
  }

  async function find(path: string): Promise<ByteSource | undefined> {
    let source = await cache.get(keyOf(path));
    if (!source && (await cache.get(`${keyOf(path)}.absent`))) return undefined;
    source ??= await download(path, keyOf(path), options);
    if (!source) absent.add(path);
    hasWeights ||= source !== undefined && /\.(safetensors|onnx)$/.test(path);
    if (hasWeights) await recordAbsences();
    return source && { name: `${id}/${path}`, size: source.size, read: source.read.bind(source) };
  }

  // Callers that ask for one file at the same time share its download.
  const pending = new Map<string, Promise<ByteSource | undefined>>();
  function open(path: string): Promise<ByteSource | undefined> {
    const opening = pending.get(path) ?? find(path).finally(() => pending.delete(path));
    pending.set(path, opening);
    return opening;
  }

  return { name: id, isOnHub: true, open };
}
