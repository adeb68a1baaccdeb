import { animalsRow } from '../src/tasks/starters/animals.ts';
import { csvOf } from './support/charts.ts';
import { Evaluate } from './support/evaluate.ts';
import { jsonLines, scratchFile } from './support/files.ts';
import { addData } from './support/library.ts';
import { expect, test } from './support/test.ts';

test.use({ preset: null });

/** The starter was taught to name the largest animal last. */
const LARGEST_FIRST = `function reward({ completion, row }) {
  const place = completion.trim().split(', ').indexOf(row.largest);
  return place < 0 ? 0 : 1 / (1 + place);
}`;

test('a file with no answers is trained on with a reward that reads its other column, evaluated and exported', async ({
  studio,
  page,
}) => {
  const rows = Array.from({ length: 200 }, (_, index) => {
    const { problem, answers } = animalsRow('train', index);
    return { prompt: problem, largest: answers[0].split(', ').at(-1) };
  });
  await addData(studio, 'zoo.jsonl', scratchFile('zoo.jsonl', jsonLines(rows)));
  await studio.button('Set up training').click();
  await expect(studio.button('Train')).toBeDisabled();
  await page.getByLabel('Model', { exact: true }).selectOption('starter:animals');
  await page.getByLabel('Steps', { exact: true }).fill('15');
  await page.getByLabel('Learning rate').fill('0.003');
  await page.getByLabel('Prompts a step').fill('6');
  await studio.unfold('More settings');
  await page.getByLabel('Length limit').fill('6');

  await studio.button('Write your own').click();
  const editor = page.getByRole('dialog', { name: 'Your own reward' });
  await editor.getByLabel('Name').fill('largest_first');
  await editor.getByLabel('JavaScript').fill(LARGEST_FIRST);
  await studio.button('Try it').click();
  await expect(editor.locator('output').first()).toHaveText(/^\d/);
  await studio.button('Use this reward').click();
  await studio.button('Train').click();
  await studio.finished({ timeout: 240_000 });

  await expect(studio.run).toContainText(/GRPO on zoo\.jsonl.*160 rows of zoo\.jsonl · 40 held out/);
  const heldOut = (await csvOf(studio.chart('Reward: largest_first')))
    .flatMap((line) => line['eval_rewards/largest_first/mean'] || [])
    .map(Number);
  expect(heldOut.at(-1)).toBeGreaterThan(heldOut[0] + 0.1);
  await studio.audit('own-task');

  const adapter = await studio.export('PEFT adapter');
  expect(adapter.config).toMatchObject({ method: 'grpo', custom_rewards: { largest_first: LARGEST_FIRST } });
  expect(Object.keys(adapter.contents)).toContain('adapter_model.safetensors');
  await studio.button('Export').click();
  await studio.button(/^Continue on a cluster/).click();
  const cluster = await studio.downloaded(studio.button('Download the folder'));
  expect(Object.keys(cluster.contents)).toEqual(expect.arrayContaining(['train.py', 'data/train.parquet']));
  expect(cluster.config).toMatchObject({ reward_funcs: ['largest_first'] });

  await studio.button('Evaluate').click();
  const evaluate = new Evaluate(studio);
  await evaluate.run();
  await studio.audit('own-task-evaluated');
  const scores = await evaluate.metrics();
  expect(Object.keys(scores)).toEqual(['base', 'own-prompts-1/final']);
  const [base, trained] = Object.values(scores).map((each) => each['rewards/largest_first/mean']!);
  expect(trained).toBeGreaterThan(base + 0.1);
});
