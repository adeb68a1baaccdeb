import { readFile } from 'node:fs/promises';
import { pathToFileURL } from 'node:url';
import Papa from 'papaparse';
import { mean, standardDeviation } from '../src/base/statistics.ts';
import { unzipped } from '../src/base/testing.ts';
import { audit } from './support/audit.ts';
import { csvOf } from './support/charts.ts';
import { jsonLines } from './support/files.ts';
import { madeUpZip } from './support/made-up-run.ts';
import { FIRST_STEP, TINY_RUN } from './support/studio.ts';
import { expect, test } from './support/test.ts';

test.use({ preset: 'starter-grpo' });

/** Student's, for three seeds. */
const T = 4.302652729749462;
const HOSTILE = '</td></pre><script>document.title="run"</script><img src="x">';

test('a sweep outlasts a reload, and its report has the figures of its six logs', async ({ studio, page, browser }) => {
  await studio.setYaml({ ...TINY_RUN, device: 'cpu', max_steps: 40, eval_sample_size: 32 });
  await studio.setSweep({ temperature: '1, 2.5' }, 3);
  await studio.button('Train 6 runs').click();
  await expect(studio.run).toContainText(/seed=43.*RunningStep [1-9]/, FIRST_STEP);
  page.on('dialog', (question) => void question.accept());
  await page.reload();
  await expect(studio.queue.getByRole('status')).toHaveText('6 of 6 finished', FIRST_STEP);
  await studio.button('Compare').click();

  const table = page.getByRole('table', { name: 'Final held-out scores' });
  await expect(table.getByRole('rowheader')).toHaveText([/^temperature=1baseline/, /^temperature=2.5/]);
  const shown = await table.getByRole('row').allInnerTexts();
  const curve = (await csvOf(studio.chart('Held-out accuracy'))).at(-1)!;
  await studio.audit('settings');
  await studio.button('Report').click();
  const { path } = await studio.saved(studio.button(/^One page/));

  const finals: Record<string, Record<string, number>[]> = { 'temperature=1': [], 'temperature=2.5': [] };
  for (const run of await page.getByRole('list', { name: 'Runs', exact: true }).getByRole('button').all()) {
    await run.click();
    const title = await run.locator('strong').innerText();
    await expect(page.getByRole('heading', { name: title })).toBeVisible();
    const files = await unzipped(await readFile((await studio.saved(studio.button('Download the run as a zip'))).path));
    const [, log] = Object.entries(files).find(([name]) => name.endsWith('/metrics.jsonl'))!;
    const lines = new TextDecoder().decode(log).trim().split('\n');
    expect(lines).toHaveLength(41);
    finals[/temperature=[\d.]+/.exec(title)![0]].push(JSON.parse(lines[40]) as Record<string, number>);
  }
  const intervalOf = (setting: string, metric: string): number[] => {
    const values = finals[setting].map((line) => line[metric]);
    return [0, -T, T].map((t) => mean(values) + (t * standardDeviation(values)) / Math.sqrt(3));
  };

  const colleague = await browser.newContext({ offline: true });
  const report = await colleague.newPage();
  const requests: string[] = [];
  report.on('request', (request) => requests.push(request.url()));
  await report.goto(pathToFileURL(path).href);
  expect(requests).toHaveLength(1);
  const [download] = await Promise.all([
    report.waitForEvent('download'),
    report.getByRole('link', { name: 'scores.csv' }).click(),
  ]);
  const { data } = Papa.parse<{ setting: string; metric: string } & Record<'n' | 'mean' | 'low' | 'high', number>>(
    await readFile(await download.path(), 'utf8'),
    { header: true, dynamicTyping: true, skipEmptyLines: true },
  );
  const whole = data.filter(({ setting, metric }) => finals[setting].every((line) => line[metric] !== null));
  expect(whole.length).toBeGreaterThan(16);
  for (const { setting, metric, n, mean, low, high } of whole)
    expect([n, mean, low, high], metric).toEqual([
      3,
      ...intervalOf(setting, metric).map((value) => expect.closeTo(value, 9)),
    ]);
  for (const [index, setting] of Object.keys(finals).entries()) {
    const [centre, low, high] = intervalOf(setting, 'eval_accuracy').map((value) => value.toFixed(3).replace('-', '−'));
    await expect(
      report
        .getByRole('table')
        .first()
        .getByRole('row')
        .nth(index + 1),
    ).toContainText(`${centre} [${low}, ${high}]`);
    expect(shown[index + 1]).toContain(`${centre} [${low}, ${high}]`);
    expect(Number(curve[`${setting} (high)`])).toBe(Math.max(...finals[setting].map((line) => line.eval_accuracy)));
  }
  await expect(report.getByRole('img', { name: 'eval_accuracy against the step' }).locator('.band')).toHaveCount(2);
  await expect(report.getByText(/^Sort from smallest/)).toHaveCount(6);

  await audit(report, 'report');
  const paper = (): Promise<string> => report.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await report.emulateMedia({ colorScheme: 'dark' });
  expect(await paper()).not.toBe('rgb(255, 255, 255)');
  await report.emulateMedia({ colorScheme: 'dark', media: 'print' });
  expect(await paper()).toBe('rgb(255, 255, 255)');
  // The width of A4 between its margins.
  await report.setViewportSize({ width: 672, height: 1000 });
  expect(await report.evaluate(() => document.documentElement.scrollWidth)).toBe(672);
  await colleague.close();
});

test('a hostile name and reply stay text in a report', async ({ studio, page }) => {
  const replies = [{ prompt: `prompt ${HOSTILE}`, reply: `reply ${HOSTILE}`, reward: 1 }];
  const files = { 'held-out.jsonl': jsonLines([0, 10].map((step) => ({ step, detail: { replies } }))) };
  await studio.drop(await madeUpZip('plain', { steps: 10 }));
  await studio.drop(
    await madeUpZip('hostile', {
      steps: 10,
      files,
      config: { run_name: `name ${HOSTILE}`, system_prompt: `value ${HOSTILE}` },
    }),
  );
  await expect(page.getByRole('heading', { name: `name ${HOSTILE}` })).toBeVisible();
  await studio.button('tick them all').click();
  await studio.button('Report').click();
  const { text } = await studio.saved(studio.button(/^One page/));
  const parsed = await page.evaluate((markup) => {
    const report = new DOMParser().parseFromString(markup, 'text/html');
    return { active: report.querySelectorAll('script, img, iframe, link').length, words: report.body.textContent };
  }, text);
  expect(parsed.active).toBe(0);
  for (const part of ['name', 'value', 'prompt', 'reply']) expect(parsed.words).toContain(`${part} ${HOSTILE}`);
});
