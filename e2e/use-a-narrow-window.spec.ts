import { jsonLines, scratchFile } from './support/files.ts';
import { madeUpZip } from './support/made-up-run.ts';
import { expect, repoPath, test } from './support/test.ts';

test.use({ preset: null, viewport: { width: 720, height: 500 } });

test("a YAML's report stays apart, an import's result is in view, and the keyboard keeps its place", async ({
  studio,
  page,
}) => {
  await studio.drop(repoPath('e2e/fixtures/large-model.yaml'));
  const report = page.getByRole('dialog');
  await expect(studio.button('Switch to SmolLM2-135M')).toBeVisible();
  for (const width of [640, 800, 1000, 720]) {
    await page.setViewportSize({ width, height: 500 });
    const spilt = report
      .locator('.report-column')
      .evaluateAll((columns) => columns.map(({ scrollWidth, clientWidth }) => scrollWidth - clientWidth));
    expect(await spilt, `at ${width} px`).toEqual([0, 0]);
  }
  if (process.env.SHOTS) await studio.audit('narrow-report');
  await page.setViewportSize({ width: 720, height: 500 });
  await studio.button('Do not use this file').click();

  await studio.drop(scratchFile('empty.jsonl', ''));
  await expect(studio.error).toBeInViewport();
  await studio.drop(scratchFile('sums.jsonl', jsonLines([{ prompt: '1 + 1?', answer: '2' }])));
  const heading = page.getByRole('heading', { name: 'sums.jsonl' });
  await expect(heading).toBeInViewport();

  await studio.button('Back to the Library').press('Enter');
  await expect(studio.button('Inspect sums.jsonl')).toBeFocused();
  await page.keyboard.press('Enter');
  await expect(heading).toBeFocused();

  await studio.drop(await madeUpZip('ward', { steps: 10 }));
  await expect(page.getByRole('heading', { name: 'ward' })).toBeInViewport();
});

test('Train is in view in one column, and the status bar stays at the foot of a short screen', async ({
  studio,
  page,
}) => {
  await page.setViewportSize({ width: 640, height: 800 });
  await expect(studio.button('Train')).toBeInViewport({ ratio: 1 });
  await studio.open('Runs');
  const { y, height } = (await page.locator('.status-bar').boundingBox())!;
  expect(y + height).toBeCloseTo(800, 0);
});
