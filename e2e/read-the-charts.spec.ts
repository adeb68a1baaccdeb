import { csvOf, svgOf } from './support/charts.ts';
import { trainConfig } from './support/library.ts';
import { madeUpStep, madeUpZip } from './support/made-up-run.ts';
import { expect, test } from './support/test.ts';

const STEPS = 300;

test('every chart downloads, and the sliders smooth and replay', async ({ studio, page }) => {
  await studio.drop(await madeUpZip('ward', { steps: STEPS }));
  const norms = Array.from({ length: STEPS }, (_, index) => madeUpStep(index + 1, STEPS).metrics.grad_norm);
  expect((await csvOf(studio.chart('Gradient norm'))).map(({ grad_norm }) => Number(grad_norm))).toEqual(norms);

  const charts = await page
    .getByRole('figure')
    .filter({ has: studio.button('Download SVG') })
    .all();
  expect(charts.length).toBeGreaterThan(10);
  for (const chart of charts) {
    const title = await chart.getByRole('heading').innerText();
    const { text, colouredShapes } = await svgOf(chart);
    expect(text).toContain(title);
    expect(colouredShapes, title).toBeGreaterThan(0);
    expect((await csvOf(chart)).length, title).toBeGreaterThan(0);
  }
  const answers = (await csvOf(studio.chart('Mass on each answer'))).map(({ answer }) => answer);
  expect(answers).toContain("'=1+1");
  const bars = studio.chart('Mass on each answer').getByRole('listitem').filter({ hasText: 'Influenza' });
  await expect(bars.locator('circle + text')).toHaveText([/^\d+%$/, /^\d+%$/]);

  const lines = (): Promise<string> => studio.chart('Entropy').locator('.chart-plot').innerHTML();
  const before = await lines();
  await page.getByLabel('Smoothing').press('End');
  await expect.poll(lines).not.toBe(before);

  await page.getByRole('slider', { name: 'Replay' }).fill('4');
  await expect(studio.chart('Reliability')).toContainText('step 40');
  const bins = await csvOf(studio.chart('Reliability'));
  expect(bins.find(({ series }) => series === 'step 40')?.count).toBe('41');
});

test('runs are overlaid, beside the settings that differ', async ({ studio, page }) => {
  await studio.drop(await madeUpZip('slow', { steps: 100 }));
  await studio.drop(await madeUpZip('fast', { steps: 200, seed: 1, config: { learning_rate: 0.02 } }));
  await expect(page.getByRole('heading', { name: 'fast' })).toBeVisible();
  await page.getByLabel('Compare slow').check();
  const differing = page.getByRole('table', { name: 'Settings that differ' });
  await expect(differing.getByRole('rowheader')).toContainText(['learning_rate']);
  await page.getByLabel('Add a chart').selectOption('loss');
  const rows = await csvOf(studio.chart('Loss'));
  expect(rows).toHaveLength(200);
  expect([rows[49].fast, rows[49].slow, rows[150].slow]).toEqual([
    String(madeUpStep(50, 200, 1).metrics.loss),
    String(madeUpStep(50, 100).metrics.loss),
    '',
  ]);
  await studio.audit('compare');
});

test('a run that is not learning says why, and its remedy reaches the form', async ({ studio, page }) => {
  await studio.drop(await madeUpZip('cut-off', { steps: 40, metrics: () => ({ 'completions/clipped_ratio': 0.8 }) }));
  await expect(page.getByText('Completions are truncated')).toBeVisible();
  await studio.audit('diagnosis');
  await studio.button('Use in a new run').click();
  await expect(studio.button('Train')).toBeVisible();
  expect(await trainConfig(studio)).toMatchObject({ max_completion_length: 64 });
});
