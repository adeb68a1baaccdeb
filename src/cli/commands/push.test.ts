import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { serveUploads, WRITE_TOKEN } from '../../runs/export/testing/local-hub.ts';
import { RunWorkspace, SMALL_RUN } from '../../runs/testing.ts';
import { exportModel } from '../export-folder.ts';

const workspace = new RunWorkspace();
const hub = await serveUploads();
afterAll(() => hub.close());

mkdirSync(workspace.path('home'));
const home = { HOME: workspace.path('home'), XDG_CACHE_HOME: workspace.path('home') };
const options = { env: { ...home, HF_ENDPOINT: hub.url, HF_TOKEN: WRITE_TOKEN } };
const { model } = await workspace.train('run', {
  preset: 'starter',
  config: { ...SMALL_RUN, max_steps: 0, eval_sample_size: 0 },
});

test("exports a GGUF, and uploads it with its card but none of the user's own files", async () => {
  for (const name of ['README.md', '.env', 'patients.csv']) workspace.write(`out/${name}`, 'Mine');
  const exported = await workspace.succeeds([
    'export',
    '--run',
    'run',
    '--format',
    'gguf',
    '--dtype',
    'Q8_0',
    '--output',
    'out',
  ]);
  expect(exported.stderr).toMatch(/Rounding to Q8_0 moved the weights by 0\.\d+%/);

  const { stdout, stderr } = await workspace.succeeds(['push', 'out', '--repo', 'me/gguf'], options);
  expect(stdout).toBe(`${hub.url}/me/gguf\n`);
  expect(stderr).toContain('stay here: .env, README.md, patients.csv.');
  expect(stderr).not.toContain(WRITE_TOKEN);
  expect(readdirSync(home.HOME)).toEqual([]);
  const { isPrivate, files } = hub.repos.get('me/gguf')!;
  expect([isPrivate, ...files.keys()]).toEqual([true, 'README.md', 'Modelfile', 'model.gguf', 'rollout_studio.json']);
  expect(files.get('README.md')?.toString()).toBe(workspace.text('out/MODEL_CARD.md'));
  expect(files.get('model.gguf')?.equals(readFileSync(workspace.path('out/model.gguf')))).toBe(true);
});

test("uploads a starter's adapter with the base that its card loads, in public if asked", async () => {
  await exportModel(workspace.host, { model, format: 'adapter', output: workspace.path('adapter') });
  await workspace.succeeds(['push', 'adapter', '--repo', 'me/adapter', '--public'], options);
  const { isPrivate, files } = hub.repos.get('me/adapter')!;
  const written = readdirSync(workspace.path('adapter'), { recursive: true }).filter((name) => name !== 'base');
  expect([isPrivate, ...[...files.keys()].sort()]).toEqual([false, ...written.sort()]);
  expect(files.get('README.md')?.toString()).toContain('base = "base"');
  await workspace.refuses(['push', 'adapter', '--repo', 'me/adapter'], /is public.* add --public/, options);
});

test("asks the Hub nothing for a run's own folders, or with no token", async () => {
  const asked = hub.heard.length;
  await workspace.refuses(['push', 'run', '--repo', 'me/x'], /a run's folder/, options);
  await workspace.refuses(['push', 'run/final', '--repo', 'me/x'], /hashes/, options);
  await workspace.refuses(['push', 'run', '--repo', 'me/x'], /Set HF_TOKEN/, { env: { ...options.env, HF_TOKEN: '' } });
  expect(hub.heard).toHaveLength(asked);
});
