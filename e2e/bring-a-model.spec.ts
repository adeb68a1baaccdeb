import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator, Page } from '@playwright/test';
import { folderFiles } from '../src/cli/folder.ts';
import { openModel } from '../src/model/pretrained.ts';
import { readAll } from '../src/model/safetensors.ts';
import { adapterFolder, modelFolder, STARTER } from './support/files.ts';
import { serveHub } from './support/hub.ts';
import { storedRecords, tableRow, trainConfig } from './support/library.ts';
import { TINY_RUN } from './support/studio.ts';
import { expect, test } from './support/test.ts';

const LOAD_ONLY = { max_steps: 0, eval_sample_size: 0 };

function modelControl(page: Page): Locator {
  return page.getByRole('combobox', { name: 'Model', exact: true });
}

function withWeights(name: string, edit: (bytes: string) => string): string {
  return modelFolder(name, { 'model.safetensors': edit });
}

test('a gated Hub model is downloaded once, and the token reaches no export', async ({ studio, page }) => {
  const token = 'hf_made_up_for_this_test';
  const hub = await serveHub('someone/tiny', folderFiles(STARTER), token);
  try {
    await studio.setHub(hub.url);
    await studio.setYaml(LOAD_ONLY);
    await modelControl(page).selectOption('From the Hub…');
    for (const [id, message] of [
      ['tiny', '"tiny" is not a Hub id'],
      ['someone/else', 'someone/else was not found'],
      ['someone/tiny', 'someone/tiny is gated'],
    ]) {
      await page.getByLabel('Hub id').fill(id);
      await studio.button('Train').click();
      await expect(studio.error).toContainText(message);
    }

    await studio.setHub(hub.url, token);
    hub.fault = 'stalls';
    await studio.button('Train').click();
    await expect(page.getByRole('contentinfo')).toContainText('Downloading model.safetensors');
    await studio.button('Cancel the start').click();
    await expect(studio.error).toBeHidden();

    hub.fault = 'hangs up';
    await studio.button('Train').click();
    await expect(studio.error).toContainText('someone/tiny/model.safetensors: the download broke off', {
      timeout: 60_000,
    });

    hub.fault = undefined;
    await studio.button('Train').click();
    await studio.finished();
    for (const format of ['PEFT adapter', 'Merged model'] as const) {
      const everything = Buffer.concat(Object.values((await studio.export(format)).contents));
      expect(everything.includes('someone/tiny')).toBe(true);
      expect(everything.includes(token)).toBe(false);
    }
    expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain(token);

    hub.asked.length = 0;
    await page.reload();
    await studio.button('Train').click();
    await expect(studio.button('Cancel the start')).toBeHidden();
    await studio.finished();
    expect(hub.asked.filter((path) => existsSync(join(STARTER, path)))).toEqual([]);
    await studio.open('Library');
    await expect(tableRow(page, 'Models', 'someone/tiny')).toContainText('From the Hub');
  } finally {
    hub.close();
  }
});

test('a bad folder is refused as it is dropped, and a good one is tuned in full', async ({ studio, page }) => {
  const dialog = page.getByRole('dialog');
  for (const [folder, message] of [
    [
      modelFolder('other-family', { 'config.json': (text) => text.replace(/"(llama|qwen\d)"/, '"gpt2"') }),
      /other-family\/config\.json.*gpt2/,
    ],
    [withWeights('cut', (bytes) => bytes.slice(0, 50_000)), 'cut/model.safetensors: the file is cut short'],
    [
      withWeights('vast', (bytes) => `\0\0\0\0\0\x01\0\0${bytes.slice(8)}`),
      `its header claims ${2 ** 40} bytes, and the limit is 8 MiB`,
    ],
    [
      withWeights('lying', (bytes) => bytes.replace(/"shape":\[\d/, '"shape":[9')),
      /lying\/model\.safetensors: tensor \S+: .* takes \d+ bytes, but has \d+/,
    ],
  ] as const) {
    await studio.drop(folder);
    await expect(dialog.getByRole('alert')).toContainText(message);
    await dialog.getByRole('button', { name: 'Close' }).click();
  }
  expect(await storedRecords(page)).toBe(0);

  const choosing = page.waitForEvent('filechooser');
  await studio.button('Add a folder of weights').click();
  await (await choosing).setFiles(modelFolder('my-model'));
  await expect(modelControl(page)).toHaveValue('my-model');
  await studio.setYaml({ ...TINY_RUN, max_steps: 1, eval_sample_size: 0, use_peft: false });
  await page.reload();
  await studio.button('Train').click();
  await studio.finished();
  const tuned = await studio.export('Merged model');
  expect(tuned.config.model_name_or_path).toBe('my-model');
  const name = 'model.norm.weight';
  const [before, after] = await Promise.all([folderFiles(STARTER), tuned].map((files) => openModel(files)));
  const [was, is] = await Promise.all([before, after].map(async ({ weights }) => (await readAll(weights)).get(name)!));
  expect(is.shape).toEqual(was.shape);
  expect(is.data).not.toEqual(was.data);
});

test('an adapter from another machine is bound to its base, and set up to train further', async ({ studio, page }) => {
  const dialog = page.getByRole('dialog');
  await studio.drop(withWeights('other-weights', (bytes) => `${bytes.slice(0, -4)}\0\0\0\0`));
  await expect(modelControl(page)).toHaveValue('other-weights');

  const adapter = await adapterFolder('theirs', {
    'adapter_config.json': (text) => text.replace('"starter"', '"/data/models/base"'),
  });
  await studio.drop(adapter);
  await expect(dialog).toContainText('This one names /data/models/base, which is not in this browser.');
  await dialog.getByLabel('Base model').selectOption('other-weights');
  await studio.button('Add the adapter').click();
  await expect(dialog.getByRole('alert')).toContainText('It cannot be used with other-weights');
  await studio.audit('add-adapter');

  await dialog.getByLabel('Base model').selectOption('Starter');
  await studio.button('Add the adapter').click();
  await expect(dialog).toHaveAccessibleName('Added theirs');
  await studio.button('Train it further').click();
  await expect(modelControl(page)).toHaveValue('starter');
  expect(await trainConfig(studio)).toMatchObject({ init_weights_from: 'theirs', lora_r: 2, lora_alpha: 4 });
});
