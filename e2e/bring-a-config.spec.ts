import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { scratchFile } from './support/files.ts';
import { expect, repoPath, test } from './support/test.ts';

const LARGE_MODEL = readFileSync(repoPath('e2e/fixtures/large-model.yaml'), 'utf8');

test("a cluster's YAML is reported on, mended, switched to a model that fits, and downloaded", async ({
  studio,
  page,
}) => {
  const estimate = page.getByRole('group', { name: 'Estimate' });
  await expect(estimate).toContainText(/^About [\d.]+ (s|min|h)\s· \d+ MiB of memory\s· nothing to download/, {
    timeout: 60_000,
  });

  await studio.drop(scratchFile('ward.yaml', `${LARGE_MODEL}wieght_decay: 0.01\nslurm_queue: gpu\n`));
  const report = page.getByRole('dialog', { name: 'ward.yaml' });
  const part = (name: string): ReturnType<typeof page.getByRole> => report.getByRole('region', { name });
  await expect(part('Keys that apply')).toContainText('num_generations: 16');
  await expect(part('Keys that mean nothing here')).toContainText(
    /use_vllm, vllm_mode.*deepspeed.*Nothing is uploaded/,
  );
  await expect(part('Keys to fix')).toContainText('Line 32: unknown key "wieght_decay". The nearest is weight_decay.');
  await expect(part('Memory')).toContainText(/Qwen3-8B does not fit: this run needs at least 12\d GiB.* 2 GiB/);
  await expect(part('Memory').getByRole('row', { name: /^learning_rate/ })).toContainText(/2e-6.*2e-4.*higher rate/);
  await studio.audit('config-report');

  await studio.button('Rename to weight_decay').click();
  await expect(part('Keys that apply')).toContainText('weight_decay: 0.01');
  await studio.button('Drop slurm_queue').click();
  await expect(part('Keys to fix')).toBeHidden();
  await studio.button('Switch to SmolLM2-135M').click();
  await expect(part('Memory')).toContainText('SmolLM2-135M-Instruct fits');
  await report.getByRole('button', { name: 'Use generated cases' }).click();
  await expect(part('Missing data')).toBeHidden();
  await studio.button('Done').click();

  await page.reload();
  await expect(page.getByLabel('Preset')).toHaveValue('file');
  await expect(estimate).toContainText(/^About .*\s· 257 MiB to download/);
  await studio.unfold('System prompt');
  await expect(page.getByLabel('The prompt in force')).toHaveValue(/^You are a medical expert/);
  await studio.audit('config-switched');

  const [file] = await Promise.all([
    page.waitForEvent('download'),
    studio.button('Download this config as YAML').click(),
  ]);
  const text = readFileSync(await file.path(), 'utf8');
  expect(file.suggestedFilename()).toBe('ward_round.yaml');
  expect(text).not.toContain('hf_not_a_real_token');
  expect(parse(text)).toMatchObject({
    model_name_or_path: 'HuggingFaceTB/SmolLM2-135M-Instruct',
    dataset_name: 'starter',
    reward_weights: [0.25, 0.5, 1],
    weight_decay: 0.01,
    sft_steps: 160,
    // The default, where the preset that was in the form has false.
    confidences_sum_to_less_than_1: null,
  });

  await studio.button('Undo the switch').click();
  await studio.button('Train').click();
  await expect(studio.error).toContainText(/needs at least 12\d GiB/);
});

test('a file that is refused or turned down leaves the form as it was, and a preset gets a switch too', async ({
  studio,
  page,
}) => {
  const levels = Array.from({ length: 12 }, (_, i) => `k${i + 1}: &k${i + 1} [${`*k${i}, `.repeat(9)}]`);
  await page.getByLabel('Steps', { exact: true }).fill('7');
  for (const [name, text, message] of [
    ['bomb.yaml', ['k0: &k0 lol', ...levels].join('\n'), 'bomb.yaml: its aliases (*name) expand to over 1 MiB'],
    ['large.yaml', `seed: 1\n${'#'.repeat(2 ** 21)}`, 'large.yaml: over 1 MiB'],
    ['zero3.yaml', 'distributed_type: DEEPSPEED\nnum_processes: 4', 'none of its keys is a training setting'],
  ]) {
    await studio.drop(scratchFile(name, text));
    await expect(studio.error).toContainText(message);
  }

  const [picker] = await Promise.all([page.waitForEvent('filechooser'), studio.button('Open YAML').click()]);
  await picker.setFiles(repoPath('e2e/fixtures/large-model.yaml'));
  await studio.button('Do not use this file').click();
  await expect(page.getByLabel('Preset')).toHaveValue('starter');
  await expect(page.getByLabel('Steps', { exact: true })).toHaveValue('7');

  await page.getByLabel('Preset').selectOption('paper');
  await studio.button('See what would fit').click();
  await page.getByRole('dialog').getByRole('button', { name: 'Use generated cases' }).click();
  await page.getByRole('dialog').getByRole('radio', { name: 'starter' }).check();
  await studio.button('Switch to starter').click();
  await studio.button('Done').click();
  await expect(page.getByLabel('Learning rate')).toHaveValue('0.0006');
});
