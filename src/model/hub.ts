/**
 * A model on the Hugging Face Hub, or on a mirror, read through a cache.
 * A branch moves, so each opening asks the server what it holds. A *snapshot* is the answer: which cached file stands for
 * each path. It is kept under its commit, for stored runs, and under its address and revision, for use offline.
 */
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import type { ByteSource } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import {
  bodyOf,
  checkedRepo,
  hubClient,
  hubGet,
  hubHead,
  HubUnreachable,
  refusalOf,
  type FileCache,
  type HubRepo,
} from '../base/hub.ts';
import { checkedDownload } from './download-check.ts';
import type { ModelFiles } from './types.ts';
import { INDEX_FILE, WEIGHTS_FILE } from './weight-files.ts';

export { isHubId, type DownloadProgress, type FileCache } from '../base/hub.ts';

export interface HubOptions extends HubRepo {
  readonly cache: FileCache;
  /** For the base of a stored run. If that recorded no commit, the files cached for it serve, whatever the branch holds. */
  readonly stored?: boolean;
  /** Asks the server nothing: a file that has not been downloaded counts as absent. */
  readonly cachedOnly?: boolean;
  /** Told when the server cannot be asked, and the cache serves instead. */
  readonly onNotice?: (text: string) => void;
}

interface HubFiles extends ModelFiles {
  /** What opening the file would download: 0 if it is cached, and NaN if the server does not say. */
  downloadBytes(path: string): Promise<number>;
}

interface Snapshot {
  readonly commit?: string;
  /** Each path's key in the cache, or null where the model has no such file. */
  readonly files: Record<string, string | null | undefined>;
}

interface View {
  readonly snapshot: Snapshot;
  /** The files of the cache's first layout serve too. It records no address or commit, and is no longer written. */
  readonly isFirstLayout?: boolean;
  /** Why a file that the snapshot lacks cannot be fetched. */
  readonly failure?: InputError;
}

const CONFIG_FILE = 'config.json';
/** The weights of a text column's embedding model. */
const ONNX_FILE = 'onnx/model_quantized.onnx';
const HASHED_PIECE_BYTES = 2 ** 24;

const isCommit = (revision: string): boolean => /^[\da-f]{40}$/.test(revision);
const isWeights = (path: string): boolean => /\.(safetensors|onnx)$/.test(path);
const digest = (...parts: unknown[]): string => bytesToHex(sha256(utf8ToBytes(JSON.stringify(parts)))).slice(0, 24);

function hasWeights({ files }: Snapshot): boolean {
  const paths = Object.keys(files).filter((path) => isWeights(path) && files[path]);
  return paths.length >= Number(/-of-(\d+)\./.exec(paths.at(0) ?? '')?.[1] ?? 1);
}

function agree(a: Snapshot, b: Snapshot): boolean {
  const isSame = (path: string): boolean => !a.files[path] || !b.files[path] || a.files[path] === b.files[path];
  return a.commit === b.commit && Object.keys(a.files).every(isSame);
}

async function hashOf(source: ByteSource): Promise<string> {
  const hash = sha256.create();
  for (let start = 0; start < source.size; start += HASHED_PIECE_BYTES) {
    hash.update(await source.read(start, Math.min(start + HASHED_PIECE_BYTES, source.size)));
  }
  return bytesToHex(hash.digest());
}

function sizeIn({ ok, headers }: Response): number | undefined {
  const length = ok && !headers.has('content-encoding') ? headers.get('content-length') : null;
  return length === null ? undefined : Number(length);
}

/** How a plain file server tells a file's versions apart, if it does. */
function versionIn(response: Response): string | undefined {
  const mark = response.ok && (response.headers.get('etag') ?? response.headers.get('last-modified'));
  return mark ? mark.replace(/^W\//, '') + (response.headers.has('etag') ? '' : ` ${sizeIn(response)}`) : undefined;
}

export function hubFiles(given: HubOptions): HubFiles {
  const options = checkedRepo(given);
  const { id, revision, endpoint, cache, cachedOnly } = options;
  const commitKey = (commit: string): string => `models/v2/${id}/${commit}.snapshot`;
  const revisionKey = isCommit(revision) ? commitKey(revision) : commitKey(digest(endpoint, revision));
  const fileKey = (path: string, version: unknown): string => `models/v2/${id}/${digest(endpoint, version)}/${path}`;
  const firstLayoutKey = (path: string): string => `models/v1/${id}/${encodeURIComponent(revision)}/${path}`;
  const urlOf = (path: string, at = revision): string =>
    `${endpoint}/${id}/resolve/${encodeURIComponent(at)}/${path.split('/').map(encodeURIComponent).join('/')}`;
  const refusal = (response: Response, path: string, at = revision): InputError =>
    refusalOf(response, `${id}/${path}`, `${endpoint}/${id}`, { ...options, revision: at });

  async function load(key: string): Promise<Snapshot | undefined> {
    const source = await cache.get(key);
    return source && (JSON.parse(new TextDecoder().decode(await source.read(0, source.size))) as Snapshot);
  }

  /** A snapshot that opens offline gives way only to another that does. */
  async function save(snapshot: Snapshot): Promise<void> {
    for (const key of new Set([revisionKey, ...(snapshot.commit ? [commitKey(snapshot.commit)] : [])])) {
      const earlier = await load(key);
      const joins = earlier && agree(earlier, snapshot);
      if (earlier && !joins && hasWeights(earlier) && !hasWeights(snapshot)) continue;
      const text = JSON.stringify({ ...snapshot, files: { ...(joins && earlier.files), ...snapshot.files } });
      await cache.put(key, undefined, bodyOf(new Response(text), key, undefined, { id }));
    }
  }

  async function resolve(): Promise<View> {
    const last = await load(revisionKey);
    const older = (path: string): Promise<unknown> => cache.get(firstLayoutKey(path));
    const fresh = (commit?: string): Snapshot => ({ commit, files: {} });
    const firstLayout = (await older(CONFIG_FILE)) ? { snapshot: fresh(), isFirstLayout: true } : undefined;
    const cached = last && (hasWeights(last) || !firstLayout) ? { snapshot: last } : firstLayout;
    if (isCommit(revision)) return { snapshot: last ?? fresh(revision), isFirstLayout: true };
    if (cachedOnly) return cached ?? { snapshot: fresh() };
    if (options.stored) {
      // A run that began on a snapshot with a commit would have recorded it.
      if (last && hasWeights(last) && !last.commit) return { snapshot: last };
      if (firstLayout && (await Promise.all([WEIGHTS_FILE, INDEX_FILE, ONNX_FILE].map(older))).some(Boolean))
        return firstLayout;
      if (last && hasWeights(last)) return { snapshot: last };
    }
    try {
      // The library's `modelInfo` gives the commit too, but fails on a plain file server, which has no API.
      const response = await hubHead(urlOf(CONFIG_FILE), `${id}/${CONFIG_FILE}`, options, !!cached);
      const { status, headers } = response;
      // An adapter has no config.json, and some mirrors take no HEAD. The files' own requests will tell.
      if (!response.ok && ![404, 405, 501].includes(status) && cached) throw refusal(response, CONFIG_FILE);
      const commit = [headers.get('x-repo-commit') ?? ''].find(isCommit);
      return { snapshot: commit && last?.commit === commit ? last : fresh(commit) };
    } catch (failure) {
      if (!(failure instanceof InputError) || !cached) throw failure;
      const cause = failure instanceof HubUnreachable ? `${endpoint} cannot be reached.` : failure.message;
      options.onNotice?.(`${id}: the cached copy is used, and may be out of date. ${cause}`);
      return { ...cached, failure };
    }
  }
  let resolving: Promise<View> | undefined;
  const view = (): Promise<View> => (resolving ??= resolve());

  /** A hash of the contents, so that a commit which only edits the README costs no second download. */
  async function contentTag(path: string, commit: string): Promise<string | undefined> {
    const { fileDownloadInfo, HubApiError, InvalidApiResponseFormatError } = await import('@huggingface/hub');
    const done = new AbortController();
    const signal = AbortSignal.any([done.signal, ...(options.signal ? [options.signal] : [])]);
    try {
      const client = hubClient({ ...options, signal }, `${id}/${path}`);
      return (await fileDownloadInfo({ ...client, repo: id, path, revision: commit }))?.etag;
    } catch (error) {
      // The download itself says what is wrong, if anything is.
      if (error instanceof HubApiError || error instanceof InvalidApiResponseFormatError) return undefined;
      throw error;
    } finally {
      // The library leaves the body unread, and that is the whole file where a mirror ignores Range.
      done.abort();
    }
  }

  /** Where the cache holds, or will hold, what the server has. With no version, a cached copy proves nothing. */
  async function locate(path: string, { commit }: Snapshot): Promise<{ key: string; isCurrent: boolean }> {
    const version = commit
      ? ((isWeights(path) ? await contentTag(path, commit) : undefined) ?? commit)
      : versionIn(await hubHead(urlOf(path), `${id}/${path}`, options));
    // A file server's marks are dates and sizes, which two revisions may share.
    const key = fileKey(path, commit ? [version] : [version, revision]);
    if (version && (await cache.get(key))) return { key, isCurrent: true };
    const hash = /^"?([\da-f]{64})"?$/.exec(version ?? '')?.[1];
    const older = hash && (await cache.get(firstLayoutKey(path)));
    if (older && (await hashOf(older)) === hash) return { key: firstLayoutKey(path), isCurrent: true };
    return { key, isCurrent: false };
  }

  /** Undefined when the model has no such file. */
  async function download(path: string, key: string, commit?: string): Promise<ByteSource | undefined> {
    const response = await hubGet(urlOf(path, commit), `${id}/${path}`, options);
    if (response.status !== 200) {
      // A mirror's 404 does not say what it lacks, the file or the model. Every model has a config.
      const missing = response.headers.get('x-error-code') ?? (path === CONFIG_FILE ? 'RepoNotFound' : 'EntryNotFound');
      if (response.status === 404 && missing === 'EntryNotFound') return undefined;
      throw refusal(response, path, commit);
    }
    const total = sizeIn(response);
    return cache.put(key, total, checkedDownload(bodyOf(response, path, total, options), `${id}/${path}`, total));
  }

  /** Null if the file is known to be absent. */
  async function fromCache(path: string, { snapshot, isFirstLayout }: View): Promise<ByteSource | null | undefined> {
    const key = snapshot.files[path];
    // Without commits, a model that lacks its weights may still be on its way up.
    if (key === null) return snapshot.commit || hasWeights(snapshot) ? null : undefined;
    if (key !== undefined) return cache.get(key);
    if (!isFirstLayout) return undefined;
    const older = firstLayoutKey(path);
    return (await cache.get(older)) ?? ((await cache.get(`${older}.absent`)) && null);
  }

  async function find(path: string): Promise<ByteSource | undefined> {
    const current = await view();
    const { snapshot, failure } = current;
    const cached = await fromCache(path, current);
    if (cached !== undefined || cachedOnly) return cached ?? undefined;
    if (failure) throw failure;
    const { key, isCurrent } = await locate(path, snapshot);
    const source = isCurrent ? await cache.get(key) : await download(path, key, snapshot.commit);
    snapshot.files[path] = source ? key : null;
    const isOfUnknownAge = current.isFirstLayout && !snapshot.commit;
    if (!isOfUnknownAge && Object.values(snapshot.files).some(Boolean)) await save(snapshot);
    return source;
  }

  // Callers that ask for one file at the same time share its download.
  const pending = new Map<string, Promise<ByteSource | undefined>>();
  async function open(path: string): Promise<ByteSource | undefined> {
    const opening = pending.get(path) ?? find(path).finally(() => pending.delete(path));
    pending.set(path, opening);
    const source = await opening;
    return source && { name: `${id}/${path}`, size: source.size, read: source.read.bind(source) };
  }

  async function downloadBytes(path: string): Promise<number> {
    const current = await view();
    if (await fromCache(path, current)) return 0;
    if (cachedOnly || current.failure) return NaN;
    if ((await locate(path, current.snapshot)).isCurrent) return 0;
    return sizeIn(await hubHead(urlOf(path, current.snapshot.commit), `${id}/${path}`, options)) || NaN;
  }

  return { name: id, isOnHub: true, commit: async () => (await view()).snapshot.commit, open, downloadBytes };
}
