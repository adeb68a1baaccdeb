import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { decoded, unzipped } from '../src/base/testing.ts';
import { openSafetensors, readAll } from '../src/model/safetensors.ts';
import { scratchFile, STARTER_RUN } from './support/files.ts';
import { storedRecords, trainConfig } from './support/library.ts';
import { expect, test } from './support/test.ts';

const TITLE = '<b>Night shift</b>';

test('a run is imported, renamed, downloaded, deleted and imported again', async ({ studio, page }) => {
  const list = page.getByRole('list', { name: 'Runs' });
  const original = await unzipped(readFileSync(STARTER_RUN));
  await studio.open('Runs');
  await expect(page.getByText('No runs yet')).toBeVisible();
  await studio.audit('runs-empty');

  await studio.drop(scratchFile('cut.zip', readFileSync(STARTER_RUN).subarray(0, 200_000)));
  await expect(studio.error).toContainText('cut.zip: the zip is cut short or damaged');
  await studio.button('Dismiss').last().click();

  await studio.drop(STARTER_RUN);
  await expect(list).toContainText(/Starter run.*Finished · step 6 of 6/);
  await expect(studio.chart('Gradient norm').locator('circle')).toHaveCount(6);
  await expect(page.getByRole('rowheader', { name: /best/ })).toHaveCount(1);
  await studio.audit('runs');

  await test.step('any checkpoint is exported, and the config downloads as YAML', async () => {
    await studio.checkpoint('Step 2').getByRole('button', { name: 'Export' }).click();
    await studio.audit('runs-export');
    const { contents, metrics } = await studio.downloaded(studio.button(/^PEFT adapter/));
    expect(contents['adapter_model.safetensors']).toEqual(
      original['starter-run/checkpoint-2/adapter_model.safetensors'],
    );
    expect(metrics.map(({ step }) => step)).toEqual([0, 1, 2]);
    const { text } = await studio.saved(studio.button('Download its config as YAML'));
    expect(parse(text)).toMatchObject(parse(decoded(original['starter-run/config.yaml'])) as Record<string, unknown>);
  });

  await studio.button('Rename').click();
  await page.keyboard.type(TITLE);
  await page.keyboard.press('Enter');
  await expect(list).toContainText(TITLE);
  const zip = await studio.saved(studio.button('Download the run as a zip'));
  const copy = await unzipped(readFileSync(zip.path));
  expect(Object.keys(copy).sort()).toEqual(Object.keys(original).sort());
  for (const path of Object.keys(original).filter((each) => !/^starter-run\/(run\.json|config\.yaml)$/.test(each))) {
    expect(Buffer.from(copy[path]).equals(original[path]), path).toBe(true);
  }

  await studio.button(`Delete ${TITLE}`).click();
  await studio.button('Delete').click();
  await expect(page.getByText('No runs yet')).toBeVisible();
  await expect.poll(() => storedRecords(page)).toBe(0);
  await studio.drop(zip.path);
  await expect(list).toContainText(TITLE);
});

test('a run is forked from one checkpoint, and taken back to another', async ({ studio, page }) => {
  await studio.drop(STARTER_RUN);
  const adapterOf = async (checkpoint: string): Promise<unknown> => {
    await studio.checkpoint(checkpoint).getByRole('button', { name: 'Export' }).click();
    const files = await studio.downloaded(studio.button(/^PEFT adapter/));
    return readAll(await openSafetensors((await files.open('adapter_model.safetensors'))!));
  };
  const atFour = await adapterOf('Step 4');

  await studio.checkpoint('Step 4').getByRole('button', { name: 'Fork' }).click();
  await expect(page.getByRole('region', { name: 'Train', exact: true })).toContainText('starter-run/checkpoint-4');
  expect(await trainConfig(studio)).toMatchObject({ init_weights_from: 'starter-run/checkpoint-4', lora_r: 2 });
  await studio.setYaml({ max_steps: 0, eval_sample_size: 0 });
  await studio.button('Train').click();
  await studio.finished();
  await studio.button('Checkpoints').click();
  expect(await adapterOf('Final')).toEqual(atFour);

  await page.getByRole('button', { name: /^Starter run/ }).click();
  await studio.checkpoint('Step 2').getByRole('button', { name: 'Resume' }).click();
  await page.getByLabel('Train until step').fill('3');
  await studio.audit('runs-resume');
  await studio.button('Discard them and resume').click();
  await expect(studio.run).toContainText('Starter run');
  await studio.finished();
  await studio.button('Checkpoints').click();
  await expect(page.getByRole('rowheader')).toHaveText([/Final/, /Step 3/, /Step 2/]);
  await expect(studio.chart('Gradient norm').locator('circle')).toHaveCount(3);
});
