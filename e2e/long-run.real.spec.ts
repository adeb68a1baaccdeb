/** Charts at 100,000 steps. It prints how long Chromium's frames take, and asserts only what is drawn. */
import type { Page } from '@playwright/test';
import { csvOf } from './support/charts.ts';
import { madeUpZip } from './support/made-up-run.ts';
import { expect, test } from './support/test.ts';

const STEPS = 100_000;
const SPIKE = { step: 54_321, height: 50 };
const MOVES = 60;

async function timeFrames(page: Page, what: string, move: (index: number) => Promise<void>): Promise<void> {
  const watch = await page.evaluateHandle(() => {
    const seen = { gaps: [] as number[], isOn: true };
    const frame = (before: number) => (now: number) => {
      seen.gaps.push(now - before);
      if (seen.isOn) requestAnimationFrame(frame(now));
    };
    requestAnimationFrame((now) => requestAnimationFrame(frame(now)));
    return seen;
  });
  for (let index = 0; index < MOVES; index++) await move(index);
  const gaps = await watch.evaluate((seen) => ((seen.isOn = false), seen.gaps.sort((a, b) => a - b)));
  const at = (share: number): string => gaps[Math.floor(share * (gaps.length - 1))].toFixed(0);
  console.log(`${what}: frames of ${at(0.5)} ms at the median, ${at(0.95)} at the 95th centile, ${at(1)} at most.`);
}

test('charts of 100,000 steps keep a spike, and follow the pointer', async ({ studio, page }) => {
  const metrics = ({ step }: { step: number }): Record<string, number> =>
    step === SPIKE.step ? { grad_norm: SPIKE.height } : {};
  const zip = await madeUpZip('long', { steps: STEPS, metrics });
  const chart = studio.chart('Gradient norm');
  const dropped = Date.now();
  await studio.drop(zip);
  await expect(chart.locator('svg text', { hasText: /^[56]0$/ })).toBeAttached({ timeout: 300_000 });
  console.log(`Imported and drawn in ${Date.now() - dropped} ms.`);
  const reloaded = Date.now();
  await page.reload();
  await expect(chart.locator('svg text').first()).toBeAttached();
  console.log(`Opened again in ${Date.now() - reloaded} ms.`);
  await page.waitForTimeout(2000);

  const sweep = async (name: string, target = page.getByRole('slider', { name })): Promise<void> => {
    const { x, y, width, height } = (await target.boundingBox())!;
    await page.mouse.move(x + width / 2, y + height / 2);
    await page.mouse.down();
    await timeFrames(page, name, (index) => page.mouse.move(x + (width * (index + 0.5)) / MOVES, y + height / 2));
    await page.mouse.up();
  };
  await sweep('Pointing', studio.chart('Rewards').locator('.chart-plot'));
  await sweep('Smoothing');
  await sweep('Replay');
  await timeFrames(page, 'Scrolling', (index) => page.mouse.wheel(0, index < MOVES / 2 ? 30 : -30));

  const rows = await csvOf(chart);
  expect([rows.length, Number(rows[SPIKE.step - 1].grad_norm)]).toEqual([STEPS, SPIKE.height]);
});
