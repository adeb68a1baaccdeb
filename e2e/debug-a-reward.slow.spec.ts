import { execFileSync } from 'node:child_process';
import Papa from 'papaparse';
import { indices } from '../src/base/lists.ts';
import { Random } from '../src/base/random.ts';
import { mean } from '../src/base/statistics.ts';
import { jsonLines, scratchFile } from './support/files.ts';
import { addData, trainConfig } from './support/library.ts';
import { watchLongTasks } from './support/long-tasks.ts';
import { madeUpZip } from './support/made-up-run.ts';
import { FIRST_STEP } from './support/studio.ts';
import { expect, repoPath, test } from './support/test.ts';

test.use({ preset: 'starter-grpo' });

const EFFORT = 'const reward = ({ completion }) => completion.length / 2;';
const PAID = { reward_funcs: ['accuracy', 'effort'], reward_weights: [1, 1], custom_rewards: { effort: EFFORT } };

test('a length hack is diagnosed, checked, mended and forked from before it began', async ({ studio, page }) => {
  await studio.setYaml({
    ...{ ...PAID, device: 'cpu', max_steps: 40, learning_rate: 4e-3, temperature: 1.5, max_completion_length: 16 },
    ...{ per_device_train_batch_size: 32, eval_sample_size: 100, num_generations_eval: 1, save_steps: 1 },
  });
  await studio.button('Train').click();
  await studio.button('Run this code').click();
  await studio.finished();
  await expect(page.getByRole('log')).toContainText(/climbs while held-out accuracy falls.*Length alone explains/);
  await studio.button('Open the reward debugger').first().click();

  const region = (name: string) => page.getByRole('region', { name, exact: true });
  await expect(region('Effect')).toContainText(/Changed sign0 of 1,280.*with length\+0\.[5-9]/);
  await page.getByLabel('Show').selectOption('wrong');
  const replies = region('Ranking').getByRole('table').filter({ hasText: 'Right ·' }).first().getByRole('row');
  await replies.filter({ hasText: 'Right ·' }).first().getByRole('button').click();
  await replies.filter({ hasText: 'Wrong ·' }).first().getByRole('button').click();
  await expect(region('Checks')).toContainText('0 of 1 pass');
  await expect(studio.button('Fork')).toBeDisabled();

  await page.reload();
  await studio.button('Debug reward').click();
  await page.getByLabel('Weight of effort').fill('-0.01');
  await expect(region('Checks')).toContainText('1 of 1 pass');
  await studio.button('Edit the code of effort').click();
  const mended = 'const reward = ({ tokens }) => tokens;';
  await page.getByLabel('JavaScript of effort').fill(mended);
  await page.getByLabel('Show').selectOption('changed');
  await expect(studio.button('Fork')).toBeEnabled();
  await expect(region('Effect')).toContainText(/with length−0\..*beats right0 of 160/);
  await expect(region('Ranking').getByText('changed sign', { exact: true }).first()).toBeVisible();
  await studio.audit('debugger');

  const [, onset] = /begin after step (\d+)/.exec(await region('Fork').innerText())!;
  expect(Number(onset)).toBeLessThan(20);
  await expect(page.getByLabel('From')).toHaveValue(onset === '0' ? '' : new RegExp(`/checkpoint-${onset}$`));
  await page.getByLabel('From').selectOption({ index: 1 });
  await studio.button('Fork').click();
  await expect(studio.button('Train')).toBeVisible();
  expect(await trainConfig(studio)).toMatchObject({
    init_weights_from: expect.stringMatching(/\/checkpoint-1$/),
    reward_weights: [1, -0.01],
    custom_rewards: { effort: mended },
  });
});

test('5,000 rollouts are ranked again off the page, as rollout score pays them', async ({ studio, page }) => {
  const random = new Random(1);
  const rows = indices(625).map((i) => ({ prompt: `Describe <b>sea</b> ${i}.`, words: 5 + random.integer(60) }));
  const cases = rows.map(({ prompt }) => {
    const texts = indices(8).map(() =>
      indices(1 + random.integer(80))
        .map(() => random.pick(['wave', '<i>', 'salt']))
        .join(' '),
    );
    const centre = mean(texts.map(({ length }) => length / 2));
    const rollouts = texts.map((text) => ({
      text,
      rewards: { effort: text.length / 2 },
      reward: text.length / 2,
      advantage: text.length / 2 - centre,
    }));
    return { problem: prompt, answers: [], rollouts };
  });
  const samples = indices(125).map((i) => ({ step: i + 1, cases: cases.slice(5 * i, 5 * i + 5) }));
  const config = {
    method: 'grpo',
    dataset_name: 'seas.jsonl',
    eval_sample_size: 0,
    ...PAID,
    reward_funcs: ['effort'],
    reward_weights: [1],
  };
  const files = {
    'samples.jsonl': jsonLines(samples),
    'config.yaml': JSON.stringify(config),
    'held-out.jsonl': undefined,
  };
  await studio.drop(await madeUpZip('seas', { steps: 125, files }));
  await studio.button('Debug reward').click();
  await studio.button('Edit the code of effort').click();
  await studio.button('Run this code').click();

  const editor = page.getByLabel('JavaScript of effort');
  const code = "const reward = ({ completion, row }) => -Math.abs(completion.split(' ').length - row.words) / 7;";
  await editor.fill(code);
  await expect(studio.error).toContainText(/reads row.*no data set called "seas.jsonl"/);
  await addData(studio, 'seas.jsonl', scratchFile('seas.jsonl', jsonLines(rows)));
  await studio.open('Runs');
  await expect(editor).toHaveValue(code);
  await editor.fill('function reward() { for (;;); }');
  await expect(studio.error).toContainText('it ran for over 2 s');

  const longestTask = await watchLongTasks(page);
  const startedAt = performance.now();
  await editor.fill(code);
  await expect(page.getByRole('progressbar', { name: 'Ranking' })).toBeVisible();
  await page.getByLabel('Weight of effort').fill('2');
  await expect(studio.button('Download the ranking as CSV')).toBeEnabled(FIRST_STEP);
  console.log(
    `Ranked in ${Math.round(performance.now() - startedAt)} ms. The page's longest task: ${await longestTask()} ms.`,
  );

  const { text } = await studio.saved(studio.button('Download the ranking as CSV'));
  const { data } = Papa.parse<Record<string, string>>(text, { header: true, skipEmptyLines: true });
  expect(data).toHaveLength(5000);
  const lines = data.map(({ prompt, completion }) => ({
    completion,
    prompt,
    row: rows.find((row) => row.prompt === prompt),
  }));
  const command = ['score', '--allow-rewards', '--completions', scratchFile('completions.jsonl', jsonLines(lines))];
  command.push('--config', scratchFile('edited.yaml', JSON.stringify({ ...config, custom_rewards: { effort: code } })));
  const printed = execFileSync(process.execPath, ['--import', 'tsx', 'src/cli/main.ts', ...command], {
    cwd: repoPath('.'),
    encoding: 'utf8',
  });
  const paid = printed
    .trim()
    .split('\n')
    .map((line) => (JSON.parse(line) as { effort: number }).effort);
  expect(data.map((line) => Number(line['rewards/effort']))).toEqual(paid);
  const errors = data.map(({ advantage }, i) =>
    Math.abs(Number(advantage) - 2 * (paid[i] - mean(paid.slice(i - (i % 8), i - (i % 8) + 8)))),
  );
  expect(Math.max(...errors)).toBeLessThan(1e-4);
  const reversed = data.filter((line) => Number(line.advantage) * Number(line.trained_advantage) < 0);
  expect(data.filter((line) => line.sign_change === 'reversed')).toEqual(reversed);
  await expect(page.getByRole('region', { name: 'Effect' })).toContainText(
    `${reversed.length.toLocaleString('en')} of 5,000`,
  );
});
