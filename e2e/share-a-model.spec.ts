import type { Locator } from '@playwright/test';
import { serveUploads, WRITE_TOKEN } from '../src/runs/export/testing/local-hub.ts';
import { TINY_RUN } from './support/studio.ts';
import { expect, test } from './support/test.ts';

test('a run is downloaded as GGUF, and uploaded with a token that is then gone', async ({ page, studio }) => {
  const hub = await serveUploads();
  await studio.setYaml({ ...TINY_RUN, max_steps: 1, eval_sample_size: 0, device: 'cpu' });
  await studio.button('Train').click();
  await studio.finished();
  const dialog = page.getByRole('dialog');

  await studio.button('Export').click();
  await studio.audit('export-menu');
  await studio.button(/^GGUF/).click();
  await dialog.getByRole('radio', { name: 'Q8_0' }).check();
  await studio.audit('export-gguf');
  const { contents } = await studio.downloaded(studio.button('Download'));
  expect(Buffer.from(contents['model.gguf']).toString('latin1', 0, 4)).toBe('GGUF');
  expect(Buffer.from(contents.Modelfile).toString()).toContain('SYSTEM """Diagnose the case.');
  await expect(page.getByRole('note').filter({ hasText: 'Exported.' })).toContainText('Rounding to Q8_0 moved');

  await studio.button('Export').click();
  await studio.button(/^Upload to the Hub/).click();
  await dialog.getByLabel('Repository').fill('me/clinic');
  await dialog.getByLabel('Format').selectOption('GGUF in Q8_0');
  await studio.unfold('Another Hub');
  await dialog.getByLabel('Hub address').fill(hub.url);
  await dialog.getByLabel('Token').fill('hf_revoked');
  expect(hub.heard).toEqual([]);
  await studio.button('Upload').click();
  await expect(studio.error).toContainText('refused the token');
  await studio.audit('upload');

  await dialog.getByLabel('Token').fill(WRITE_TOKEN);
  hub.fault = ({ host }) => (host === 'store' ? 'stall' : undefined);
  await studio.button('Upload').click();
  await expect.poll(() => hub.heard.at(-1)?.host).toBe('store');
  await studio.button('Stop the upload').click();
  await expect(studio.button('Upload')).toBeEnabled();
  expect(hub.repos.get('me/clinic')?.files.size).toBe(0);

  let cuts = 2;
  hub.fault = ({ host }) => (host === 'store' && cuts-- > 0 ? 'cut' : undefined);
  await studio.button('Upload').click();
  await expect(dialog).toContainText('private repository me/clinic');
  const { isPrivate, files } = hub.repos.get('me/clinic')!;
  expect([isPrivate, ...files.keys()]).toEqual([true, 'model.gguf', 'Modelfile', 'rollout_studio.json', 'README.md']);
  for (const [path, bytes] of files) expect(bytes.equals(contents[path]), path).toBe(true);

  await studio.button('Close').click();
  const kept = [
    await page.context().storageState({ indexedDB: true }),
    await page.evaluate(() => ({ ...sessionStorage })),
  ];
  expect(JSON.stringify(kept)).toContain(hub.url);
  expect(JSON.stringify(kept)).not.toContain(WRITE_TOKEN);
  await studio.button('Export').click();
  await studio.button(/^Upload to the Hub/).click();
  await expect(dialog.getByLabel('Token')).toHaveValue('');
  hub.close();
});

test('the picker suggests models, and says which fit', async ({ page, studio }) => {
  const picker = page.getByLabel('Model', { exact: true });
  const option = (name: string): Locator => picker.getByRole('option', { name: new RegExp(`^${name} `) });
  await expect(option('gemma-3-270m-it')).toHaveText('gemma-3-270m-it · 511 MiB · Gemma terms, gated · fits');
  await expect(option('SmolLM3-3B')).toContainText('too large');
  await studio.setYaml({ gpu_memory_gib: 4 });
  await expect(option('SmolLM3-3B')).toContainText('fits in 4 bits');
  await picker.selectOption('google/gemma-3-270m-it');
  await expect(page.getByLabel('Hub id')).toHaveValue('google/gemma-3-270m-it');
  await expect(page.getByText('It is gated.')).toBeVisible();
  await picker.scrollIntoViewIfNeeded();
  await studio.audit('suggested-model');
});
