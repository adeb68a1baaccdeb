/** The page's stores and its workers in one thread on Node, with storage in memory. Import it before any of them. */
import { existsSync, readFileSync } from 'node:fs';
import { beforeEach, vi } from 'vitest';
import { packagePath } from '../cli/paths.ts';
import { installEmptyStorage } from '../storage/testing.ts';
import type { Connection } from '../workers/connect.ts';

const { served, loads } = vi.hoisted(() => ({ served: [] as unknown[], loads: [] as Promise<unknown>[] }));

vi.mock('../workers/serve.ts', async (original) => ({
  ...(await original<object>()),
  serve: (api: unknown) => served.push(api),
}));
vi.mock('../workers/browser-gpu.ts', async () => {
  const { nodeCpu } = await import('../cli/cpu.ts');
  return { browserGpu: () => nodeCpu() };
});
vi.mock('../workers/connect.ts', () => ({
  connect({ url }: { url: URL }): Connection<unknown> {
    // Each worker gets its own copy of its entry module. They load in turn, so the last to be served is this one.
    const copy = `${url.pathname}?copy=${loads.length}`;
    const api = Promise.all(loads).then(() => import(copy).then(() => served.at(-1)));
    loads.push(api);
    return { call: async (request) => request((await api) as never), close: () => undefined };
  },
}));

function memoryStorage(): Pick<Storage, 'getItem' | 'setItem' | 'removeItem'> {
  const items = new Map<string, string>();
  return {
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => void items.set(key, value),
    removeItem: (key) => void items.delete(key),
  };
}

/** The site's own files, such as the starters. */
function siteFile(url: string | URL): Promise<Response> {
  const path = packagePath(`public${new URL(url).pathname}`);
  return Promise.resolve(existsSync(path) ? new Response(readFileSync(path)) : new Response('', { status: 404 }));
}

const page = {
  Worker: class {
    constructor(readonly url: URL) {}
  },
  window: globalThis,
  document: { baseURI: 'https://studio.test/' },
  location: { hash: '' },
  history: { replaceState: () => undefined },
  addEventListener: () => undefined,
  requestAnimationFrame: () => undefined,
  isSecureContext: true,
  sessionStorage: memoryStorage(),
  localStorage: memoryStorage(),
  fetch: siteFile,
};
for (const [name, value] of Object.entries(page)) vi.stubGlobal(name, value);

beforeEach(() => {
  installEmptyStorage();
});

/** For what has to load a worker's modules first. */
export function until<Value>(check: () => Value | Promise<Value>): Promise<Value> {
  return vi.waitFor(check, { timeout: 60_000, interval: 10 });
}
