import { addData, tableRow } from './support/library.ts';
import { expect, repoPath, test } from './support/test.ts';

const shared = (path: string): string => repoPath(`../shared/data/${path}`);

test('real files import whole and unasked, and give the published baseline', async ({ studio, page }) => {
  await addData(
    studio,
    'train.parquet',
    ...['test.jsonl', 'train.parquet', 'large.parquet'].map((name) => shared(`ddxplus/${name}`)),
  );
  await expect(page.getByRole('region', { name: 'Summary' })).toContainText(
    /Rows900.*Labels49.*hit rate73%.*coverage1\.37/,
  );
  await expect(studio.chart('Prompt lengths')).toContainText('Median');
  await studio.audit('ddxplus');

  await addData(studio, 'train.parquet', shared('gsm8k/train.parquet'), shared('gsm8k/test.parquet'));
  await expect(page.getByText('verl layout')).toBeVisible();
  await expect(studio.chart('Prompt lengths')).toContainText('Median');
  await studio.audit('gsm8k');
  await studio.button('Back to the Library').click();
  const expected = {
    'train (old).parquet': /Tested on test\.jsonl.*900/,
    'test.jsonl': /286/,
    'large.parquet': /15,313/,
    'test.parquet': /200/,
  };
  for (const [name, text] of Object.entries(expected))
    await expect(tableRow(page, 'Data sets', name)).toContainText(text);
  await expect(studio.error).toBeHidden();
  await studio.audit('real-library');
});
