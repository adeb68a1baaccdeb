/**
 * Keeps the site for use offline. scripts/site-plugin.ts builds this file alone, and fills in SITE. A new version waits
 * until the old one's tabs have closed, so a run in one of them can still load its code.
 */
import { CONTENT_POLICY } from '../../base/content-policy.ts';

declare const SITE: {
  readonly version: string;
  /** Fetched at the first visit. */
  readonly files: readonly string[];
  /** Kept once they have been used. */
  readonly onDemand: readonly string[];
};

/** The little that is needed of the WebWorker library, which cannot be loaded beside DOM. */
interface Scope {
  readonly registration: { readonly scope: string; unregister(): Promise<boolean> };
  readonly clients: { claim(): Promise<void> };
  addEventListener(
    type: 'install' | 'activate' | 'fetch',
    listener: (event: {
      readonly request: Request;
      waitUntil(work: Promise<unknown>): void;
      respondWith(response: Promise<Response>): void;
    }) => void,
  ): void;
}

const worker = self as unknown as Scope;
const { scope } = worker.registration;
/** Copies of the site under other paths of this origin keep their own. */
const FAMILY = `rollout-studio ${scope} `;
const CACHE = FAMILY + SITE.version;

/** Their names change whenever their contents do. */
const isAsset = (path: string): boolean => path.startsWith('assets/');

async function install(): Promise<void> {
  const requests = SITE.files.map(
    (path) => new Request(scope + path, { cache: isAsset(path) ? 'default' : 'no-cache' }),
  );
  await (await caches.open(CACHE)).addAll(requests);
}

async function activate(): Promise<void> {
  for (const name of await caches.keys()) if (name.startsWith(FAMILY) && name !== CACHE) await caches.delete(name);
  await worker.clients.claim();
}

/** A worker takes its policy from its own response, and not from the page, and few static hosts can set headers. */
function withPolicy(response: Response): Response {
  if (!response.ok) return response;
  const headers = new Headers(response.headers);
  headers.set('Content-Security-Policy', CONTENT_POLICY);
  return new Response(response.body, { status: response.status, headers });
}

async function asset(request: Request): Promise<Response> {
  const kept = await caches.match(request, { ignoreVary: true });
  if (kept) return kept;
  const response = await fetch(request);
  const copy = response.status === 200 && response.clone();
  // A full disk must not fail the request.
  if (copy)
    caches
      .open(CACHE)
      .then((cache) => cache.put(request, copy))
      .catch(() => undefined);
  return response;
}

/** From the network while there is one, so that an update shows at the next reload. */
async function latest(request: Request, path: string): Promise<Response> {
  const response = await fetch(request).catch(() => caches.match(scope + path, { cacheName: CACHE, ignoreVary: true }));
  // The app asks for a model's optional files, and must hear that they are absent.
  if (!response) return new Response('Not found', { status: 404 });
  // Another app has taken the address, as happens with a port of localhost.
  if (path === 'index.html' && response.ok && !(await response.clone().text()).includes('Rollout Studio')) {
    await worker.registration.unregister();
  }
  return response;
}

worker.addEventListener('install', (event) => event.waitUntil(install()));
worker.addEventListener('activate', (event) => event.waitUntil(activate()));
worker.addEventListener('fetch', (event) => {
  const { request } = event;
  if (request.method !== 'GET' || !request.url.startsWith(scope)) return;
  const path = request.url.slice(scope.length).replace(/[?#].*/s, '') || 'index.html';
  if (![...SITE.files, ...SITE.onDemand].includes(path) && !path.startsWith('starter/')) return;
  event.respondWith(isAsset(path) ? asset(request).then(withPolicy) : latest(request, path));
});
