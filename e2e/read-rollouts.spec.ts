import { readFileSync } from 'node:fs';
import type { Locator } from '@playwright/test';
import { decoded, unzipped } from '../src/base/testing.ts';
import type { ShownGroup } from '../src/runs/folder/shown.ts';
import { jsonLines, STARTER_RUN } from './support/files.ts';
import { madeUpZip } from './support/made-up-run.ts';
import { expect, test } from './support/test.ts';

const MARKUP = '<img src=x onerror=alert(1)>';

async function loggedGroups(step: number): Promise<ShownGroup[]> {
  const log = decoded((await unzipped(readFileSync(STARTER_RUN)))['starter-run/samples.jsonl']);
  const steps = log
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line) as { step: number; cases: ShownGroup[] });
  return steps.find((each) => each.step === step)!.cases;
}

async function expectGroup(screen: Locator, { problem, answers, rollouts }: ShownGroup): Promise<void> {
  await expect(screen.getByRole('region', { name: 'Prompt' })).toContainText(problem);
  await expect(screen.getByRole('list', { name: 'Right answers' }).locator('strong')).toHaveText([...answers]);
  await expect(screen.getByRole('article')).toHaveCount(rollouts.length);
  for (const [index, { text, reward, rewards, advantage }] of rollouts.entries()) {
    const card = screen.getByRole('article').nth(index);
    const written = [...text.matchAll(/<answer\d> (.+) <\/answer/g)].map(([, answer]) => answer);
    const marks = await card.getByRole('img').evaluateAll((icons) => icons.map(({ ariaLabel }) => ariaLabel));
    expect(marks).toEqual(
      written.map((answer, rank) => (answers.includes(answer) && written.indexOf(answer) === rank ? 'right' : 'wrong')),
    );
    await expect(card).toContainText(`Reward ${reward!.toFixed(2)}`);
    await expect(card.getByRole('term')).toHaveText(Object.keys(rewards));
    await expect(card.getByRole('definition')).toHaveText(Object.values(rewards).map((value) => value!.toFixed(2)));
    const shown = /advantage (\S+)/.exec(await card.innerText())![1];
    expect(Number(shown.replace('−', '-'))).toBeCloseTo(advantage, 1.9);
    expect(await card.getByRole('group', { name: 'Tokens' }).textContent()).toBe(text);
  }
}

test("a prompt's rollouts stand side by side, marked, scored and shaded as they were logged", async ({
  studio,
  page,
}) => {
  const screen = page.getByRole('region', { name: 'Rollouts', exact: true });
  const heading = screen.getByRole('heading', { level: 2 });
  await studio.open('Rollouts');
  await expect(heading).toHaveText('No rollouts yet');
  await studio.drop(STARTER_RUN);
  await studio.open('Rollouts');
  await expect(heading).toHaveText('Step 6, prompt 1 of 4');
  await expectGroup(screen, (await loggedGroups(6))[0]);
  await studio.audit('rollouts');

  await test.step('the arrow keys turn the step and the prompt', async () => {
    await page.keyboard.press('ArrowLeft');
    await expect(heading).toHaveText('Step 5, prompt 1 of 4');
    await page.keyboard.press('ArrowDown');
    await expect(heading).toHaveText('Step 5, prompt 2 of 4');
    await expectGroup(screen, (await loggedGroups(5))[1]);
  });

  await test.step('the least likely token has a stronger shade than the likeliest, and tells its probability', async () => {
    const card = screen.getByRole('article').first();
    const logprobs = (await loggedGroups(5))[1].rollouts[0].tokens!.logprobs.map(Number);
    const [least, most] = [Math.min(...logprobs), Math.max(...logprobs)].map((logprob) =>
      card.getByRole('group', { name: 'Tokens' }).locator('span').nth(logprobs.indexOf(logprob)),
    );
    await expect(least).not.toHaveCSS(
      'background-color',
      await most.evaluate((token) => getComputedStyle(token).backgroundColor),
    );
    await least.hover();
    const reading = await card.getByText(/: probability/).innerText();
    expect(Number(reading.split(' ').at(-1))).toBeCloseTo(Math.exp(Math.min(...logprobs)), 2);
  });

  await test.step('markup stays text, and a cut-off rollout says so', async () => {
    const scores = { rewards: { [MARKUP]: 0 }, reward: 0, advantage: 0 };
    const tokens = { lengths: [4, MARKUP.length - 4], logprobs: [null, -3] };
    const rollouts = [
      {
        ...scores,
        text: MARKUP,
        tokens,
        truncated: false,
        reading: { valid: true, answers: [{ text: MARKUP, correct: false }] },
      },
      { ...scores, text: MARKUP.repeat(80), truncated: true, reading: { valid: false, answers: [] } },
    ];
    const samples = jsonLines([{ step: 1, cases: [{ problem: MARKUP, answers: [MARKUP], rollouts }] }]);
    await studio.drop(await madeUpZip('odd', { steps: 1, files: { 'samples.jsonl': samples } }));
    await studio.open('Rollouts');
    await screen.getByLabel('Run').selectOption('odd');
    await expect(screen.getByRole('group', { name: 'Tokens' })).toHaveText(MARKUP);
    await expect(screen.getByRole('list', { name: 'Answers', exact: true })).toHaveText(MARKUP);
    await expect(screen.getByRole('article').last()).toContainText(/truncated.*Not in the format/);
    await expect(screen).toContainText('this prompt taught nothing');
    await expect(page.locator('main img')).toHaveCount(0);
  });
});
