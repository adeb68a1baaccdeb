import type { Page } from '@playwright/test';
import type { ShownGroup } from '../src/runs/folder/shown.ts';
import type { PlainDetail } from '../src/tasks/plain-metrics.ts';
import { csvOf } from './support/charts.ts';
import { jsonLines } from './support/files.ts';
import { madeUpZip } from './support/made-up-run.ts';
import { expect, test } from './support/test.ts';

const MARKUP = '<img src=x onerror=alert(1)>';
const STEPS = 20;
const CONFIG = `method: grpo
model_name_or_path: starter
max_steps: ${STEPS}
reward_funcs: [brief, json_schema]
reward_weights: [1, 0.5]
custom_rewards: { brief: 'const reward = () => 1;' }
`;

function scores(prefix: string, step: number): Record<string, number> {
  const [brief, json] = [0.2 + step / 40, 0.1 + step / 50];
  const named = {
    reward: brief + json / 2,
    'rewards/brief/mean': brief,
    'rewards/json_schema_reward/mean': json,
    distinct_2: 0.7,
  };
  return Object.fromEntries(Object.entries(named).map(([name, value]) => [prefix + name, value]));
}

function detail(reply: string, brief: number): PlainDetail {
  const replies = [MARKUP, ...'ABCDEFG'].map((prompt) => ({
    prompt,
    reply,
    references: [],
    rewards: { brief, json_schema: null },
    reward: brief,
  }));
  return { cases: 8, outputs: 8, replies };
}

const GROUP: ShownGroup = {
  problem: 'Describe the sea.',
  answers: [],
  messages: [
    { role: 'system', content: MARKUP },
    { role: 'user', content: 'Describe the sea.' },
    { role: 'assistant', content: 'The sea is' },
  ],
  rollouts: [1, 0].map((brief) => ({
    text: brief ? ' wide.' : ' very, very wide.',
    truncated: false,
    rewards: { brief, json_schema: 0 },
    reward: brief,
    advantage: brief - 0.5,
    reading: { valid: true, answers: [] },
  })),
};

/** A run on prompts with no answers, and perhaps with no held-out rows. */
function plainZip(name: string, isScored: boolean): Promise<string> {
  const steps = Array.from({ length: STEPS + 1 }, (_, step) => ({
    step,
    ...(step > 0 && { ...scores('', step), 'completions/mean_length': 40 - step, entropy: 1, kl: null }),
    ...(isScored && step % 10 === 0 && { ...scores('eval_', step), eval_mean_length: 40 - step }),
  }));
  const details = [detail(`${MARKUP} `.repeat(20), 0), detail('Shorter, now.', 0.5), detail('Short.', 1)];
  const files = {
    'config.yaml': CONFIG,
    'metrics.jsonl': jsonLines(steps),
    'held-out.jsonl': isScored ? jsonLines(details.map((each, i) => ({ step: 10 * i, detail: each }))) : undefined,
    'samples.jsonl': jsonLines([{ step: STEPS, cases: [GROUP] }]),
  };
  return madeUpZip(name, { steps: STEPS, files });
}

async function expectCharts(page: Page, titles: string[]): Promise<void> {
  await expect(page.getByRole('figure').getByRole('heading')).toHaveText(titles);
  await expect(page.locator('.chart-plot')).toHaveCount(titles.length);
}

const REWARDS = ['Total reward', 'Reward: brief', 'Reward: json_schema'];
const CHARTS = [...REWARDS, 'Distinct word pairs', 'Entropy', 'Length'];

test("a plain run's screens follow its own rewards, and show nothing that it lacks", async ({ studio, page }) => {
  await studio.drop(await plainZip('scored', true));
  const figures = page.getByRole('region', { name: 'Held-out scores' });
  await expect(figures.getByRole('term')).toHaveText([...REWARDS, 'Length', 'Distinct word pairs']);
  await expect(figures.getByRole('definition').nth(1)).toHaveText(/0\.70.*from 0\.20/);
  await expectCharts(page, CHARTS);
  expect(Object.keys((await csvOf(studio.chart('Reward: brief')))[0])).toEqual([
    'step',
    'eval_rewards/brief/mean',
    'rewards/brief/mean',
  ]);
  await expect(page.getByRole('log', { name: 'Diagnosis' })).toBeEmpty();

  await test.step('replies before and after outlast a reload, follow Replay and stay text', async () => {
    await page.reload();
    const replies = page.getByRole('region', { name: 'Replies before and after' });
    await expect(replies.getByRole('rowheader').first()).toHaveText(MARKUP);
    await expect(replies.getByRole('row').nth(1).getByRole('cell')).toContainText([MARKUP, /Short\..*brief 1\.00/]);
    await studio.audit('plain-run');
    await studio.button('Show all 8').click();
    await page.getByRole('slider', { name: 'Replay' }).fill('1');
    await expect(replies.getByText('Shorter, now.')).toHaveCount(8);
    await expect(page.locator('main img')).toHaveCount(0);
  });

  await test.step('Rollouts has the conversation, and no marks', async () => {
    await studio.open('Rollouts');
    const turns = page.getByRole('region', { name: 'Prompt', exact: true }).getByRole('listitem');
    await expect(turns).toHaveText([`system ${MARKUP}`, 'user Describe the sea.', 'prefill The sea is']);
    await expect(page.getByRole('article').first().getByRole('term')).toHaveText(['brief', 'json_schema']);
    await expect(page.getByRole('region', { name: 'Rollouts', exact: true })).not.toContainText(/answer|format/i);
    await studio.audit('plain-rollouts');
  });

  await test.step('with no held-out rows, the figures are those of training', async () => {
    await studio.drop(await plainZip('unscored', false));
    await expect(page.getByRole('region', { name: 'Training scores' }).getByRole('term')).toContainText(REWARDS);
    await expectCharts(page, CHARTS);
    await page.getByLabel('Compare scored').check();
    await expectCharts(page, [
      'Reward',
      'Held-out reward',
      'Held-out reward: brief',
      'Held-out reward: json_schema_reward',
      'Held-out length',
      'Entropy',
    ]);
  });
});
