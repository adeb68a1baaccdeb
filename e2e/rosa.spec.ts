import { csvOf } from './support/charts.ts';
import { FIRST_STEP, TINY_RUN } from './support/studio.ts';
import { expect, test } from './support/test.ts';

test('ROSA trains, and a wanted distribution becomes its weights as it runs', async ({ studio, page }) => {
  await page.getByLabel('Preset').selectOption('starter-rosa');
  await studio.setYaml({ ...TINY_RUN, max_steps: 500, num_generations_eval: 4 });
  await studio.button('Train').click();
  await expect.poll(() => studio.step(), FIRST_STEP).toBeGreaterThan(0);
  await studio.button('Pause').click();
  await expect(studio.status).toHaveText('Paused');
  const optimum = (await csvOf(studio.chart('Mass on each reward'))).map((row) => Number(row.optimum));
  expect(optimum).toEqual([0.4355, 0.3307, 0.2338].map((mass) => expect.closeTo(mass, 4)));

  const dial = page.getByRole('region', { name: 'Dial the diversity' });
  await dial.getByRole('radio', { name: 'Wanted mass' }).check();
  for (const [k, mass] of [25, 25, 50].entries()) await dial.getByRole('slider').nth(k).fill(String(mass));
  await studio.button('Apply to this run').click();
  await studio.button('Resume').click();
  // In groups of 4, weights go as (1 - mass) to the power of -3.
  await expect(page.getByRole('main')).toContainText(/From step \d+, the weights are 0.186, 0.186, 0.628/);
  await studio.button('Stop').click();
  await expect(studio.status).toHaveText('Stopped');
  const logged = (await studio.export('PEFT adapter')).metrics.map((step) => step['rosa_weight/answer_3']);
  expect([logged[1], logged.at(-1)]).toEqual([expect.closeTo(0.2, 3), expect.closeTo(0.628, 3)]);
  await studio.audit('rosa');

  const landscape = studio.chart('Landscape');
  await landscape.getByLabel('Objective to draw').selectOption('mean');
  await expect(landscape).toContainText('A 0%, B 0%, C 100%: 0.628');
  await landscape.getByLabel('Objective to draw').selectOption('max');
  await landscape.locator('.chart-plot').hover();
  await expect(landscape.locator('.landscape-reading')).toHaveText(/^A \d+.*: 0\.\d{3}$/);
});
