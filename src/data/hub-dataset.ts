/** A data set on the Hugging Face Hub: its configs and splits at one commit, and their files. */
import { blobSource, type ByteSource } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { bodyOf, checkedRepo, hubGet, refusalOf, type FileCache, type HubAccess, type HubRepo } from '../base/hub.ts';
import { MissingSplitError } from './dataset.ts';
import { EVIDENCES_FILE } from './ddxplus.ts';
import { configsOf, convertedConfigs } from './hub/configs.ts';
import { DATA_RULES, type DataRules } from './keys.ts';
import { inWords, MAX_HUB_ANSWER_BYTES, MAX_HUB_FILES } from './limits.ts';
import { isList, isObject, quote } from './table.ts';
import type { HubDataFile, HubListing, HubSplit } from './types.ts';

/** Where the Hub keeps its own Parquet copy of a data set. */
const CONVERTED = 'refs/convert/parquet';
/** A Blob may be kept on disk, and an array of chunks never is. */
const BLOB_PART_BYTES = 2 ** 23;

async function get(url: string, what: string, repo: HubRepo): Promise<Response> {
  const response = await hubGet(url, what, repo);
  if (response.status !== 200) throw refusalOf(response, what, `${repo.endpoint}/datasets/${repo.id}`, repo);
  return response;
}

function notTheHub({ id, endpoint }: HubRepo): InputError {
  return new InputError(`${id}: what ${endpoint} answered is not the Hub's API. Check the Hub's address.`);
}

async function jsonOf(response: Response, repo: HubRepo): Promise<unknown> {
  const decoder = new TextDecoder();
  let text = '';
  for await (const chunk of bodyOf(response, 'its list of files', undefined, { id: repo.id, signal: repo.signal })) {
    text += decoder.decode(chunk, { stream: true });
    if (text.length > MAX_HUB_ANSWER_BYTES) throw notTheHub(repo);
  }
  try {
    return JSON.parse(text);
  } catch {
    throw notTheHub(repo);
  }
}

/** `listFiles` of @huggingface/hub follows the link to the next page as it stands, which leads from a mirror to the Hub. */
async function filesAt(commit: string, repo: HubRepo): Promise<HubDataFile[]> {
  const tree = `${repo.endpoint}/api/datasets/${repo.id}/tree/${encodeURIComponent(commit)}`;
  const files: HubDataFile[] = [];
  const asked = new Set<string>();
  for (let query = '?recursive=true', entries = 0; !asked.has(query);) {
    asked.add(query);
    const response = await get(tree + query, repo.id, repo);
    const page = await jsonOf(response, repo);
    if (!isList(page)) break;
    for (const { type, path, size } of page.filter(isObject)) {
      if (type === 'file' && typeof path === 'string' && typeof size === 'number') files.push({ path, size });
    }
    entries += page.length;
    if (entries > MAX_HUB_FILES) throw new InputError(`${repo.id} has more than ${inWords(MAX_HUB_FILES)} files.`);
    const next = /<[^>?]*(\?[^>]*)>\s*;\s*rel="?next/.exec(response.headers.get('link') ?? '');
    if (!next) return files;
    if (page.length === 0) break;
    query = next[1];
  }
  throw notTheHub(repo);
}

async function listRevision(repo: HubRepo, rules: DataRules): Promise<HubListing> {
  const { id, revision, endpoint } = repo;
  const suffix = revision === 'main' ? '' : `/revision/${encodeURIComponent(revision)}`;
  const info = await jsonOf(await get(`${endpoint}/api/datasets/${id}${suffix}`, id, repo), repo);
  if (!isObject(info) || typeof info.sha !== 'string' || !/^\w+$/.test(info.sha)) throw notTheHub(repo);
  const files = await filesAt(info.sha, repo);
  const evidences = files.find(({ path }) => `/${path}`.endsWith(`/${EVIDENCES_FILE}`));
  const configs = revision === CONVERTED ? convertedConfigs(files, rules) : configsOf(files, info.cardData, rules);
  return { id, commit: info.sha, ...configs, evidences };
}

/** A data set with no files that can be read, such as one in Arrow or behind a script, is listed from the Hub's copy. */
export async function listHubDataset(
  given: HubAccess & { id: string; revision?: string },
  rules: DataRules = DATA_RULES,
): Promise<HubListing> {
  const repo = checkedRepo({ ...given, revision: given.revision ?? 'main' });
  let listing = await listRevision(repo, rules);
  let cause = '';
  if (listing.configs.length === 0 && repo.revision === 'main') {
    listing = await listRevision({ ...repo, revision: CONVERTED }, rules).catch((error: unknown) => {
      if (!(error instanceof InputError)) throw error;
      cause = `, and the Hub's Parquet copy cannot be had (${error.message})`;
      return listing;
    });
  }
  if (listing.configs.length > 0) return listing;
  throw new InputError(`${repo.id} has no Parquet, JSON Lines, JSON, CSV or TSV files${cause}.`);
}

export function hubSplits({ id, configs, defaultConfig }: HubListing, config?: string | null): readonly HubSplit[] {
  const named = (name?: string | null): HubListing['configs'][number] | undefined =>
    configs.find((each) => each.name === name);
  const found = named(config) ?? (config == null || config === 'default' ? named(defaultConfig) : undefined);
  if (found) return found.splits;
  const names = configs.slice(0, 30).map(({ name }) => quote(name));
  const cause = config == null ? 'has no default config' : `has no config ${quote(config)}`;
  throw new InputError(`${id} ${cause}. Set dataset_config to one of ${names.join(', ')}.`);
}

/** Throws a MissingSplitError. */
export function splitNamed(id: string, splits: readonly HubSplit[], split: string): HubSplit {
  const found = splits.find(({ name }) => name === split);
  if (found) return found;
  throw new MissingSplitError(`${id} has no split "${split}". It has ${splits.map(({ name }) => name).join(', ')}.`);
}

/** A connection that is closed early can look like a whole download. */
async function* ofSize(chunks: AsyncIterable<Uint8Array>, size: number, name: string): AsyncGenerator<Uint8Array> {
  let received = 0;
  for await (const chunk of chunks) {
    received += chunk.length;
    if (received > size)
      throw new InputError(`${name}: the download is longer than the ${size} bytes that are listed.`);
    yield chunk;
  }
  if (received < size) throw new InputError(`${name}: the download is cut short, at ${received} of ${size} bytes.`);
}

async function asBlob(chunks: AsyncIterable<Uint8Array>): Promise<Blob> {
  const parts: Blob[] = [];
  const held: Uint8Array<ArrayBuffer>[] = [];
  let heldBytes = 0;
  for await (const chunk of chunks) {
    held.push(new Uint8Array(chunk));
    heldBytes += chunk.length;
    if (heldBytes < BLOB_PART_BYTES) continue;
    parts.push(new Blob(held.splice(0)));
    heldBytes = 0;
  }
  return new Blob([...parts, ...held]);
}

/** With no cache, the file is kept in a Blob. */
export async function downloadHubFile(
  { id, commit }: Pick<HubListing, 'id' | 'commit'>,
  { path, size }: HubDataFile,
  access: HubAccess & { readonly cache?: FileCache },
): Promise<ByteSource> {
  const repo = checkedRepo({ ...access, id, revision: commit });
  const name = `${id}/${path}`;
  const key = `datasets/v1/${id}/${commit}/${path}`;
  let source = await repo.cache?.get(key);
  if (!source) {
    const url = `${repo.endpoint}/datasets/${id}/resolve/${commit}/${path.split('/').map(encodeURIComponent).join('/')}`;
    const chunks = ofSize(bodyOf(await get(url, name, repo), path, size, repo), size, name);
    source = repo.cache ? await repo.cache.put(key, size, chunks) : blobSource(name, await asBlob(chunks));
  }
  return { name, size: source.size, read: source.read.bind(source) };
}
