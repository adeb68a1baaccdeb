import Papa from 'papaparse';
import { modelFiles } from '../src/cli/models.ts';
import { notesTable } from '../src/methods/verifiable-rl/tables/testing.ts';
import { csvOf } from './support/charts.ts';
import { scratchFile } from './support/files.ts';
import { serveHub } from './support/hub.ts';
import { expect, test } from './support/test.ts';

const MODEL = 'Xenova/all-MiniLM-L6-v2';

test('a text column becomes a slot, with no request but to the Hub', async ({ studio, page }) => {
  const hub = await serveHub(MODEL, await modelFiles(MODEL));
  await studio.drop(
    ...(['train', 'test'] as const).map((split) => scratchFile(`${split}.csv`, Papa.unparse(notesTable(split)))),
  );
  await studio.button(/^A table to predict from/).click();
  await expect(page.getByLabel('Held-out rows')).toHaveValue('test.csv');
  await studio.setHub(hub.url);
  await studio.setYaml({ max_steps: 10, vrl_compare: false });
  await studio.button('Train').click();
  await studio.finished({ timeout: 300_000 });
  expect(Number((await csvOf(studio.chart('Quality'))).at(-1)?.eval_f05)).toBeGreaterThan(0.8);
  hub.close();
});
