import Papa from 'papaparse';
import { clinicTable } from '../src/methods/verifiable-rl/tables/clinic.ts';
import { launchOptions, NO_WEBGPU } from './support/browser.ts';
import { csvOf } from './support/charts.ts';
import { scratchFile } from './support/files.ts';
import { trainConfig } from './support/library.ts';
import { expect, test } from './support/test.ts';

// It must train where there is no adapter. compute/webgpu.slow.test.ts covers the other backend.
test.use({ launchOptions: launchOptions(NO_WEBGPU) });

const MARKUP = '<b>head</b> scan';

function clinicFiles() {
  const { columns, rows } = clinicTable(300);
  const labelled = [[...columns, 'ward'], ...rows.map((row) => [...row, row.at(-1) === 'yes' ? 'B' : ''])];
  const unlabelled = [columns, ...clinicTable(30, 1000).rows].map((row) => row.slice(0, -1));
  return {
    labelled: scratchFile('patients.csv', Papa.unparse(labelled)),
    unlabelled: scratchFile('new.csv', Papa.unparse(unlabelled)),
  };
}

test('a dropped CSV becomes a model that shows its decision paths, asks for a slot and scores a file', async ({
  studio,
  page,
}) => {
  const { labelled, unlabelled } = clinicFiles();
  const dialog = page.getByRole('dialog');
  const pathIn = (place) => place.getByRole('table', { name: 'Decision path' }).getByRole('rowheader');

  await studio.drop(labelled);
  await expect(dialog).toContainText('What is in patients.csv?');
  if (process.env.SHOTS) await studio.audit('table-question');
  await studio.button(/^A table to predict from/).click();
  await expect(page.getByLabel('Label', { exact: true })).toHaveValue('admit');
  await expect(page.getByLabel('Positive value')).toHaveValue('yes');
  const slots = page.getByRole('region', { name: 'Slots', exact: true });
  await expect(slots).toContainText('patient_id looks like an id, and is left out.');
  await expect(slots).toContainText('ward gives the label away, and is left out.');

  await studio.button('Group and price the columns').click();
  await dialog.getByLabel('Slot of age', { exact: true }).fill('complaint');
  await dialog.getByLabel('Slot of head_scan', { exact: true }).fill(MARKUP);
  await dialog.getByLabel('Cost of the slot of head_scan').fill('lots');
  await expect(dialog).toContainText(`The cost of ${MARKUP} must be a number`);
  await dialog.getByLabel('Cost of the slot of head_scan').fill('6');
  for (const name of ['pulse', 'temperature', 'vitamin_d']) await dialog.getByRole('checkbox', { name }).uncheck();
  await studio.audit('table-slots');
  await studio.button('Save').click();
  await expect(slots).toContainText('4 slots, at a cost of 9 in all');
  await page.getByLabel('False negative').fill('100');
  await page.getByLabel('False positive').fill('50');
  await page.getByLabel('Steps').fill('40');
  await studio.button('Train').click();
  await expect(studio.status).toHaveText('Finished', { timeout: 120_000 });

  const flow = await csvOf(studio.chart('Decision paths'));
  expect(flow.filter(({ from }) => from === 'start').reduce((total, { rows }) => total + Number(rows), 0)).toBe(60);
  const points = await csvOf(studio.chart('Quality against cost'));
  expect(points.map(({ policy }) => policy)).toEqual(['this policy', 'best fixed set', 'all slots', 'random policy']);
  expect(Number(points[0].mean_cost)).toBeLessThan(9);
  expect(points[2].mean_cost).toBe('9');
  await expect(studio.chart('Slots used')).toContainText(MARKUP);
  await expect(pathIn(page).first()).toHaveText('Nothing yet');
  await expect(pathIn(page).nth(1)).toBeVisible();
  await studio.audit('table-run');

  await studio.drop(unlabelled);
  await studio.button(/^Rows to score/).click();
  await expect(dialog.getByText('new.csv: 30 rows')).toBeVisible();
  const { text } = await studio.saved(studio.button('Download the scored rows'));
  const [row] = Papa.parse<Record<string, string>>(text, { header: true }).data;
  const path = row.path.split(' > ').filter((slot) => slot !== 'stop');
  await expect(pathIn(dialog)).toContainText(['Nothing yet', ...path]);

  // The same row, given slot by slot, takes the same path to the same answer.
  await dialog.getByLabel('One case').check();
  for (const slot of path) {
    await expect(dialog.getByRole('status')).toContainText(`Next it asks for ${slot}`);
    for (const column of { complaint: ['complaint', 'age'], [MARKUP]: ['head_scan'] }[slot] ?? [slot]) {
      const box = dialog.getByLabel(column, { exact: true });
      await (['complaint', 'head_scan'].includes(column) ? box.selectOption(row[column]) : box.fill(row[column]));
    }
    if (process.env.SHOTS) await studio.audit('table-interview');
    await studio.button('Reveal').click();
  }
  await expect(dialog.getByRole('status')).toHaveText(`It stops here, and predicts admit: ${row.prediction}.`);
  await expect(dialog.getByRole('row').last()).toContainText(Number(row.probability).toFixed(3));
  await studio.button('Back').click();
  await studio.button('Reveal').click();
  await expect(dialog.getByRole('row').last()).toContainText(Number(row.probability).toFixed(3));
  for (let left = path.length; left > 0; left--) await studio.button('Back').click();
  const firstBox = dialog.locator('.interview-fields :is(input, select)').first();
  await expect(firstBox).not.toHaveValue('');
  await studio.button('New case').click();
  await expect(firstBox).toHaveValue('');
  await studio.button('Close').click();

  const exported = await studio.export('Both networks');
  expect(Object.keys(exported.contents)).toEqual(expect.arrayContaining(['meta.json', 'table.json']));
  await page.reload();
  await studio.drop(test.info().outputPath('downloads', exported.name));
  await expect(dialog.getByRole('status')).toContainText(`Next it asks for ${path[0]}`);
  await studio.button('Close').click();
  await studio.open('Library');
  await expect(page.getByRole('table', { name: 'Tables' })).toContainText(/patients.csv\s*1 run/);

  await studio.open('Train');
  await page.getByLabel('Preset').selectOption('starter');
  await expect(page.getByLabel('Data', { exact: true })).toHaveValue('starter');
  expect(await trainConfig(studio)).toMatchObject({ dataset_name: 'starter' });
});
