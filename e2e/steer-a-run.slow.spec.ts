import type { Page } from '@playwright/test';
import { FIRST_STEP, TINY_RUN, type Studio } from './support/studio.ts';
import { expect, test } from './support/test.ts';

const ENDLESS_RUN = { ...TINY_RUN, max_steps: 10_000, eval_sample_size: 0 };

async function trainUntilStep(studio: Studio, step: number): Promise<void> {
  await studio.button('Train').click();
  await expect.poll(() => studio.step(), FIRST_STEP).toBeGreaterThanOrEqual(step);
}

function warnsBeforeLeaving(page: Page): Promise<boolean> {
  return page.evaluate(() => !dispatchEvent(new Event('beforeunload', { cancelable: true })));
}

/** Stands in for the screen, which a headless browser lacks. Gives a function that counts the locks held on it. */
async function watchWakeLocks(page: Page): Promise<() => Promise<number>> {
  const screen = await page.evaluateHandle(() => {
    const locks = { held: 0 };
    navigator.wakeLock.request = () => {
      locks.held++;
      return Promise.resolve({ release: () => Promise.resolve(void locks.held--) } as WakeLockSentinel);
    };
    return locks;
  });
  return () => screen.evaluate((locks) => locks.held);
}

test('a paused run does no work, and a start that fails or crashes loses nothing', async ({ studio, page }) => {
  await studio.setYaml({ ...ENDLESS_RUN, sft_steps: 2, beta: 0.1 });
  expect(await warnsBeforeLeaving(page)).toBe(false);
  const wakeLocks = await watchWakeLocks(page);
  await trainUntilStep(studio, 2);
  expect(await wakeLocks()).toBe(1);
  await expect(studio.chart('Warm-up loss').locator('circle')).toHaveCount(2);
  await expect(studio.chart('KL divergence').getByRole('listitem')).toHaveText(/KL \d/);
  await expect(page.getByText('This run has no held-out rows')).toBeVisible();
  await expect(studio.chart('Reliability')).toBeHidden();
  await expect(page.getByRole('contentinfo')).toContainText(/Tokens\/s\d.*Memory\d.*Time left\d/);
  expect(await warnsBeforeLeaving(page)).toBe(true);

  await test.step('exporting does not hold up a run, and pausing does', async () => {
    const { metrics } = await studio.export('PEFT adapter');
    await expect.poll(() => studio.step()).toBeGreaterThan(metrics.length);
    await studio.button('Pause').click();
    await page.waitForTimeout(1000);
    const before = await studio.export('PEFT adapter');
    await page.waitForTimeout(3000);
    const after = await studio.export('PEFT adapter');
    expect(after.contents).toEqual(before.contents);
    expect(await wakeLocks()).toBe(0);
    await page.keyboard.press('Shift+Tab');
    await page.keyboard.press('Shift+Tab');
    await expect(studio.button('Resume')).toBeFocused();
    await page.keyboard.press('Enter');
    await expect.poll(() => studio.step()).toBeGreaterThan(after.metrics.length);
    await studio.button('Stop').click();
    await expect(studio.status).toHaveText('Stopped');
  });
  const reached = await studio.step();

  await test.step('a start that fails leaves the last run as it was', async () => {
    await studio.setYaml({ ...TINY_RUN, max_prompt_length: 2 });
    await studio.button('Train').click();
    await expect(studio.error).toContainText('max_prompt_length');
    expect(await studio.step()).toBe(reached);
    expect(await warnsBeforeLeaving(page)).toBe(false);
  });

  await test.step('a crash in the worker ends the run with an error, and its last step is saved', async () => {
    await studio.button('Resume').click();
    await expect.poll(() => studio.step(), FIRST_STEP).toBeGreaterThan(reached);
    await studio.runWorker.evaluate(() => void setTimeout(() => reportError(new Error('simulated fault'))));
    await expect(studio.error).toContainText(/The run failed.*simulated fault/);
    await expect(studio.status).toHaveText('Failed');
    expect((await studio.export('PEFT adapter')).metrics.at(-1)?.step).toBe(await studio.step());
  });
});
