import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import type { ByteSource } from '../base/bytes.ts';
import { openNamedModel } from '../runs/open-model.ts';
import { checkedDownload } from './download-check.ts';
import { adapterFiles, mergedFiles } from './export.ts';
import { weightsHash } from './fingerprint.ts';
import { hubFiles, isHubId, type DownloadProgress, type FileCache, type HubOptions } from './hub.ts';
import { openModel } from './pretrained.ts';
import { readAll } from './safetensors.ts';
import { filesOf, fixtureFolder, fixtureModel, folderOf, sourceOf, type Folder } from './testing/folders.ts';
import { refusalOf } from './testing/refusal.ts';
import type { ModelFiles, ResolveModel } from './types.ts';

const LLAMA = fixtureFolder('llama/model');
const WEIGHTS = Buffer.from(LLAMA['model.safetensors'] ?? '');

type Handler = (path: string, response: ServerResponse, request: IncomingMessage) => unknown;

function serving(folder: Folder): Handler {
  return (path, response) => {
    const contents = folder[path];
    if (contents === undefined) response.writeHead(404, { 'x-error-code': 'EntryNotFound' });
    response.end(contents);
  };
}

const hashOf = (contents: Folder[string], kind = 'sha256'): string =>
  createHash(kind)
    .update(contents ?? '')
    .digest('hex');
const commitOf = (folder: Folder): string =>
  hashOf(
    Object.values(folder)
      .map((file) => hashOf(file))
      .join(),
    'sha1',
  );

/** `main` is the last of `history`. A file server has ETags and no commits, and a bare one has neither. */
function repository(history: Folder[], kind: 'hub' | 'file server' | 'bare server' = 'hub'): Handler {
  return (path, response, { url = '', headers }) => {
    const revision = url.split('/').at(-2);
    const folder = revision === 'main' ? history.at(-1) : history.find((each) => commitOf(each) === revision);
    if (!folder) return response.writeHead(404, { 'x-error-code': 'RevisionNotFound' }).end();
    if (kind === 'hub') response.setHeader('x-repo-commit', commitOf(folder));
    if (folder[path] === undefined) return response.writeHead(404, { 'x-error-code': 'EntryNotFound' }).end();
    const bytes = Buffer.from(folder[path]);
    if (kind !== 'bare server') response.setHeader('etag', `"${hashOf(bytes)}"`);
    const [start, end] = /(\d+)-(\d*)/.exec(headers.range ?? '')?.slice(1) ?? [];
    if (start === undefined || kind === 'bare server') return response.end(bytes);
    const last = Number(end || bytes.length - 1);
    response.writeHead(206, { 'content-range': `bytes ${start}-${last}/${bytes.length}` });
    return response.end(bytes.subarray(Number(start), last + 1));
  };
}

/** Pauses between tries take no time. */
function skipPauses(): void {
  const { setTimeout: real } = globalThis;
  vi.stubGlobal('setTimeout', (then: () => void, ms = 0) => real(then, [1000, 2000, 4000, 8000].includes(ms) ? 0 : ms));
  onTestFinished(() => void vi.unstubAllGlobals());
}

/** A Hub on loopback, with an empty cache. */
async function startHub(handle: Handler) {
  const requests: IncomingMessage[] = [];
  const server = createServer((request, response) => {
    requests.push(request);
    handle(request.url?.split('/').at(-1) ?? '', response, request);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = (): void => {
    server.close();
    server.closeAllConnections();
  };
  onTestFinished(stop);

  const stored = new Map<string, ByteSource>();
  const cache: FileCache = {
    get: (key) => Promise.resolve(stored.get(key)),
    async put(key, _size, chunks) {
      const source = sourceOf(key, await buffer(chunks));
      stored.set(key, source);
      return source;
    },
  };
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const files = (options?: Partial<HubOptions>) =>
    hubFiles({ id: 'owner/model', revision: 'main', endpoint, cache, ...options });
  const weightDownloads = (): number =>
    requests.filter(({ method, url, headers }) => method === 'GET' && url?.endsWith('.safetensors') && !headers.range)
      .length;
  return { endpoint, files, requests, stored, cache, weightDownloads, stop };
}

test('tells Hub ids from paths', () => {
  expect(['HuggingFaceTB/SmolLM2-135M-Instruct', 'Qwen/Qwen2.5-0.5B', 'a/b'].filter((id) => !isHubId(id))).toEqual([]);
  expect(['starter', './a', '../a', '/a/b', 'a/b/c', 'a/', 'a/b..c', 'a/b?c', 'C:\\a/b', ''].filter(isHubId)).toEqual(
    [],
  );
});

describe('downloading', () => {
  test.each(['llama', 'qwen2'])('%s opens and exports offline once it is cached', async (name) => {
    const folder = fixtureFolder(`${name}/model`);
    const hub = await startHub(serving(folder));
    await openModel(hub.files());
    hub.stop();
    const model = await openModel(hub.files());
    const tensors = await readAll(model.weights);
    expect(tensors).toEqual(await readAll((await openModel(filesOf(folder))).weights));
    expect(await folderOf(await mergedFiles(model, { tensors }))).toHaveProperty(['tokenizer.json']);
  });

  test('reports progress, sends the token, and fetches a file once for two callers', async () => {
    const hub = await startHub(serving(LLAMA));
    const progress: DownloadProgress[] = [];
    const options = { revision: 'refs/pr/1', token: 'secret\n', endpoint: `${hub.endpoint}/` };
    const files = hub.files({ ...options, onProgress: (update) => progress.push(update) });
    await Promise.all([files.open('model.safetensors'), files.open('model.safetensors')]);
    expect(
      hub.requests.filter(({ method }) => method === 'GET').map(({ url, headers }) => [url, headers.authorization]),
    ).toEqual([['/owner/model/resolve/refs%2Fpr%2F1/model.safetensors', 'Bearer secret']]);
    const total = WEIGHTS.length;
    expect([progress[0], progress.at(-1)]).toEqual(
      [0, total].map((loaded) => ({ file: 'model.safetensors', loaded, total })),
    );
  });

  test('follows a redirect to a compressed file, and keeps the token from the other origin', async () => {
    const store = await startHub((_, response) =>
      response.setHeader('content-encoding', 'gzip').end(gzipSync(WEIGHTS)),
    );
    const hub = await startHub((_, response) => response.writeHead(302, { location: `${store.endpoint}/blob` }).end());
    expect((await hub.files({ token: 'secret' }).open('model.safetensors'))?.size).toBe(WEIGHTS.length);
    expect(store.requests.map(({ headers }) => headers.authorization)).not.toContain('Bearer secret');
  });

  test('keeps revisions apart', async () => {
    const hub = await startHub((_, response, { url }) =>
      response.setHeader('etag', `"${url}"`).end(JSON.stringify(url)),
    );
    for (const revision of ['main', 'v2', 'main']) await hub.files({ revision }).open('config.json');
    expect(hub.requests.filter(({ method }) => method === 'GET')).toHaveLength(2);
  });

  test('a model that was incomplete opens once its files are there', async () => {
    const folder: Folder = { ...LLAMA, 'model.safetensors': undefined };
    const hub = await startHub(serving(folder));
    expect(await refusalOf(() => openModel(hub.files()))).toContain('there is no model.safetensors');
    folder['model.safetensors'] = WEIGHTS;
    expect((await openModel(hub.files())).architecture.family).toBe('llama');
  });

  test('stopping mid-file caches nothing, and is not blamed on the network', async () => {
    const hub = await startHub((_, response, { method }) =>
      method === 'HEAD' ? response.end() : response.write(WEIGHTS.subarray(0, 9000)),
    );
    const controller = new AbortController();
    const files = hub.files({
      signal: controller.signal,
      onProgress: ({ loaded }) => loaded > 0 && controller.abort(),
    });
    await expect(files.open('model.safetensors')).rejects.toMatchObject({ name: 'AbortError' });
    expect(hub.stored.size).toBe(0);
  });

  test('bytes pass the check unchanged, however they are cut', async () => {
    const property = fc.asyncProperty(fc.array(fc.nat(3000)), async (cuts) => {
      const ends = [0, ...cuts.sort((a, b) => a - b), WEIGHTS.length];
      const chunks = Readable.from(ends.slice(1).map((end, i) => WEIGHTS.subarray(ends[i], end)));
      return WEIGHTS.equals(await buffer(checkedDownload(chunks, 'model.safetensors')));
    });
    await fc.assert(property, { seed: 1, numRuns: 50 });
  });
});

describe('which files an id means', () => {
  const changed = Buffer.from(WEIGHTS);
  changed[changed.length - 2] ^= 1;
  const MOVED: Folder = { ...LLAMA, 'model.safetensors': changed };
  const weightsIn = async (files: ModelFiles): Promise<string> => weightsHash((await openModel(files)).weights);
  const [first, moved] = [LLAMA, MOVED].map((folder) => weightsIn(filesOf(folder)));

  function fillFirstLayout(stored: Map<string, ByteSource>): void {
    const absent = ['special_tokens_map.json', 'chat_template.jinja', 'generation_config.json'].filter(
      (path) => !LLAMA[path],
    );
    for (const [path, contents] of [
      ...Object.entries(LLAMA),
      ...absent.map((path) => [`${path}.absent`, 'absent'] as const),
    ]) {
      stored.set(`models/v1/owner/model/main/${path}`, sourceOf(path, contents ?? ''));
    }
  }

  test.each(['hub', 'file server', 'bare server'] as const)(
    'follows main on a %s, and is the last of them offline',
    async (kind) => {
      const history = [LLAMA];
      const hub = await startHub(repository(history, kind));
      expect([await weightsIn(hub.files()), await weightsIn(hub.files())]).toEqual([await first, await first]);
      expect(hub.weightDownloads()).toBe(kind === 'bare server' ? 2 : 1);
      history.push(MOVED);
      expect(await weightsIn(hub.files({ stored: true }))).toBe(await first);
      expect(await weightsIn(hub.files())).toBe(await moved);
      hub.stop();
      const notices: string[] = [];
      expect(await weightsIn(hub.files({ onNotice: (text) => notices.push(text) }))).toBe(await moved);
      expect(notices).toEqual([expect.stringContaining('the cached copy is used')]);
    },
  );

  test('follows the address', async () => {
    const [one, other] = [await startHub(repository([LLAMA])), await startHub(repository([MOVED]))];
    await openModel(one.files());
    expect(await weightsIn(other.files({ cache: one.cache }))).toBe(await moved);
    one.stop();
    expect(await weightsIn(one.files())).toBe(await first);
  });

  test('an adapter keeps its commit, with no request if that is cached', async () => {
    const history = [LLAMA];
    const hub = await startHub(repository(history));
    const base = await openModel(hub.files());
    expect(base.commit).toBe(commitOf(LLAMA));
    const adapter = await folderOf(await adapterFiles(base, (await fixtureModel('llama')).adapter));
    history.push(MOVED);
    await openModel(hub.files());
    const baseOf = async (): Promise<string> => {
      const resolve: ResolveModel = (name, revision = 'main') =>
        name === 'mine' ? filesOf(adapter) : hub.files({ revision });
      return weightsHash((await openNamedModel('mine', resolve)).base.weights);
    };
    hub.requests.length = 0;
    expect([await baseOf(), hub.requests]).toEqual([await first, []]);
    hub.stored.clear();
    expect(await baseOf()).toBe(await first);
  });

  test('a commit that leaves the weights alone costs no download of them', async () => {
    const history = [LLAMA];
    const hub = await startHub(repository(history));
    await openModel(hub.files());
    history.push({ ...LLAMA, 'README.md': 'Better.' });
    expect([(await openModel(hub.files())).commit, hub.weightDownloads()]).toEqual([commitOf(history[1]), 1]);
  });

  test('a look at a new commit leaves the old one to open offline', async () => {
    const history = [LLAMA];
    const hub = await startHub(repository(history));
    await openModel(hub.files());
    history.push(MOVED);
    await hub.files().open('config.json');
    hub.stop();
    expect(await weightsIn(hub.files())).toBe(await first);
  });

  test("the cache's first layout serves stored runs and offline use, and new runs only if its hash is the Hub's", async () => {
    const [same, hub] = [await startHub(repository([LLAMA])), await startHub(repository([MOVED]))];
    for (const { stored } of [same, hub]) fillFirstLayout(stored);
    expect([await weightsIn(same.files()), same.weightDownloads()]).toEqual([await first, 0]);
    expect(await weightsIn(hub.files())).toBe(await moved);
    expect(await weightsIn(hub.files({ stored: true }))).toBe(await first);
    hub.stop();
    hub.stored.clear();
    fillFirstLayout(hub.stored);
    expect(await weightsIn(hub.files())).toBe(await first);
    expect(await weightsIn(hub.files({ cachedOnly: true }))).toBe(await first);
  });
});

describe('passing faults', () => {
  const cutAt =
    (end: number): Handler =>
    (_, response) =>
      response
        .writeHead(200, { 'content-length': WEIGHTS.length, etag: `"${hashOf(WEIGHTS)}"` })
        .write(WEIGHTS.subarray(0, end), () => response.socket?.end());
  const status =
    (code: number): Handler =>
    (_, response) =>
      response.writeHead(code).end();
  const hangUp: Handler = (_, response) => response.destroy();
  const withTag =
    (tag: string): Handler =>
    (_, response) =>
      response.setHeader('etag', `"${tag}"`).end(WEIGHTS);

  /** The first GETs meet `faults`. */
  async function download(...faults: Handler[]): Promise<{ bytes?: Uint8Array; ranges: unknown[] }> {
    skipPauses();
    const sound = repository([LLAMA], 'file server');
    const hub = await startHub((path, response, request) =>
      ((request.method === 'GET' && faults.shift()) || sound)(path, response, request),
    );
    const source = await hub.files().open('model.safetensors');
    const ranges = hub.requests.filter(({ method }) => method === 'GET').map(({ headers }) => headers.range);
    return { bytes: await source?.read(0, source.size), ranges };
  }

  test('a download outlasts 503, 429, a hang-up and a cut, and asks only for the rest', async () => {
    const { bytes, ranges } = await download(status(503), status(429), hangUp, cutAt(9000), status(502), hangUp);
    expect(bytes).toEqual(WEIGHTS);
    expect(ranges.at(-1)).toMatch(/^bytes=[1-9]\d*-$/);
  });

  test('a server that ignores Range gives the same file', async () => {
    expect((await download(cutAt(9000), cutAt(5000), withTag(hashOf(WEIGHTS)))).bytes).toEqual(WEIGHTS);
  });

  test('two versions of a file are never joined', async () => {
    await expect(download(cutAt(9000), withTag('newer'))).rejects.toThrow('the file changed meanwhile');
  });
});

describe('refusals', () => {
  const breakOff: Handler = (_, response) =>
    response
      .writeHead(200, { 'content-length': WEIGHTS.length })
      .write(WEIGHTS.subarray(0, 9000), () => response.destroy());
  const answer =
    (contents: string | Uint8Array): Handler =>
    (_, response) =>
      response.end(contents);

  test.each<[string, string, Handler]>([
    ['config.json', 'this is a web page', answer('<!doctype html><title>App</title>')],
    ['chat_template.jinja', 'this is a web page', answer('<!doctype html><title>App</title>')],
    ['model.safetensors', 'this is a web page', answer('<html>')],
    ['model.safetensors', 'this is a Git LFS pointer', answer('version https://git-lfs.github.com/spec/v1\n')],
    ['tokenizer.json', 'not valid JSON', answer('{"model": {"voc')],
    ['model.safetensors', 'the file is cut short', answer(WEIGHTS.subarray(0, -1))],
    ['model.safetensors', 'the file is cut short', answer(WEIGHTS.subarray(0, 100))],
    ['model.safetensors', 'the file is too long', answer(Buffer.concat([WEIGHTS, WEIGHTS]))],
    ['model.safetensors', 'the download broke off', breakOff],
    // These responses never end, so the refusal must come from their start.
    [
      'model.safetensors',
      'the file is cut short',
      (_, response) =>
        response.writeHead(200, { 'content-length': WEIGHTS.length - 1 }).write(WEIGHTS.subarray(0, 9000)),
    ],
    ['model.safetensors', 'not a safetensors file', (_, response) => response.write('GGUF'.repeat(50))],
  ])('%s is not cached when %s', async (path, cause, handler) => {
    skipPauses();
    const hub = await startHub((file, response, request) =>
      request.method === 'HEAD' ? response.end() : handler(file, response, request),
    );
    expect(await refusalOf(() => hub.files().open(path))).toContain(`owner/model/${path}: ${cause}`);
    expect(hub.stored.size).toBe(0);
  });

  test.each([
    [401, 'GatedRepo', 'owner/model is gated: accept its terms'],
    [401, undefined, 'owner/model was not found'],
    [404, 'RepoNotFound', 'owner/model was not found'],
    [404, undefined, 'owner/model was not found'],
    [404, 'RevisionNotFound', 'owner/model has no revision "main"'],
    [404, 'EntryNotFound', 'there is no config.json'],
    [503, undefined, 'answered HTTP 503'],
  ])('HTTP %i %s', async (status, code, cause) => {
    skipPauses();
    const hub = await startHub((_, response) => response.writeHead(status, code ? { 'x-error-code': code } : {}).end());
    expect(await refusalOf(() => openModel(hub.files()))).toContain(cause);
    expect(hub.stored.size).toBe(0);
  });

  test('a Hub that hangs up is named', async () => {
    const hub = await startHub((_, response) => response.destroy());
    expect(await refusalOf(() => openModel(hub.files()))).toContain(
      `not cached, and ${hub.endpoint} cannot be reached`,
    );
  });

  test.each([
    [{ id: 'owner/../model' }, 'is not a Hub id'],
    [{ revision: '..' }, 'is not a revision'],
    [{ endpoint: 'localhost:8080' }, 'is not an http or https URL'],
    [{ token: 'two\nlines' }, 'The Hub token has a space or a stray character'],
  ])('%j is refused before any request', async (options, cause) => {
    const hub = await startHub(serving(LLAMA));
    expect(await refusalOf(() => hub.files(options))).toContain(cause);
  });
});
