import { availableParallelism } from 'node:os';
import { missedBars } from '../scripts/starter/verdict.ts';
import { serveFolder } from '../src/cli/static-server.ts';
import { launchOptions, NO_WEBGPU } from './support/browser.ts';
import { watchLongTasks } from './support/long-tasks.ts';
import { Studio, TINY_RUN } from './support/studio.ts';
import { expect, repoPath, test } from './support/test.ts';

test.use({
  launchOptions: launchOptions(NO_WEBGPU),
  userAgent: 'Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36',
});

const ALL_CORES = `CPU, ${Math.min(availableParallelism(), 16)} thread`;

test('with no WebGPU, one click trains the starter on the CPU, and the page says how to use a card', async ({
  studio,
  page,
}) => {
  await expect(page.getByRole('contentinfo')).toContainText(ALL_CORES);
  await studio.button('Use a graphics card').click();
  await expect(page.getByRole('dialog')).toContainText('chrome://flags/#enable-vulkan');
  await studio.audit('card-help');
  await studio.button('Close').click();

  const longestTask = await watchLongTasks(page);
  const clicked = Date.now();
  await studio.button('Train').click();
  await studio.finished({ timeout: 300_000 });
  console.log(`The run took ${Date.now() - clicked} ms, and the page's longest task ${await longestTask()} ms.`);
  expect(await longestTask()).toBeLessThan(1500);
  const { metrics } = await studio.export('PEFT adapter');
  expect(
    missedBars({ preset: 'starter', seed: 42, rolloutsPerStep: 128, start: metrics[0], end: metrics.at(-1)! }),
  ).toEqual([]);
});

test("unloading the Playground ends its threads, since nothing else gives WebAssembly's memory back", async ({
  studio,
  page,
}) => {
  const form = page.getByRole('form', { name: 'Playground' });
  const threads = (): number => page.workers().filter((worker) => /playground|helper/.test(worker.url())).length;
  await studio.open('Playground');
  await form.getByRole('textbox', { name: 'Prompt', exact: true }).fill('A child has a cough.');
  for (let round = 0; round < 2; round++) {
    await studio.button('Ask').click();
    await expect(form).toContainText(/Holding .* of memory/);
    expect(threads()).toBeGreaterThan(0);
    await studio.button('Unload').click();
    await expect.poll(threads).toBe(0);
  }
});

test.describe('on a host that sets no headers', () => {
  test.use({ serviceWorkers: 'allow' });

  test('one thread trains at the first visit, and all of them after a reload, to the same weights', async ({
    page,
  }) => {
    const server = await serveFolder(repoPath('dist/app'), 0, {});
    const studio = new Studio(page);
    async function trainedWith(threads: string): Promise<Uint8Array> {
      await expect(page.getByRole('contentinfo')).toContainText(threads);
      await studio.choosePreset('starter');
      await studio.setYaml({ ...TINY_RUN, run_name: `run-${++runs}`, per_device_train_batch_size: 64 });
      await studio.button('Train').click();
      await expect(studio.run).toContainText(`run-${runs}`);
      await studio.finished();
      return (await studio.export('PEFT adapter')).contents['adapter_model.safetensors'];
    }
    let runs = 0;
    await page.goto(server.url);
    const alone = await trainedWith('CPU, 1 thread');
    await page.waitForFunction(() => navigator.serviceWorker.controller);
    await page.reload();
    expect(await page.evaluate(() => crossOriginIsolated)).toBe(true);
    expect(await trainedWith(ALL_CORES)).toEqual(alone);
    await server.close();
  });
});
