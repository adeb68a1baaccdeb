import { cpSync } from 'node:fs';
import { afterEach, expect, it, vi } from 'vitest';
import { openModel } from '../model/pretrained.ts';
import { modelFiles } from './models.ts';
import { packagePath } from './paths.ts';
import { serveFolder } from './static-server.ts';
import { Workspace } from './testing.ts';

const workspace = new Workspace();
afterEach(() => vi.unstubAllEnvs());

it('downloads from HF_ENDPOINT once, and then needs no server', async () => {
  cpSync(packagePath('python/fixtures/llama/model'), workspace.path('hub/owner/tiny/resolve/v2'), { recursive: true });
  const hub = await serveFolder(workspace.path('hub'), 0);
  vi.stubEnv('HF_ENDPOINT', hub.url).stubEnv('HF_TOKEN', '').stubEnv('XDG_CACHE_HOME', workspace.path('cache'));
  const downloaded = await openModel(modelFiles('owner/tiny', 'v2')).finally(() => hub.close());

  expect((await openModel(modelFiles('owner/tiny', 'v2'))).architecture).toEqual(downloaded.architecture);
  await expect(openModel(modelFiles('owner/tiny', 'main'))).rejects.toThrow('is not cached');
});

it('refuses a name that is no folder and no Hub id', () => {
  expect(() => modelFiles('./absent')).toThrow('./absent: no such folder');
  expect(() => modelFiles(workspace.write('model.safetensors', ''))).toThrow('this is a file');
});
