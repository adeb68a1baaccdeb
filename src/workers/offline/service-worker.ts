/**
 * Keeps the site for use offline. vite-plugin-pwa builds this file alone, and fills in the list of files to copy. A new
 * version waits until the old one's tabs have closed, so a run in one of them can still load its code.
 */
import { cacheNames, clientsClaim, setCacheNameDetails } from 'workbox-core';
import { getCacheKeyForURL, matchPrecache, precache, type PrecacheEntry } from 'workbox-precaching';
import { registerRoute } from 'workbox-routing';
import { CacheFirst } from 'workbox-strategies';
import { SITE_HEADERS } from '../../base/content-policy.ts';

/** The little that is needed of the WebWorker library, which cannot be loaded beside DOM. */
declare const self: {
  readonly __WB_MANIFEST: PrecacheEntry[];
  readonly registration: ServiceWorkerRegistration;
  addEventListener(type: 'activate', listener: (event: { waitUntil(work: Promise<unknown>): void }) => void): void;
};

const { scope } = self.registration;

/** Relative to the site, and empty for an address outside it. */
function pathOf({ href }: URL): string {
  return href.startsWith(scope) ? href.slice(scope.length).replace(/[?#].*/s, '') || 'index.html' : '';
}

/** What the last version kept on demand, and the caches of versions that did not use Workbox. */
async function dropOldCaches(): Promise<void> {
  for (const name of await caches.keys()) {
    if (name === cacheNames.runtime || name.startsWith(`rollout-studio ${scope} `)) await caches.delete(name);
  }
}

/** Few static hosts can set headers. A page is isolated only by them, and a worker takes its policy only from them. */
function withHeaders(response: Response): Response {
  if (!response.ok) return response;
  const headers = new Headers(response.headers);
  for (const [name, value] of Object.entries(SITE_HEADERS)) headers.set(name, value);
  return new Response(response.body, { status: response.status, headers });
}

/** From the network while there is one, so that an update shows at the next reload. */
async function latest(request: Request, path: string): Promise<Response> {
  const response = await fetch(request).catch(() => matchPrecache(path));
  // The app asks for a model's optional files, and must hear that they are absent.
  if (!response) return new Response('Not found', { status: 404 });
  // Another app has taken the address, as happens with a port of localhost.
  if (path === 'index.html' && response.ok && !(await response.clone().text()).includes('Rollout Studio')) {
    await self.registration.unregister();
    return response;
  }
  return withHeaders(response);
}

// A cache's name also has the scope, so copies of the site under other paths of this origin keep their own.
setCacheNameDetails({ prefix: 'rollout-studio' });
precache(self.__WB_MANIFEST);
clientsClaim();
self.addEventListener('activate', (event) => event.waitUntil(dropOldCaches()));

// An asset's name changes whenever its contents do. One that was not copied at first is kept once it has been used.
const onDemand = new CacheFirst({ matchOptions: { ignoreVary: true } });
registerRoute(
  ({ url }) => pathOf(url).startsWith('assets/'),
  async (options) => withHeaders((await matchPrecache(pathOf(options.url))) ?? (await onDemand.handle(options))),
);
registerRoute(
  ({ url }) => pathOf(url).startsWith('starter/') || getCacheKeyForURL(pathOf(url)),
  ({ request, url }) => latest(request, pathOf(url)),
);
