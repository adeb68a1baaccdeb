import { parquetWriteBuffer } from 'hyparquet-writer';
import { clinicRows, jsonLines, scratchFile } from './support/files.ts';
import { addData, dataControl, storedRecords, tableRow, trainConfig } from './support/library.ts';
import { TINY_RUN } from './support/studio.ts';
import { expect, test } from './support/test.ts';

const MARKUP = '<img src=x onerror=alert(1)>';

test('a dropped file is shown as the model will see it, with its bad rows, and asks what its lists mean', async ({
  studio,
  page,
}) => {
  const rows = (await clinicRows(100)).map(({ problem }, index) => ({
    problem: index === 1 ? `${MARKUP} ${'very long '.repeat(80)}` : problem,
    answers: [index % 2 === 0 ? 'Croup' : `Rare ${index}`, ...(index % 5 === 0 ? ['Laryngitis', MARKUP] : [])],
  }));
  const text = `${jsonLines(rows.slice(0, 50))}{"problem": "cut sho\n${jsonLines([...rows.slice(50), { problem: 'No answer.' }])}`;
  await addData(studio, 'cases.jsonl', scratchFile('cases.jsonl', text));

  const prompt = page.getByRole('region', { name: 'Prompt', exact: true });
  await expect(prompt.locator('pre')).toHaveText(
    `<|system|>Diagnose the case. Give your top 3, with confidences.<|user|>\n\nPROBLEM: ${rows[0].problem}\n\n<|assistant|>`,
  );
  await expect(studio.chart('Prompt lengths')).toContainText('drops 1 of 100 prompts, for being over 512 tokens');
  await expect(studio.chart('Labels')).toContainText(/Croup.*50%/);
  // Croup is right in 50 rows, and the next two in 20 each, of which 10 have Croup too.
  await expect(page.getByRole('region', { name: 'Summary' })).toContainText(/Labels53.*hit rate60%.*coverage0\.90/);
  await expect(page.getByText('There is no test split, so a run holds out 20 of the 100 rows')).toBeVisible();
  await studio.audit('inspector');
  await studio.button('Next row').click();
  await expect(prompt.locator('pre')).toContainText(MARKUP);

  await page.getByRole('radio', { name: 'Different right answers' }).check();
  expect(await trainConfig(studio)).toMatchObject({
    dataset_name: 'cases.jsonl',
    dataset_skip_bad_rows: true,
    dataset_answers_are: 'different',
    more_than_one_correctness_point: true,
    confidences_sum_to_less_than_1: false,
  });
  await expect(page.getByText('No test split, so 20 of its rows are held out. 2 bad rows left out.')).toBeVisible();
  await studio.audit('train-with-data');

  await page.getByRole('link', { name: 'Inspect' }).click();
  await page.getByRole('radio', { name: 'Names for one answer' }).check();
  await expect(page.getByRole('region', { name: 'Summary' })).toContainText('coverage0.60');
  await studio.open('Train');
  await dataControl(page).selectOption('starter');
  await page.reload();
  await dataControl(page).selectOption('cases.jsonl');
  expect(await trainConfig(studio)).toMatchObject({
    dataset_answers_are: 'aliases',
    more_than_one_correctness_point: false,
    confidences_sum_to_less_than_1: true,
  });
  await studio.open('Library');
  await studio.button('Inspect cases.jsonl').click();
  await expect(page.getByRole('list', { name: 'Bad rows by line' }).getByRole('listitem')).toHaveText([
    /^line 51 .*JSON/,
    /^line 102 .*answers/,
  ]);
});

test('unknown columns are mapped once over a preview, and training and test files are paired', async ({
  studio,
  page,
}) => {
  const sheet = (count: number): string =>
    `\uFEFFWard export\r\n\r\nId;Notes;Verdict;Also considered\r\n${`7;A barking cough at night, and a hoarse voice.;Croup;Croup|Laryngitis\r\n`.repeat(count)}`;
  await studio.drop(scratchFile('ward_test.csv', sheet(4)), scratchFile('ward_train.csv', sheet(9)));
  const dialog = page.getByRole('dialog', { name: 'Choose the columns of ward_train.csv' });
  await dialog.getByLabel('Use Notes as').selectOption('The prompt');
  await dialog.getByLabel('Use Verdict as').selectOption('Only for rewards');
  await dialog.getByLabel('Use Also considered as').selectOption('Right answers');
  await dialog.getByLabel('Answers in one cell').selectOption('Vertical bars');
  const read = dialog.getByRole('list', { name: 'Rows as they are read' }).getByRole('listitem').first();
  await expect(read.getByRole('listitem')).toHaveText(['Croup', 'Laryngitis']);
  await studio.audit('columns');
  await studio.button('Import').click();
  await expect(page.getByText('is scored on 4 rows of ward_test.csv')).toBeVisible();
  expect(await trainConfig(studio)).toMatchObject({
    dataset_name: 'ward_train.csv',
    eval_dataset_name: 'ward_test.csv',
    dataset_problem_column: ['Notes'],
    dataset_answers_column: ['Also considered'],
    dataset_answer_separator: '|',
  });

  // Picked, the screen stays. Then it is paired in the Library.
  const columnData = [
    { name: 'question', data: ['1 + 1?', '2 + 2?'] },
    { name: 'answer', data: ['2', '4'] },
  ];
  const choosing = page.waitForEvent('filechooser');
  await studio.button('Add data files').click();
  await (await choosing).setFiles(scratchFile('sums.parquet', new Uint8Array(parquetWriteBuffer({ columnData }))));
  await expect(dataControl(page)).toHaveValue('sums.parquet');
  await page.getByRole('link', { name: 'Inspect' }).click();
  await expect(page.getByRole('heading', { name: 'sums.parquet' })).toBeVisible();
  await page.getByLabel('Held-out rows').selectOption({ label: 'ward_test.csv · 4 rows' });
  await expect(page.getByRole('radiogroup', { name: 'What does a list' })).toBeHidden();
  await studio.button('Back to the Library').click();
  await expect(tableRow(page, 'Data sets', 'sums.parquet')).toContainText('Tested on ward_test.csv');
  expect(await trainConfig(studio)).toMatchObject({
    dataset_name: 'sums.parquet',
    eval_dataset_name: 'ward_test.csv',
    dataset_problem_column: null,
  });
});

test('an import that is refused, cancelled or cut off leaves nothing behind', async ({ studio, page }) => {
  await studio.drop(
    scratchFile(
      'empty.jsonl',
      jsonLines([
        { problem: '', answers: ['Croup'] },
        { problem: ' ', answers: ['Measles'] },
      ]),
    ),
  );
  await expect(studio.error).toContainText(/empty\.jsonl.*none of its 2 rows.*line 1/);
  await studio.drop(scratchFile('columns.jsonl', jsonLines([{ notes: 'Cough.', verdict: 'Croup' }])));
  await page.getByRole('dialog').getByRole('button', { name: 'Cancel' }).click();

  const path = scratchFile('large.jsonl', jsonLines([{ problem: 'Cough.', answers: ['Croup'] }]).repeat(600_000));
  const progress = page.getByRole('progressbar', { name: 'Reading large.jsonl' });
  page.on('dialog', (dialog) => void dialog.accept());
  for (const interrupt of [() => studio.button('Cancel the import').click(), () => page.reload()]) {
    await studio.drop(path);
    await expect(progress).toHaveAttribute('aria-valuenow', /^[1-9]\d?$/);
    await interrupt();
    await expect(progress).toBeHidden();
    await expect.poll(() => storedRecords(page)).toBe(0);
  }
  await expect(studio.error).toBeHidden();
});

test('formulas are paid by value, and a run under a grammar shows its unaided format', async ({ studio, page }) => {
  const rows = Array.from({ length: 40 }, (_, index) => ({
    problem: `Case ${index}: a cough.`,
    answers: [index % 2 === 0 ? '2(x+1)' : '2x+2'],
  }));
  await addData(studio, 'formulas.jsonl', scratchFile('formulas.jsonl', jsonLines(rows)));
  await studio.button('Set up training').click();
  // The grammar allows the two labels alone, so by their text about half of the replies would miss.
  await studio.setYaml({ ...TINY_RUN, num_candidates: 1, constrained_decoding: true, answer_slot: 'labels' });
  await studio.button('Train').click();
  await studio.finished();
  await expect(page.getByText('Format, unaided')).toBeVisible();
  await studio.audit('grammar-run');
  const { metrics } = await studio.export('PEFT adapter');
  expect(metrics.slice(1).map((line) => line['rewards/accuracy_reward/mean'])).toEqual([1, 1]);
});
