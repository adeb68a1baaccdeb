/** Installs the last commit into empty folders, from a git URL and from `npm pack`, and uses each as the docs say. */
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium, type Page } from '@playwright/test';
import { build, createServer, preview } from 'vite';
import { launchOptions, SWIFTSHADER } from '../e2e/support/browser.ts';
import { mean } from '../src/base/statistics.ts';
import { packagePath } from '../src/cli/paths.ts';
import { say } from '../src/cli/terminal.ts';

const SHORT_RUN = ['max_steps=2', 'per_device_train_batch_size=16', 'eval_sample_size=4'].flatMap((each) => [
  '--set',
  each,
]);
const ROLLOUT = 'node_modules/.bin/rollout';
const REPLY = /<answer1> [A-Z]\w+/;
/** CI runs this at the lowest priority, beside the tests. */
const PATIENCE_MILLISECONDS = 20 * 60_000;

/** What `npm run` puts in the environment would make the new folder inherit this checkout's settings. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_(local_prefix|onnx))/.test(name)),
);

function run(cwd: string, program: string, ...args: string[]): string {
  return execFileSync(program, args, {
    cwd,
    env,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: PATIENCE_MILLISECONDS,
  });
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

/** Strictly, against the installed types. */
function compile(folder: string, ...args: string[]): void {
  const options = ['--strict', '--skipLibCheck', '--module', 'nodenext', '--target', 'es2023'];
  run(folder, process.execPath, packagePath('node_modules/typescript/bin/tsc'), ...options, ...args);
}

/** The example in the docs, compiled and run. */
function checkLibrary(folder: string): void {
  const example = /```ts\n(.*?)```/s.exec(readFileSync(packagePath('docs/verifiable-rl.md'), 'utf8'))![1];
  const misuse = '// @ts-expect-error The types must be more than `any`.\nconst wrong: string = probability;\n';
  writeFileSync(join(folder, 'example.mts'), `${example}${misuse}console.log(probability);\n`);
  compile(folder, 'example.mts');
  const probability = Number(run(folder, process.execPath, 'example.mjs'));
  assert.ok(probability > 0 && probability < 1, `The example gave ${probability}.`);
}

/** What either example shows: a line for each step, and then a reply. */
function checkLearning(output: string): void {
  const rewards = [...output.matchAll(/^step \d+: reward (\S+)$/gm)].map(([, reward]) => Number(reward));
  assert.ok(rewards.length === 20 && mean(rewards.slice(-5)) > mean(rewards.slice(0, 2)) + 0.25, output);
  assert.match(output, REPLY);
}

/** It would not end if a call kept the process alive. */
const ON_NODE = `
  import assert from 'node:assert/strict';
  import { readdirSync } from 'node:fs';
  import { exportModel } from 'rollout-studio';
  import { usePackage } from './use-package.js';

  await usePackage(async (model) => {
    await exportModel({ model, format: 'adapter', output: 'exported' });
    return readdirSync('exported').join();
  });
  assert.deepEqual(process.eventNames().filter((name) => /^SIG/.test(name)), []);
  assert.equal(process.exitCode, undefined);
`;

function checkOnNode(folder: string): void {
  compile(folder, '--allowJs', '--checkJs', '--outDir', 'compiled', 'train.js', 'use-package.ts');
  checkLearning(run(folder, process.execPath, 'train.js'));
  writeFileSync(join(folder, 'compiled/main.js'), ON_NODE);
  run(folder, process.execPath, 'compiled/main.js');
}

/** Added to the example's page. */
const ON_PAGE = `
  <script type="module">
    import { exportModel } from 'rollout-studio';
    import { runCodeWithConsent, usePackage } from '../use-package.ts';

    const zipped = async (model) => (await exportModel({ model, format: 'adapter' })).text();
    Object.assign(window, { runCodeWithConsent, usePackage: () => usePackage(zipped) });
  </script>
`;

const OWN_WORKER = `
  import { generate } from 'rollout-studio';

  const replies = generate({ model: 'starter', prompt: 'A child has a fever.', config: { temperature: 0 } });
  replies.then(([{ text }]) => postMessage(text), (error) => postMessage(error.stack));
`;

async function visit(url: string, work: (page: Page) => Promise<void>): Promise<void> {
  const browser = await chromium.launch(launchOptions(SWIFTSHADER));
  try {
    const page = await browser.newPage();
    page.setDefaultTimeout(PATIENCE_MILLISECONDS);
    await page.goto(url);
    const crash = page.waitForEvent('pageerror').then((error) => Promise.reject(error));
    await Promise.race([work(page), crash]);
  } finally {
    await browser.close();
  }
}

/** Under a Vite that has no config: the example as it is built, and the other checks as they are served in development. */
async function checkInChromium(folder: string): Promise<void> {
  const config = { root: join(folder, 'web'), configFile: false, logLevel: 'error' } as const;
  appendFileSync(join(config.root, 'index.html'), ON_PAGE);
  await build(config);
  const site = await preview({ ...config, preview: { port: 0 } });
  await visit(site.resolvedUrls!.local[0], async (page) => {
    await page.getByRole('button', { name: 'Train' }).click();
    checkLearning(await page.getByText(REPLY).innerText());
    await page.evaluate('runCodeWithConsent()');
  }).finally(() => site.close());

  writeFileSync(join(config.root, 'own.js'), OWN_WORKER);
  const server = await (await createServer({ ...config, server: { port: 0 } })).listen();
  await visit(server.resolvedUrls!.local[0], async (page) => {
    await page.evaluate('usePackage()');
    const reply = await page.evaluate(
      () =>
        new Promise<string>((resolve) => {
          new Worker('/own.js', { type: 'module' }).onmessage = ({ data }: MessageEvent<string>) => resolve(data);
        }),
    );
    assert.match(reply, REPLY);
  }).finally(() => server.close());
}

async function checkExamples(folder: string): Promise<void> {
  const began = performance.now();
  run(folder, 'npm', 'pkg', 'set', 'type=module');
  cpSync(join(folder, 'node_modules/rollout-studio/examples'), folder, { recursive: true });
  cpSync(packagePath('scripts/use-package.ts'), join(folder, 'use-package.ts'));
  checkOnNode(folder);
  await checkInChromium(folder);
  say(`Ran the examples, on Node and in Chromium, in ${Math.round((performance.now() - began) / 1000)} s.`);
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
  await checkExamples(join(root, 'from-pack'));
  await checkInstall(join(root, 'from-git'), `git+${pathToFileURL(clone).href}`);
} finally {
  rmSync(root, { recursive: true, force: true });
}
