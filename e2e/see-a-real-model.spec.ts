import { expect, test } from './support/test.ts';

test.use({ preset: null });

test('a visitor opens a recorded run, which is fetched only then, and stored once', async ({ studio, page }) => {
  const card = studio.button('Recorded: SmolLM2-135M: find the number');
  await expect(card).toBeVisible();
  expect(studio.requests.filter((url) => url.endsWith('.zip'))).toEqual([]);
  for (let visit = 0; visit < 2; visit++) {
    await studio.open('Train');
    await card.click();
    await expect(page.getByText('This run was recorded')).toBeVisible();
    await expect(page.getByRole('list', { name: 'Runs' }).getByRole('listitem')).toHaveText([
      /Recorded · step 40 of 40/,
    ]);
  }
  await expect(studio.chart('Accuracy')).toBeVisible();
  await expect(studio.button(/^(Start again|Rollouts|Debug reward)$/)).toHaveCount(0);
  await studio.audit('recorded-run');
});

test('the recorded run with confidences is set against what its samples know', async ({ studio }) => {
  await studio.button('Recorded: SmolLM2-135M with confidences').click();
  await expect(studio.chart('Held-out Brier score')).toContainText('what its samples know');
  await studio.audit('recorded-confidences');
});

test("Evo-PI's recorded run comes with its principles and its judge's check", async ({ studio, page }) => {
  await studio.button('Recorded: SmolVLM-256M with Evo-PI').click();
  const runs = page.getByRole('list', { name: 'Runs' }).getByRole('listitem');
  await expect(runs).toHaveCount(2);
  await expect(page.getByRole('region', { name: 'Judge check' })).toContainText(/AUC 0\.\d+.*Only says yes/);
  await expect(page.getByText('Describe what is visible').first()).toBeVisible();
  await studio.audit('recorded-evo-pi');
});

test('a preset that has not been seen to learn says so before it is started', async ({ studio, page }) => {
  const caveat = page.getByText('has not yet been seen to learn');
  await studio.choosePreset('qwen3-gsm8k');
  await expect(caveat).toBeVisible();
  await studio.audit('untried-preset');
  await studio.choosePreset('smollm2-grpo');
  await expect(caveat).toBeHidden();
});

test('the form says what a real model would lack: a judge, an editor, or the memory for long replies', async ({
  studio,
  page,
}) => {
  await studio.choosePreset('smolvlm-evo-pi');
  await expect(page.getByRole('note').filter({ hasText: 'Name a stronger judge' })).toBeVisible();
  await studio.setYaml({ evo_judge: 'HuggingFaceTB/SmolLM2-360M-Instruct' });
  await expect(page.getByRole('note').filter({ hasText: 'too small to revise' })).toBeVisible();
  await expect(studio.button('Train')).toBeDisabled();
  // 489 MiB of SmolVLM, and 690 of its judge.
  await expect(page.getByRole('group', { name: 'Estimate' })).toContainText(
    /judge’s time and memory\s· 1.15 GiB and the data/,
  );
  await studio.audit('needs-an-editor');
  await studio.choosePreset('qwen3-gsm8k');
  await studio.setYaml({ max_completion_length: 512, gpu_memory_gib: 2 });
  await expect(page.getByText(/^Memory holds only/)).toBeVisible();
  await studio.audit('few-replies-at-once');
});
