import { appendFileSync, cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { CONTENT_POLICY } from '../src/base/content-policy.ts';
import { serveFolder } from '../src/cli/static-server.ts';
import { Studio, TINY_RUN } from './support/studio.ts';
import { expect, repoPath, test } from './support/test.ts';

test.use({ preset: null });

test('the first load is small, and no script but its own runs', async ({ studio, page }) => {
  // The device's speed is measured later, once, when the page is idle. A slow machine would count that code too.
  await expect(page.getByRole('group', { name: 'Estimate' })).toContainText('About', { timeout: 120_000 });
  studio.requests.length = 0;
  await page.reload();
  await expect(studio.button('Add a reward')).toBeVisible();
  await expect(page.locator('.status-adapter[data-kind]')).toBeVisible();
  await expect(page.getByRole('group', { name: 'Estimate' })).toContainText('of memory');
  await page.waitForLoadState('networkidle');
  const scripts = new Set(studio.requests.map((url) => new URL(url).pathname).filter((path) => path.endsWith('.js')));
  expect([...scripts].join()).toContain('studio.worker');
  const bytes = [...scripts].reduce((total, path) => total + gzipSync(readFileSync(repoPath(`dist${path}`))).length, 0);
  console.log(`The first load has ${bytes} bytes of gzipped JavaScript.`);
  expect(bytes).toBeLessThan(400_000);

  await page.addScriptTag({ content: 'document.title = "ran"' }).catch(() => undefined);
  await expect(page).not.toHaveTitle('ran');
});

test('a link carries the settings, and no code', async ({ studio, page, context }) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await page.getByLabel('Preset').selectOption('starter-rlpr');
  await studio.setYaml({ max_steps: 7 });
  await studio.button('Copy a link to these settings').click();
  await expect(page.getByText('The link is copied')).toBeVisible();
  const link = await page.evaluate(() => navigator.clipboard.readText());
  expect(link).toMatch(/\/app\/#train\?preset=starter-rlpr&max_steps=7$/);

  const other = await context.newPage();
  await other.goto(`${link}&custom_rewards=${encodeURIComponent('{"mine": "() => 1"}')}`);
  await expect(other.getByText(/came from a link.*Left out: custom_rewards/)).toBeVisible();
  await expect(other.getByLabel('Preset')).toHaveValue('starter-rlpr');
  await expect(other.getByLabel('YAML settings')).toHaveValue('max_steps: 7');
  await new Studio(other).audit('link');
});

test.describe('after one visit', () => {
  test.use({ serviceWorkers: 'allow' });

  test('the site trains under a sub-path with no network, and exports for a cluster', async ({ page, context }) => {
    const refusals: string[] = [];
    page.on('console', (message) => /Content Security Policy/i.test(message.text()) && refusals.push(message.text()));
    const server = await serveFolder(repoPath('.'), 0);
    await page.goto(`${server.url}dist/app/`);
    await page.evaluate(() => navigator.serviceWorker.ready.then(() => undefined));
    await server.close();
    await context.setOffline(true);
    await page.reload();

    const studio = new Studio(page);
    await studio.choosePreset('starter');
    await studio.setYaml({ ...TINY_RUN, beta: 0.01 });
    await studio.button('Train').click();
    await studio.finished();
    await expect(studio.chart('Gradient norm').locator('circle')).toHaveCount(2);

    await studio.button('Export').click();
    await studio.button(/^Continue on a cluster/).click();
    await expect(page.getByRole('dialog')).toContainText('The KL term is measured from the exported weights');
    await studio.audit('cluster');
    const { name, contents, config } = await studio.downloaded(studio.button('Download the folder'));
    expect(name).toBe('starter-1-step-2-trl.zip');
    expect(config.beta).toBe(0.01);
    expect(Object.keys(contents)).toEqual(
      expect.arrayContaining([
        ...['train.py', 'studio/__init__.py', 'accelerate/gpus.yaml', 'requirements.txt', 'data/train.parquet'],
        ...['weights/README.md', 'weights/adapter_model.safetensors', 'base/model.safetensors'],
      ]),
    );
    expect(refusals).toEqual([]);
  });

  test("an update shows at once, and drops the old version's files when its tabs have closed", async ({
    context,
  }, info) => {
    const site = info.outputPath('site');
    cpSync(repoPath('dist/app'), site, { recursive: true });
    writeFileSync(join(site, 'assets/on-demand.js'), '');
    const server = await serveFolder(site, 0);
    const old = await context.newPage();
    await old.goto(server.url);
    await old.waitForFunction(() => navigator.serviceWorker.controller);
    await old.evaluate(async (scope) => {
      await fetch('assets/on-demand.js');
      for (const owner of [scope, `${scope}other/`]) await caches.open(`rollout-studio ${owner} 0123`);
    }, server.url);
    const kept = (page: typeof old): Promise<string[]> => page.evaluate(() => caches.keys());
    const [precache, runtime] = ['precache-v2', 'runtime'].map((kind) => `rollout-studio-${kind}-${server.url}`);
    await expect.poll(() => kept(old)).toContain(runtime);

    appendFileSync(join(site, 'index.html'), '<p id="updated"></p>');
    appendFileSync(join(site, 'service-worker.js'), '\n// updated');
    await old.reload();
    await expect(old.locator('#updated')).toBeAttached();
    await old.evaluate(async () => void (await (await navigator.serviceWorker.ready).update()));
    await expect
      .poll(() => old.evaluate(async () => (await navigator.serviceWorker.ready).waiting?.state))
      .toBe('installed');
    await server.close();
    expect(await old.evaluate(async () => (await fetch('assets/on-demand.js')).status)).toBe(200);
    // As from a host that sets no headers.
    const policy = old.evaluate(async (name) => {
      await (await caches.open(name)).put('assets/bare.js', new Response(''));
      return (await fetch('assets/bare.js')).headers.get('Content-Security-Policy');
    }, runtime);
    expect(await policy).toBe(CONTENT_POLICY);

    const [worker] = context.serviceWorkers().slice(-1);
    await old.close();
    await expect
      .poll(() => worker.evaluate(() => caches.keys()))
      .toEqual([precache, `rollout-studio ${server.url}other/ 0123`]);
  });

  test('another app that takes the address is left alone', async ({ page }, info) => {
    const site = info.outputPath('site');
    cpSync(repoPath('dist/app'), site, { recursive: true });
    const server = await serveFolder(site, 0);
    await page.goto(server.url);
    await page.waitForFunction(() => navigator.serviceWorker.controller);
    writeFileSync(join(site, 'index.html'), '<title>Another app</title>');
    await page.reload();
    await expect(page).toHaveTitle('Another app');
    expect(await page.evaluate(() => navigator.serviceWorker.getRegistrations())).toEqual([]);
    await server.close();
  });
});
