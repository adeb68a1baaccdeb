import { expect, test } from './support/test.ts';

test('a bad setting is named, with its place and cause, and nothing trains', async ({ studio, page }) => {
  await studio.setYaml('seed: 1\nlerning_rate: 0.1');
  await expect(studio.error).toContainText(/YAML settings, line 2: unknown key.*learning_rate/);
  await studio.button('Train').click();
  await expect(page.getByRole('progressbar')).toHaveCount(0);
  await expect(studio.error).toContainText('lerning_rate');
  await expect(studio.run).toBeHidden();

  await studio.setYaml('learning_rate: 0.25');
  await expect(studio.error).toBeHidden();
  await expect(page.getByLabel('Learning rate')).toHaveValue('0.25');
  await page.getByLabel('Learning rate').fill('fast');
  await expect(studio.error).toContainText(/learning_rate must be a number.*"fast"/);

  await expect(page.getByLabel('YAML settings')).toHaveValue('# learning_rate: 0.25');
  await page.getByLabel('Learning rate').pressSequentially('er');
  await studio.button('Undo').click();
  await expect(page.getByLabel('Learning rate')).toHaveValue('0.25');
  await expect(studio.error).toBeHidden();
  await page.keyboard.press('ControlOrMeta+Shift+z');
  await expect(page.getByLabel('Learning rate')).toHaveValue('faster');
});

test('what is typed reaches the run, and outlasts a reload', async ({ studio, page }) => {
  const prompt = 'Give your top {K}: "be brief".\nThank you.';
  await page.getByLabel('Steps', { exact: true }).fill('0');
  await page.getByLabel('Prompts a step').fill('3');
  await page.getByLabel('Rollouts a prompt').fill('5');
  await studio.unfold('System prompt');
  await expect(page.getByLabel('The prompt in force')).toHaveValue(/^Diagnose the case. Give your top \{K\}/);
  await page.getByLabel('The prompt in force').fill(prompt);
  await studio.setYaml('eval_sample_size: 0\nuse_vllm: true');
  await page.getByRole('radio', { name: 'Dark theme' }).check();

  await page.reload();
  await expect(page.locator('html')).toHaveCSS('color-scheme', 'dark');
  await studio.button('Train').press('Enter');
  await studio.finished();
  await expect(page.getByRole('main')).toContainText('ignoring use_vllm');
  expect((await studio.export('PEFT adapter')).config).toMatchObject({
    system_prompt: prompt,
    num_generations: 5,
    per_device_train_batch_size: 5,
    gradient_accumulation_steps: 3,
  });
});
