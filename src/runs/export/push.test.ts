import { afterEach, beforeEach, expect, test } from 'vitest';
import { refusalOf } from '../../model/testing/refusal.ts';
import type { Progress } from '../../rl/events.ts';
import { pushFiles, type Pushed, type PushTarget } from './push.ts';
import { PART_BYTES, READ_TOKEN, serveUploads, WRITE_TOKEN, type UploadHub } from './testing/local-hub.ts';

const ID = 'me/model';
/** No two parts are alike. */
const LARGE = Buffer.from(Uint32Array.from({ length: (3 * PART_BYTES) / 4 + 5 }, (_, index) => index).buffer);
const FILES = {
  'README.md': Buffer.from('# Mine'),
  'config.json': Buffer.from('{}'),
  'small.safetensors': Buffer.from('few'),
  'model.gguf': LARGE,
};

let hub: UploadHub;
beforeEach(async () => void (hub = await serveUploads()));
afterEach(() => hub.close());

function push(
  target: Partial<PushTarget> = {},
  onProgress: (progress: Progress) => void = () => undefined,
): Promise<Pushed> {
  const files = Object.entries(FILES).map(([path, bytes]) => ({
    path,
    content: new Blob([bytes]),
    size: bytes.length,
  }));
  return pushFiles(files, { id: ID, endpoint: hub.url, token: WRITE_TOKEN, isPublic: false, ...target }, onProgress);
}

function expectArrived(): void {
  const { files } = hub.repos.get(ID)!;
  expect([...files.keys()]).toEqual(Object.keys(FILES));
  for (const [path, bytes] of Object.entries(FILES)) expect(files.get(path)!.equals(bytes), path).toBe(true);
}

const sent = (part: string): number =>
  hub.heard.filter(({ host, path }) => host === 'store' && path.includes(`/${part}?`)).length;

test('uploads a large file in parts, to a private repository, and shows the token to the Hub alone', async () => {
  const heard: Progress[] = [];
  expect(await push({}, (progress) => heard.push(progress))).toEqual({ url: `${hub.url}/${ID}`, isPublic: false });
  expectArrived();
  expect(hub.repos.get(ID)?.isPrivate).toBe(true);
  expect(['whole', '1', '4', '5'].map(sent)).toEqual([1, 1, 1, 0]);
  for (const { host, authorization } of hub.heard)
    expect(authorization).toBe(host === 'hub' ? `Bearer ${WRITE_TOKEN}` : undefined);
  expect(heard.at(-1)).toMatchObject({ phase: 'uploading', done: LARGE.length + 3 });
});

test.each(['/repos/create', '/preupload/', '/objects/batch', '/whole?', '/2?', '/complete', '/commit/'])(
  'outlasts a cut and a 503 at %s',
  async (step) => {
    const faults: ('cut' | number)[] = ['cut', 503];
    hub.fault = ({ path }) => (path.includes(step) ? faults.shift() : undefined);
    await push();
    expectArrived();
    expect(faults).toEqual([]);
    expect(sent('1')).toBe(1);
  },
);

test('commits nothing while a part cannot arrive, and then sends only what is missing', async () => {
  hub.fault = ({ path }) => (path.includes('/2?') ? 'cut' : undefined);
  expect(await refusalOf(push)).toMatch(/the connection to .* failed \(.+\)\. Push again/);
  expect(hub.repos.get(ID)?.files.size).toBe(0);
  hub.fault = undefined;
  await push();
  expectArrived();
  expect(sent('whole')).toBe(1);
});

test.each([
  ['hf_revoked', /refused the token \(HTTP 401: Invalid token …\)/],
  [READ_TOKEN, /refused the token \(HTTP 403: You have read access only\)/],
  ['', /needs a Hub token/],
  ['hf_a b', /stray character/],
])('says that the token "%s" is refused, and does not repeat it', async (token, message) => {
  const refusal = await refusalOf(() => push({ token }));
  expect(refusal).toMatch(message);
  expect(refusal).not.toContain('hf_');
  expect(hub.repos.size).toBe(0);
});

test("does not blame the token for the store's refusal, or show a signed address", async () => {
  hub.fault = ({ host }) => (host === 'store' ? 403 : undefined);
  expect(await refusalOf(push)).toBe(`${ID}: the upload to ${hub.url} failed (HTTP 403: Not now).`);
});

test('puts nothing in a public repository unless asked to', async () => {
  hub.repos.set(ID, { isPrivate: false, files: new Map() });
  expect(await refusalOf(push)).toContain('exists and is public');
  expect(hub.heard.map(({ path }) => path).join()).not.toContain('preupload');
  expect(await push({ isPublic: true })).toMatchObject({ isPublic: true });
  expectArrived();
});

test('writes with a token that may make no repository, and leaves a private one private', async () => {
  hub.repos.set(ID, { isPrivate: true, files: new Map() });
  hub.fault = ({ path }) => (path === '/api/repos/create' ? 403 : undefined);
  expect(await push({ isPublic: true })).toMatchObject({ isPublic: false });
  expectArrived();
});

test('puts no merged model beside an adapter', async () => {
  hub.repos.set(ID, { isPrivate: true, files: new Map([['adapter_config.json', Buffer.from('{}')]]) });
  expect(await refusalOf(push)).toContain("another model's adapter_config.json");
});

test('stops when asked, though the store is silent', async () => {
  const [controller, reason] = [new AbortController(), new Error('Enough')];
  hub.fault = ({ host }) => (host === 'store' ? (controller.abort(reason), 'stall') : undefined);
  await expect(push({ signal: controller.signal })).rejects.toBe(reason);
  expect(hub.repos.get(ID)?.files.size).toBe(0);
});
