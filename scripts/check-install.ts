/** Installs the last commit into empty folders, from a git URL and from `npm pack`, and uses each as the docs say. */
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { packagePath } from '../src/cli/paths.ts';
import { say } from '../src/cli/terminal.ts';

const SHORT_RUN = ['max_steps=2', 'per_device_train_batch_size=16', 'eval_sample_size=4'].flatMap((each) => [
  '--set',
  each,
]);
const ROLLOUT = 'node_modules/.bin/rollout';

/** What `npm run` puts in the environment would make the new folder inherit this checkout's settings. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_(local_prefix|onnx))/.test(name)),
);

function run(cwd: string, program: string, ...args: string[]): string {
  return execFileSync(program, args, { cwd, env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe'] });
}

async function checkServe(folder: string): Promise<void> {
  const server = spawn(ROLLOUT, ['serve', '--port', '0'], { cwd: folder, stdio: ['ignore', 'pipe', 'ignore'] });
  try {
    const [line] = (await once(server.stdout, 'data', { signal: AbortSignal.timeout(60_000) })) as [Buffer];
    const address = line.toString().trim();
    const script = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(address)).text())![1];
    for (const path of [script, 'service-worker.js', 'starter/model.safetensors'])
      assert.equal((await fetch(new URL(path, address), { method: 'HEAD' })).status, 200, path);
  } finally {
    server.kill();
  }
}

function checkTraining(folder: string): void {
  run(folder, ROLLOUT, 'train', '--preset', 'starter', ...SHORT_RUN, '--output', 'run');
  const last = readFileSync(join(folder, 'run/metrics.jsonl'), 'utf8').trim().split('\n').at(-1)!;
  const { step, grad_norm: norm } = JSON.parse(last) as Record<string, number>;
  assert.ok(step === 2 && norm > 0, last);
  run(folder, ROLLOUT, 'export', '--run', 'run', '--format', 'trl', '--output', 'cluster');
  assert.ok(existsSync(join(folder, 'cluster/studio/trainer.py')));
}

/** The example in the docs, compiled strictly against the installed types, and run. */
function checkLibrary(folder: string): void {
  const example = /```ts\n(.*?)```/s.exec(readFileSync(packagePath('docs/verifiable-rl.md'), 'utf8'))![1];
  const misuse = '// @ts-expect-error The types must be more than `any`.\nconst wrong: string = probability;\n';
  writeFileSync(join(folder, 'example.mts'), `${example}${misuse}console.log(probability);\n`);
  const options = ['--strict', '--skipLibCheck', '--module', 'nodenext', '--target', 'es2023', 'example.mts'];
  run(folder, process.execPath, packagePath('node_modules/typescript/bin/tsc'), ...options);
  const probability = Number(run(folder, process.execPath, 'example.mjs'));
  assert.ok(probability > 0 && probability < 1, `The example gave ${probability}.`);
}

async function checkInstall(folder: string, source: string): Promise<void> {
  const began = performance.now();
  mkdirSync(folder);
  run(folder, 'npm', 'init', '--yes');
  run(folder, 'npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', '--allow-git=root', source);
  await checkServe(folder);
  checkTraining(folder);
  checkLibrary(folder);
  say(`Installed and used ${source} in ${Math.round((performance.now() - began) / 1000)} s.`);
}

const root = mkdtempSync(join(tmpdir(), 'rollout-install-'));
try {
  // Packing builds, so it is done in a clone, and this checkout's dist/ is left alone.
  const clone = join(root, 'clone');
  run(root, 'git', 'clone', '--quiet', packagePath('.'), clone);
  symlinkSync(packagePath('node_modules'), join(clone, 'node_modules'));
  const archive = run(clone, 'npm', 'pack', '--silent').trim();
  await checkInstall(join(root, 'from-pack'), join(clone, archive));
  await checkInstall(join(root, 'from-git'), `git+${pathToFileURL(clone).href}`);
} finally {
  rmSync(root, { recursive: true, force: true });
}
