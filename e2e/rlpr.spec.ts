import { csvOf } from './support/charts.ts';
import { scratchFile } from './support/files.ts';
import { FIRST_STEP, TINY_RUN } from './support/studio.ts';
import { expect, repoPath, test } from './support/test.ts';

test('RLPR trains, and shows what it paid for', async ({ studio, page }) => {
  await page.getByLabel('Preset').selectOption('starter-rlpr');
  await studio.unfold('RLPR');
  await page.getByLabel('Prompt template').fill('No place for the row');
  await expect(studio.error).toContainText('{problem}');
  await page.getByLabel('Prompt template').fill('');
  await expect(studio.error).toBeHidden();
  await studio.setYaml({ ...TINY_RUN, max_steps: 4, filter_ema_start_step: 1, filter_start_step: 2 });
  await studio.button('Train').click();
  await studio.finished();

  const { metrics } = await studio.export('PEFT adapter');
  const steps = metrics.filter(({ step }) => step > 0);
  const drawn = async (chart: string, column: string) =>
    (await csvOf(studio.chart(chart)))
      .map((row) => row[column])
      .filter(Boolean)
      .map(Number);
  expect(await drawn('Probability of the reference', 'rlpr_debiased')).toEqual(steps.map((step) => step.rlpr_debiased));
  expect(await drawn('True accuracy', 'accuracy')).toEqual(steps.map((step) => step.accuracy));
  expect(await drawn('Deviation within groups', 'filter/threshold')).toEqual(
    steps.slice(1).map((step) => step['filter/threshold']),
  );
  const reference = page.getByRole('group', { name: 'The reference after this reasoning' }).first();
  await expect(reference).toHaveText(/^Reference\d+ [\d.]+%[a-z]+ [\d.]+%$/);
  await studio.audit('rlpr');
});

test('labelled responses get a ROC curve for each reward', async ({ studio, page }) => {
  const check = studio.button('Check the rewards');
  await studio.drop(
    scratchFile('bad.jsonl', '{"question": "q", "reference": "a", "responses": [{"text": "a", "correct": "so-so"}]}\n'),
  );
  await page.getByLabel('Model that scores').selectOption('starter:sums');
  await check.click();
  await expect(studio.error).toContainText(/bad\.jsonl, line 1.*must be true or false/);

  await studio.drop(repoPath('public/examples/labelled-sums.jsonl'));
  await page.getByLabel('Judge', { exact: true }).selectOption('starter:sums');
  await check.click();
  const aucOf = (reward: string) =>
    page
      .getByRole('row', { name: new RegExp(`^${reward}`) })
      .getByRole('cell')
      .first();
  await expect(aucOf('Probability reward')).toHaveText(/^(1\.000|0\.9\d\d)$/, FIRST_STEP);
  await expect(aucOf('Rule verifier')).toHaveText('0.711');
  await expect(studio.chart('ROC curves').getByRole('listitem')).toHaveCount(5);
  await studio.audit('reward-check');
});
