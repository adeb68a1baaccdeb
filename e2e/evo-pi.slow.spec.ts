import { fixtureImage } from '../src/model/testing/vision-fixture.ts';
import { serveJudge } from '../src/rewards/judge/testing.ts';
import { scanCase, scanImage } from '../src/tasks/starters/scans.ts';
import { csvOf } from './support/charts.ts';
import { scratchFile } from './support/files.ts';
import { addData } from './support/library.ts';
import { FIRST_STEP } from './support/studio.ts';
import { expect, test } from './support/test.ts';

const KEY = 'sk-only-in-memory';
const MARKUP = 'Look <img src=x> twice.';

async function scansFolder(): Promise<string> {
  const rows = Array.from({ length: 15 }, (_, index) => scanCase('train', 3 * index).row);
  for (const [index, { images = [] }] of rows.entries())
    scratchFile(`scans/images/${index}.png`, await scanImage(images[0]));
  scratchFile('scans/images/photo.jpg', fixtureImage('colour.jpg').bytes);
  const lines = rows.map(
    ({ problem, answers }, index) => `${index < 14 ? `${index}.png` : 'photo.jpg'},"${problem}",${answers[0]},toy CT`,
  );
  const table = scratchFile(
    'scans/cases.csv',
    ['image,question,answer,modality', ...lines, 'gone.png,Q?,A,toy CT'].join('\n'),
  );
  return table.replace(/\/cases\.csv$/, '');
}

test('a dropped folder of images trains under principles that the user reviews', async ({ studio, page }) => {
  let revisions = 0;
  const editor = await serveJudge(({ authorization }) =>
    authorization === `Bearer ${KEY}`
      ? JSON.stringify({
          edits: [{ op: 'add', text: revisions++ === 0 ? MARKUP : `Rule ${revisions}.`, reason: 'It was hasty.' }],
        })
      : { status: 401, body: { error: 'No key' } },
  );
  const shown = () => page.getByRole('img', { name: "The prompt's image" }).first();
  const waiting = page.getByRole('region', { name: 'The run is waiting' });
  const bank = page.getByRole('list', { name: 'Principles in force' }).getByRole('listitem');

  await page.getByLabel('Preset').selectOption('starter-evo-pi');
  await addData(studio, 'cases.csv', await scansFolder());
  await expect(shown()).toHaveJSProperty('naturalWidth', 64);
  await expect(page.getByText('the image "gone.png" is not among')).toBeAttached();
  if (process.env.SHOTS) await studio.audit('image-data');

  await studio.open('Train');
  await studio.unfold('Evo-PI');
  await page.getByLabel('Editor', { exact: true }).selectOption('endpoint');
  await page.getByLabel("Editor's address").fill(editor.baseUrl);
  await page.getByLabel('Wait for my review after each revision').check();
  await studio.setYaml({ max_steps: 6, per_device_train_batch_size: 24, num_generations: 4, num_generations_eval: 1 });
  await expect(page.getByText(`Text is sent to ${editor.baseUrl} for the editor`)).toBeVisible();
  await studio.button('Train').click();

  await expect(waiting).toContainText('status 401', FIRST_STEP);
  await waiting.getByLabel(/^API key/).fill(KEY);
  await studio.button('Resume').click();
  await expect(waiting).toContainText('Round 1 has revised');
  await expect(bank.last()).toHaveText(`p4 ${MARKUP}`);
  await expect(page.getByRole('list', { name: 'Timeline of the bank' })).toContainText('It was hasty.');
  await expect(page.getByRole('region', { name: 'Judge check' })).toContainText('AUC 1.00');
  await expect(shown()).toBeVisible();
  await studio.button('Read or edit it').click();
  await studio.audit('evo-pi');
  await studio.button('Edit').click();
  await page.getByLabel('Principle p4').fill('Say whether it is small or large.');
  await studio.button('Save').click();
  await studio.button('Approve').click();

  await expect(waiting).toContainText('Round 2 has revised', FIRST_STEP);
  await expect(bank).toHaveCount(5);
  await studio.button('Roll back').click();
  await studio.finished();
  await editor.close();
  const { banks } = JSON.parse((await studio.saved(studio.button('principles.json'))).text) as {
    banks: { history: { op: string; id: string; by: string }[] }[];
  };
  expect(banks[0].history.map(({ op, id, by }) => `${op} ${id} ${by}`)).toEqual([
    'add p4 editor',
    'reword p4 user',
    'add p5 editor',
    'drop p5 user',
    'add p6 editor',
  ]);
  const adherence = await csvOf(studio.chart('Adherence'));
  expect(adherence.filter((row) => row['principles/toy CT/p4']).map(({ step }) => step)).toEqual(['3', '4', '5', '6']);
  const cached = await page.evaluate(async () => {
    const result = <Value>(request: IDBRequest<Value>) =>
      new Promise<Value>((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await result(indexedDB.open('rollout-studio'));
    return result(database.transaction('imageFeatures').objectStore('imageFeatures').count());
  });
  expect(cached).toBe(15);

  await studio.open('Playground');
  const form = page.getByRole('form', { name: 'Playground' });
  await expect(shown()).toBeVisible();
  await studio.drop(scratchFile('mine.png', await scanImage('scan:held-out:0')));
  await expect(form.getByRole('img', { name: 'mine.png' })).toBeVisible();
  await studio.button('Ask').click();
  await expect(form.getByRole('status')).toHaveText('Answered', FIRST_STEP);
  await expect(form.getByRole('group', { name: 'Completion' }).first()).toContainText('<answer>');
  if (process.env.SHOTS) await studio.audit('image-playground');
});

test('a run whose editor keeps failing waits, and can go on with fixed principles', async ({ studio, page }) => {
  const editor = await serveJudge(() => 'They look fine to me.');
  await page.getByLabel('Preset').selectOption('starter-evo-pi');
  await studio.unfold('Evo-PI');
  await page.getByLabel('Editor', { exact: true }).selectOption('endpoint');
  await page.getByLabel("Editor's address").fill(editor.baseUrl);
  await studio.setYaml({ max_steps: 2, per_device_train_batch_size: 12, num_generations: 4, eval_sample_size: 0 });
  await studio.button('Train').click();

  await expect(page.getByRole('region', { name: 'The run is waiting' })).toContainText('not evolving', FIRST_STEP);
  await studio.audit('evo-pi-editor-fails');
  await editor.close();
  await studio.button('Stop').click();
  await studio.button('Checkpoints').click();
  await studio.checkpoint('Step 2').getByRole('button', { name: 'Resume' }).click();
  await page.getByLabel('Go on evolving the principles').uncheck();
  await page.getByLabel('Train until step').fill('2');
  await studio.audit('evo-pi-resume-fixed');
  await page.getByRole('dialog').getByRole('button', { name: 'Resume' }).click();
  await studio.finished();
});
