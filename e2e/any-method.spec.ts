import { serveJudge } from '../src/rewards/judge/testing.ts';
import { csvOf } from './support/charts.ts';
import { jsonLines, scratchFile } from './support/files.ts';
import { madeUpZip } from './support/made-up-run.ts';
import { TINY_RUN } from './support/studio.ts';
import { expect, test } from './support/test.ts';

const KEY = 'sk-only-in-memory';

test("plain GRPO trains on a judge's reward, says what it sends, and has a dashboard", async ({ studio, page }) => {
  let asked = 0;
  const judge = await serveJudge(({ authorization }) =>
    authorization === `Bearer ${KEY}` ? (asked++ % 2 ? 'Yes' : 'No') : { status: 401, body: { error: 'No key' } },
  );
  const config = { method: 'grpo', model_name_or_path: 'starter', dataset_name: 'starter', use_peft: true };
  const reward = { reward_funcs: ['judge'], judge_model: 'referee', judge_url: judge.baseUrl };
  const short = { max_completion_length: 8, eval_strategy: 'steps', eval_steps: 1 };
  await studio.drop(scratchFile('plain.yaml', JSON.stringify({ ...config, ...reward, ...TINY_RUN, ...short })));
  await studio.button('Done').click();
  const departure = page.getByRole('group', { name: 'Text that leaves this machine' });
  await expect(departure).toContainText(`Text is sent to ${judge.baseUrl} for the judge`);
  await departure.getByLabel(/^API key for/).fill(KEY);
  await studio.button('Train').click();
  await studio.finished();
  await judge.close();

  const figures = page.getByRole('region', { name: 'Held-out scores' }).getByRole('term');
  await expect(figures).toContainText(['Reward: judge', 'Length']);
  const rows = await csvOf(studio.chart('Reward: judge'));
  expect(rows.map((row) => Number(row['eval_rewards/judge_reward/mean']))).toEqual([0.5, 0.5, 0.5]);
  await expect(page.getByRole('region', { name: 'Replies before and after' })).toContainText(/Start.*Step 2.*judge/s);
  await expect(page.locator('.chart-absent')).toHaveCount(0);
  await studio.audit('grpo');
});

test('the run of a method that only its program has is read, from rollouts.jsonl too', async ({ studio, page }) => {
  const rollout = { step: 3, group: 0, prompt_ids: [5, 6], completion_ids: [7], logprobs: [-1], truncated: false };
  const files = {
    'config.yaml': 'method: toy\ntoy_bonus: 3\nmodel_name_or_path: starter\nreward_funcs: [mine]\nmax_steps: 20\n',
    'rollouts.jsonl': jsonLines([{ ...rollout, text: 'A reply.', rewards: { mine: 1 }, reward: 1, advantage: 0 }]),
  };
  await studio.drop(await madeUpZip('theirs', { steps: 20, files }));
  await expect(page.getByRole('region', { name: 'Held-out scores' }).getByRole('term')).toHaveText(['Total reward']);
  expect((await csvOf(studio.chart('Total reward'))).filter(({ eval_reward }) => eval_reward)).toHaveLength(3);
  await expect(page.locator('.chart-absent')).toHaveCount(0);
  await studio.audit('unknown-method');

  await studio.button('Start again').click();
  await page.getByLabel('Train until step').fill('30');
  await page.getByRole('dialog').getByRole('button', { name: 'Resume' }).click();
  await expect(studio.error).toContainText(/method.*toy/);

  await studio.open('Rollouts');
  await expect(page.getByRole('article', { name: 'Rollout 1' })).toContainText(/Reward 1.00.*mine/);
  await expect(page.getByRole('list', { name: 'Answers' })).toHaveCount(0);
});
