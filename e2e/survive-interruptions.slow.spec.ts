import { chromium, type BrowserContext } from '@playwright/test';
import { launchOptions, SWIFTSHADER } from './support/browser.ts';
import type { Export } from './support/export.ts';
import { FIRST_STEP, Studio, TINY_RUN } from './support/studio.ts';
import { expect, test } from './support/test.ts';

const RUN = {
  ...TINY_RUN,
  device: 'webgpu',
  max_steps: 40,
  save_steps: 3,
  save_total_limit: 2,
  eval_steps: 8,
  learning_rate: 0.003,
};

/** A browser whose storage is on disk, and outlasts it. */
async function launch(url: string): Promise<{ context: BrowserContext; studio: Studio }> {
  const context = await chromium.launchPersistentContext(test.info().outputPath('profile'), launchOptions(SWIFTSHADER));
  const [page] = context.pages();
  page.on('dialog', (dialog) => void dialog.accept());
  await page.goto(url);
  return { context, studio: new Studio(page) };
}

async function kill(context: BrowserContext): Promise<void> {
  const devtools = await context.browser()!.newBrowserCDPSession();
  const { processInfo } = await devtools.send('SystemInfo.getProcessInfo');
  const closed = context.waitForEvent('close');
  for (const { id } of processInfo) process.kill(id, 'SIGKILL');
  await closed;
}

/** Lets it take a few more steps, with a checkpoint among them. */
async function goOn(studio: Studio, button: 'Train' | 'Resume'): Promise<void> {
  const from = button === 'Train' ? 0 : await studio.step();
  await studio.button(button).click();
  await expect.poll(() => studio.step(), { ...FIRST_STEP, intervals: [50] }).toBeGreaterThan(from + 3);
}

function outcomeOf({ contents, metrics }: Export): unknown {
  return { weights: Buffer.from(contents['adapter_model.safetensors']).toString('base64'), metrics };
}

test('a run that meets every kind of interruption ends just as one that met none', async ({ studio: calm, page }) => {
  await calm.setYaml(RUN);
  await calm.button('Train').click();
  await calm.finished();
  const reference = await calm.export('PEFT adapter');
  expect(reference.metrics).toHaveLength(RUN.max_steps + 1);

  let { context, studio } = await launch(page.url());
  await studio.choosePreset('starter');
  await studio.setYaml(RUN);
  await goOn(studio, 'Train');

  await test.step('a second tab can watch, but neither train nor delete', async () => {
    await studio.button('Pause').click();
    const other = new Studio(await context.newPage());
    await other.page.goto(page.url());
    await expect(other.status).toHaveText('Training in another tab');
    await other.button('Checkpoints').click();
    await expect(other.button('Resume').first()).toBeDisabled();
    await other.button(/^Delete /).click();
    await expect(other.button('Delete')).toBeDisabled();
    await other.page.close();
  });

  await test.step('a reload', async () => {
    await studio.page.reload();
    await expect(studio.status).toHaveText('Interrupted');
    await goOn(studio, 'Resume');
  });

  await test.step('a killed browser', async () => {
    await kill(context);
    ({ context, studio } = await launch(page.url()));
    await expect(studio.status).toHaveText('Interrupted');
  });

  await test.step('a full disk', async () => {
    // Before this browser's first write, after which it would trust its idea of the free space for a while.
    const devtools = await context.newCDPSession(studio.page);
    const { origin } = new URL(page.url());
    const { usage } = await devtools.send('Storage.getUsageAndQuota', { origin });
    await devtools.send('Storage.overrideQuotaForOrigin', { origin, quotaSize: usage + 300_000 });
    await studio.button('Resume').click();
    await expect(studio.error).toContainText(/storage is full.*checkpoint-\d+ is whole/s, FIRST_STEP);
    await studio.audit('full-disk');
    await devtools.send('Storage.overrideQuotaForOrigin', { origin });
    await goOn(studio, 'Resume');
  });

  await test.step('a lost device', async () => {
    await studio.runWorker.evaluate(() => {
      const { value } = Object.getOwnPropertyDescriptor(GPUDevice.prototype, 'pushErrorScope') as { value: never };
      GPUDevice.prototype.pushErrorScope = function (this: GPUDevice) {
        GPUDevice.prototype.pushErrorScope = value;
        this.destroy();
      };
    });
    await expect(studio.page.getByText('The GPU device was lost')).toBeVisible(FIRST_STEP);
  });

  await studio.finished();
  expect(outcomeOf(await studio.export('PEFT adapter'))).toEqual(outcomeOf(reference));
  await context.close();
});
