import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { beforeAll, expect, it } from 'vitest';
import manifest from '../package.json' with { type: 'json' };
import { packagePath } from '../src/cli/paths.ts';
import { serveFolder } from '../src/cli/static-server.ts';
import { overrides, runNode, Workspace, type Outcome, type RunOptions } from '../src/cli/testing.ts';
import { bundle } from './bundle.ts';

// Laid out as an installed package: the bundle, with nothing beside it but its run-time dependencies.
const installed = new Workspace();

beforeAll(async () => {
  await bundle({ rollout: packagePath('src/cli/main.ts') }, installed.path('dist/cli'));
  installed.write('dist/app/index.html', 'the app');
  for (const path of ['package.json', 'public/starter'])
    cpSync(packagePath(path), installed.path(path), { recursive: true });
  for (const name of Object.keys(manifest.dependencies)) {
    mkdirSync(installed.path(`node_modules/${name}/..`), { recursive: true });
    symlinkSync(packagePath(`node_modules/${name}`), installed.path(`node_modules/${name}`), 'junction');
  }
});

const rollout = (args: string[], options?: RunOptions): Promise<Outcome> =>
  runNode([installed.path(manifest.bin.rollout), ...args], { cwd: installed.root, ...options });

it('serves the app until it is stopped', async () => {
  let page: Promise<string> | undefined;
  const { code } = await rollout(['serve', '--port', '0'], {
    onOutput(output, child) {
      const url = /http:\S+\n/.exec(output)?.[0].trim();
      if (url)
        page ??= fetch(url)
          .then((response) => response.text())
          .finally(() => child.kill('SIGINT'));
    },
  });
  expect({ code, page: await page }).toEqual({ code: 0, page: 'the app' });
});

it('says that a port is taken', async () => {
  const other = await serveFolder(installed.root, 0);
  const { code, stderr } = await rollout(['serve', '--port', new URL(other.url).port]).finally(() => other.close());
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(/^error: Port \d+ is in use/) });
});

it('loads Parquet, the starter model and its kernels', async () => {
  const columnData = [
    { name: 'problem', data: ['cough', 'fever'] },
    { name: 'answer', data: ['Croup', 'Flu'] },
  ];
  installed.write('rows.parquet', new Uint8Array(parquetWriteBuffer({ columnData })));
  const settings = overrides({ dataset_name: 'rows.parquet', max_steps: 0, per_device_train_batch_size: 16 });
  const { stdout, stderr } = await rollout(['train', '--preset', 'starter', '--output', 'run', ...settings]);
  expect(stdout, stderr).toBe('run/final\n');
});
