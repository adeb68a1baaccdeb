import { afterAll, expect, it } from 'vitest';
import { CONTENT_POLICY } from '../base/content-policy.ts';
import { serveFolder } from './static-server.ts';
import { Workspace } from './testing.ts';

const workspace = new Workspace();
workspace.write('site/index.html', 'home');
workspace.write('site/assets/a b.js', 'code');
workspace.write('site-private/secret.txt', 'secret');
const server = await serveFolder(workspace.path('site'), 0);
afterAll(() => server.close());

it.each([
  ['?preset=starter', 'text/html', 'home'],
  ['assets/a%20b.js', 'text/javascript', 'code'],
])('serves /%s', async (path, type, body) => {
  const response = await fetch(server.url + path);
  expect(response.headers.get('content-type')).toContain(type);
  expect(await response.text()).toBe(body);
});

it.each(['starter/config.json', 'assets', '..%2Fsite-private/secret.txt', '%E0', 'index.html%00'])(
  'has nothing at /%s',
  async (path) => expect((await fetch(server.url + path)).status).toBe(404),
);

it('sends the content policy, and has browsers ask again for each file', async () => {
  expect(Object.fromEntries((await fetch(server.url)).headers)).toMatchObject({
    'content-security-policy': CONTENT_POLICY,
    'x-content-type-options': 'nosniff',
    'cache-control': 'no-cache',
  });
});

it('serves a file that was written after it started', async () => {
  workspace.write('site/assets/new.js', 'new');
  expect(await (await fetch(`${server.url}assets/new.js`)).text()).toBe('new');
});

it.each(['bytes=-2', 'bytes=3-1'])('sends the whole file for the range %s', async (range) => {
  const response = await fetch(server.url, { headers: { range } });
  expect([response.status, await response.text()]).toEqual([200, 'home']);
});

it('only reads', async () => {
  expect((await fetch(server.url, { method: 'POST' })).status).toBe(405);
});
