import type { Route } from '@playwright/test';
import Papa from 'papaparse';
import { serveJudge } from '../src/rewards/judge/testing.ts';
import { csvOf, svgOf } from './support/charts.ts';
import { Evaluate } from './support/evaluate.ts';
import { clinicRows, jsonLines, scratchFile, STARTER_RUN } from './support/files.ts';
import { storedRecords } from './support/library.ts';
import { FIRST_STEP } from './support/studio.ts';
import { expect, test } from './support/test.ts';

const KEY = 'sk-made-up-for-this-test';
const MARKUP = '=1+1 <img src=x onerror=alert(1)>';

test('a checkpoint is scored beside its base, cancelled, resumed, read and downloaded', async ({ studio, page }) => {
  const evaluate = new Evaluate(studio);
  await studio.open('Evaluate');
  await expect(evaluate.start).toBeDisabled();
  await studio.audit('evaluate-empty');
  await studio.drop(STARTER_RUN);
  await studio.checkpoint('Final').getByRole('button', { name: 'Evaluate', exact: true }).click();
  await evaluate.panel.getByLabel('Rows').fill('400');
  await expect(evaluate.panel.getByRole('group', { name: 'Estimate' })).toContainText(/About \d.*nothing to download/);

  await test.step('a cancelled evaluation keeps its rows through a reload, and goes on from them', async () => {
    await evaluate.start.click();
    // Within the page, since the whole takes only seconds.
    await evaluate.header.evaluate(async (header) => {
      while (!/[1-9]\d* of 800 rows/.test(header.textContent)) await new Promise(requestAnimationFrame);
      [...document.querySelectorAll('button')].find((button) => button.textContent.trim() === 'Cancel')!.click();
    });
    await expect(evaluate.status).toHaveText('Stopped');
    await page.reload();
    await expect(evaluate.header).toContainText(/Stopped[1-7]?\d{1,2} of 800 rows/);
    const weights = new Promise<Route>((resolve) => page.context().route('**/*.safetensors', resolve, { times: 1 }));
    await studio.button('Resume').click();
    await studio.open('Runs');
    await page.getByRole('link', { name: /^Evaluating/ }).click();
    await (await weights).continue();
    await evaluate.finished();
  });
  const metrics = await evaluate.metrics();
  const models = Object.values(metrics);
  await studio.audit('evaluate');

  await test.step('the table and the charts show what the files hold', async () => {
    expect(Object.keys(metrics)).toEqual(['base', 'starter-run/final']);
    await expect(evaluate.cells('Coverage').locator('strong')).toHaveText(
      [...models.map(({ coverage }) => coverage), models[0].constant_baseline_coverage].map((x) => x!.toFixed(3)),
    );
    const pass = await csvOf(studio.chart('Pass at k'));
    expect(pass).toHaveLength(9);
    expect(Number(pass[0].base)).toBeCloseTo(metrics.base.top1_accuracy!, 9);
    expect(Number(pass[2].base)).toBeCloseTo(metrics.base.hit_rate!, 9);
    for (const title of ['Reliability', 'Abstaining', 'Distinct answers a prompt', 'Coverage at k']) {
      expect((await svgOf(studio.chart(title))).colouredShapes, title).toBeGreaterThan(0);
    }
    const legend = studio.chart('Abstaining').getByRole('listitem').first();
    await page.getByLabel('Abstain below').fill('0');
    await expect(legend).toContainText(`answers ${Math.round(100 * metrics.base.format_rate!)}%`);
    const answeringAll = await legend.innerText();
    await page.getByLabel('Abstain below').fill('100');
    await expect(legend).not.toHaveText(answeringAll);
    await page.getByRole('radio', { name: "The paper's" }).check();
    await expect(evaluate.cells('pass@3').first()).toContainText(metrics.base['pass@3']!.toFixed(3));
  });

  await test.step('the rows can be filtered', async () => {
    const rows = page.getByRole('region', { name: 'Rows', exact: true });
    type Line = { problem: string } & Record<string, { correct: boolean }[][]>;
    const lines = (await evaluate.file('rows.jsonl'))
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line) as Line);
    const isAllRight = (line: Line): boolean =>
      Object.keys(metrics).every((name) => line[`${name}-candidates`].every((ranked) => ranked.at(0)?.correct));
    await expect(rows).toContainText('1 to 10 of 400 rows');
    await rows.getByLabel('Rows to show').selectOption('A top answer is wrong');
    await expect(rows).toContainText(`${lines.filter((line) => !isAllRight(line)).length} rows`);
    await rows.getByRole('article').nth(1).scrollIntoViewIfNeeded();
    await studio.audit('evaluate-rows');
    await rows.getByLabel('Rows to show').selectOption('All rows');
    await rows.getByRole('searchbox').fill(lines[33].problem.toUpperCase());
    await expect(rows.getByRole('article', { name: 'Row 34' })).toBeVisible();
  });

  await test.step('the same work is not done twice, and deleting leaves nothing', async () => {
    const before = await storedRecords(page);
    await evaluate.run();
    await expect(page.getByText('800 rows came from an earlier evaluation')).toBeVisible();
    expect(await evaluate.metrics()).toEqual(metrics);
    await studio.button(/^Delete /).click();
    await studio.button('Delete').click();
    await expect.poll(() => storedRecords(page)).toBe(before);
  });
});

test("a config's placeholders are bound from pickers, and its judge gets the key", async ({ studio, page }) => {
  const evaluate = new Evaluate(studio);
  const judge = await serveJudge(({ authorization }) =>
    authorization === `Bearer ${KEY}` ? 'YES 1' : { status: 401 },
  );
  const rows = (await clinicRows(3)).map((row) => ({ ...row, answers: [MARKUP] }));
  await studio.drop(scratchFile('ward.jsonl', jsonLines(rows)));
  await expect(page.getByRole('heading', { name: 'ward.jsonl' })).toBeVisible();

  await test.step('a fault is named by its line', async () => {
    await studio.drop(
      scratchFile('bad.json', '[{"dataset_name": "x"},\n{"name": "m", "model": "m",\n"temprature": 1}]'),
    );
    await expect(studio.error).toContainText(/bad\.json, line 3.*"temprature".*temperature/);
  });

  await evaluate.panel.getByLabel('Eval config', { exact: true }).selectOption('judged.json');
  await evaluate.panel.getByRole('button', { name: 'Edit as JSON' }).click();
  const text = page.getByLabel('Eval config as JSON');
  const placeholders = (await text.inputValue()).replace('"model": "starter"', '"model": "<path-to-model-or-hf-id>"');
  await text.fill(placeholders.replace('"dataset_name": "starter"', '"dataset_name": "lab/cases.jsonl"'));
  await studio.button('Apply').click();
  await expect(evaluate.panel).toContainText('lab/cases.jsonl is not in this browser');
  await expect(evaluate.start).toBeDisabled();
  await studio.audit('evaluate-unbound');
  await evaluate.panel.getByRole('combobox', { name: 'Data' }).selectOption('ward.jsonl');
  await evaluate.panel.getByRole('combobox', { name: 'starter' }).selectOption('starter');
  await studio.unfold('Sampling and judge');
  await page.getByLabel("Judge's address").fill(judge.baseUrl);
  await page.getByLabel("Judge's model").fill('referee');
  await expect(evaluate.panel).toContainText(`will be sent to ${judge.baseUrl}`);

  await evaluate.start.click();
  await expect(studio.error).toContainText(/The evaluation failed.*401/, FIRST_STEP);
  await page.getByLabel('Its API key').fill(KEY);
  await studio.button('Resume').click();
  await evaluate.finished();
  await judge.close();

  expect(judge.requests.at(-1)?.body.model).toBe('referee');
  // No answer of the starter's matches this reference answer, so only the judge can have made one right.
  expect((await evaluate.metrics()).starter.hit_rate).toBeGreaterThan(0.5);
  await expect(page.getByRole('article', { name: 'Row 1' })).toContainText(MARKUP);
  const table = Papa.parse<Record<string, string>>((await evaluate.file('rows.csv')).trim(), { header: true });
  expect(table.data.map(({ answers }) => JSON.parse(answers) as unknown)).toEqual(rows.map(({ answers }) => answers));
  const kept =
    (await evaluate.file('summary.json')) + (await page.evaluate(() => JSON.stringify([localStorage, sessionStorage])));
  expect(kept).not.toContain(KEY);
});
