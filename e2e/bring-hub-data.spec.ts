import { serveDatasets, type DatasetHub } from '../src/data/hub/testing.ts';
import { clinicRows, jsonLines } from './support/files.ts';
import { dataControl, storedRecords, tableRow, trainConfig } from './support/library.ts';
import { expect, test } from './support/test.ts';

const TOKEN = 'hf_made_up_for_this_test';
let hub: DatasetHub;

test.beforeEach(async () => {
  const rows = await clinicRows(30);
  const [first, second, few] = [rows.slice(0, 12), rows.slice(12, 25), rows.slice(25)].map(jsonLines);
  const configOf = (name: string): object => ({ config_name: name, data_dir: name });
  hub = await serveDatasets(
    {
      'someone/open': { files: { 'train.jsonl': first, 'test.jsonl': few } },
      'someone/gated': {
        token: TOKEN,
        gated: true,
        card: { configs: [{ config_name: 'adults', data_files: 'adults/*.jsonl' }, configOf('children')] },
        files: {
          'adults/train.jsonl': few,
          'children/train-00000-of-00002.jsonl': first,
          'children/train-00001-of-00002.jsonl': second,
          'children/validation.jsonl': few,
        },
      },
    },
    { pageSize: 2 },
  );
});

test.afterEach(() => hub.close());

test('a Hub data set is added by id, config and split, past a wrong name, a busy Hub and a gate', async ({
  studio,
  page,
}) => {
  await studio.open('Library');
  await page.getByLabel('Hub address').fill(hub.url);
  const dialog = page.getByRole('dialog');
  const lookUp = async (id: string): Promise<void> => {
    await dialog.getByLabel('Data set id').fill(id);
    await page.keyboard.press('Enter');
  };
  await studio.button('Hub data set').click();
  await lookUp('someone/else');
  await expect(studio.error).toContainText('someone/else was not found');
  hub.rateLimit(1, 3600);
  await lookUp('someone/gated');
  await expect(studio.error).toContainText(/limiting requests.*Try again in 3600 s/);
  hub.rateLimit(1, 200);
  await studio.button('Look up').click();
  await expect(dialog).toContainText('The Hub is busy: trying again in 200 s');
  await studio.button('Stop asking').click();
  await studio.button('Look up').click();
  await studio.button(/^Download \d/).click();
  await expect(studio.error).toContainText('someone/gated is gated');

  await page.getByLabel('Hub token').fill(TOKEN);
  const download = async (): Promise<void> => {
    await studio.button('Hub data set').click();
    await lookUp(`${hub.url}/datasets/someone/gated`);
    await dialog.getByLabel('Config').selectOption('children');
    await expect(dialog.getByLabel('Test split')).toHaveValue('validation');
    if (!hub.stalls) await studio.audit('hub-dialog');
    await studio.button(/^Download \d/).click();
  };
  hub.stalls = true;
  await download();
  await expect(page.getByRole('progressbar', { name: 'Downloading children/train' })).toBeVisible();
  await studio.button('Cancel the import').click();
  await expect.poll(() => storedRecords(page)).toBe(0);
  hub.stalls = false;
  await download();
  await expect(page.getByRole('heading', { name: 'someone/gated (children, train)' })).toBeVisible();
  await expect(page.getByText(/^25 rows/)).toBeVisible();
  // An entry, a part and a report for each split. The downloaded files are gone.
  expect(await storedRecords(page)).toBe(6);

  const config = await trainConfig(studio);
  expect(config).toMatchObject({
    dataset_name: 'someone/gated',
    dataset_config: 'children',
    dataset_test_split: 'validation',
  });
  expect(JSON.stringify(config)).not.toContain(TOKEN);
});

test("a config's Hub data is fetched once, and generated cases are offered when it cannot be", async ({
  studio,
  page,
}) => {
  await studio.setHub(hub.url);
  // Data comes before the weights, so a run that stops for want of memory has had its rows.
  await studio.setYaml({ dataset_name: 'someone/open', gpu_memory_gib: 0.001 });
  await expect(page.getByText('someone/open is not in this browser')).toBeVisible();
  expect(hub.requests).toEqual([]);
  await studio.button('Train').click();
  await expect(studio.error).toContainText('needs at least');
  await expect(dataControl(page)).toHaveValue('someone/open (train)');

  hub.close();
  await page.reload();
  await studio.button('Train').click();
  await expect(studio.error).toContainText('needs at least');
  await studio.open('Library');
  await expect(tableRow(page, 'Data sets', 'someone/open (test)')).toContainText('Test split of train');

  await studio.open('Train');
  await studio.setYaml({ dataset_name: 'someone/gated' });
  await expect(dataControl(page)).toHaveValue('someone/gated');
  await studio.button('Train').click();
  await expect(studio.error).toContainText(/cannot be reached[^]*generated cases/);
  await studio.audit('missing-data');
  await studio.button('Use generated cases').click();
  await expect(dataControl(page)).toHaveValue('starter');
  await expect(studio.button('Use generated cases')).toBeHidden();
});
