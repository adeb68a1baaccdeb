import { jsonLines, scratchFile } from './support/files.ts';
import { FIRST_STEP, TINY_RUN } from './support/studio.ts';
import { expect, test } from './support/test.ts';

const BRIEF = 'function reward({ tokens }) {\n  return 100 / tokens;\n}\n';

test('tries a reward in the editor, where a runaway is stopped and nothing outside can be reached', async ({
  studio,
  page,
}) => {
  await studio.unfold('Rewards');
  await studio.button('Write your own').click();
  const editor = page.getByRole('dialog', { name: 'Your own reward' });
  const samples = editor.getByRole('list', { name: 'Rewards of the samples' });
  const tryCode = async (code: string): Promise<void> => {
    await editor.getByLabel('JavaScript').fill(code);
    await studio.button('Try it').click();
  };

  await tryCode("const reward = () => (console.log(typeof fetch, typeof indexedDB, '<b>text</b>'), 1);");
  await expect(samples).toContainText('undefined undefined <b>text</b>');
  await expect(editor).toContainText('Every sample gets the same');
  await tryCode('function reward() {\n  return missing;\n}');
  await expect(samples).toContainText('line 2: ReferenceError');
  await tryCode('function reward() { for (;;); }');
  await expect(samples).toContainText('ran for over 2 s');
  await tryCode('function reward() { for (const kept = []; ; ) kept.push(new ArrayBuffer(2 ** 22)); }');
  await expect(samples).toContainText('more than 64 MiB');
  await studio.button('Cancel').click();

  await studio.drop(scratchFile('Be brief.js', BRIEF));
  await expect(editor).toContainText('This code is from Be brief.js');
  await expect(samples.getByRole('listitem').first()).toBeVisible();
  await expect(samples.locator('output')).toHaveCount(0);
  await editor.getByLabel('Weight').fill('0.25');
  await studio.button('Use this reward').click();
  await expect(page.getByRole('listitem').filter({ hasText: 'be_brief' })).toContainText('× 0.25');
});

test("trains on a config's reward only after it has been read and allowed", async ({ studio, page }) => {
  const rewards = { reward_funcs: ['format', 'brief'], reward_weights: [1, 1], custom_rewards: { brief: BRIEF } };
  await studio.setYaml({ ...TINY_RUN, max_steps: 1, ...rewards });
  await studio.button('Train').click();
  const question = page.getByRole('dialog', { name: 'Run the reward "brief"?' });
  await expect(question).toContainText('return 100 / tokens;');
  await studio.audit('reward-consent');
  await studio.button('Do not run it').click();
  await expect(studio.error).toContainText('you did not allow it to run');
  expect(studio.requests.filter((url) => url.includes('sandbox'))).toEqual([]);

  await studio.button('Train').click();
  await studio.button('Run this code').click();
  await studio.finished();
  const { metrics } = await studio.export('PEFT adapter');
  expect(metrics.at(-1)!['rewards/brief/mean']).toBeGreaterThan(1);

  await studio.unfold('Rewards');
  await studio.button('Edit brief').click();
  await page.getByRole('radio', { name: 'From the model' }).check();
  await expect(page.getByText('Rollout 4')).toHaveCount(2, FIRST_STEP);
  await studio.button('Try it').click();
  await expect(page.getByRole('dialog').locator('output')).toHaveCount(8);
});

test('a template is tried on a row with no answers, and on a reply of my own', async ({ studio, page }) => {
  const puzzles = Array.from({ length: 20 }, (_, i) => ({
    prompt: `Make ${49 + i}.`,
    nums: [3, 10, 7],
    target: 49 + i,
  }));
  await studio.choosePreset('starter-grpo');
  await studio.setYaml({ eval_sample_size: 0 });
  await studio.drop(scratchFile('puzzles.jsonl', jsonLines(puzzles)));
  await page.getByRole('checkbox', { name: 'No answers' }).check();
  await studio.button('Import').click();
  await studio.button('Set up training').click();
  await studio.button('Write your own').click();
  const editor = page.getByRole('dialog', { name: 'Your own reward' });
  const samples = editor.getByRole('list', { name: 'Rewards of the samples' });
  await expect(samples).toContainText(/row\.nums\[3,10,7\]row\.target49/);
  await studio.button('Try it').click();
  await expect(samples.locator('output')).toHaveText(['0.1', '0.2', '0.05', '0']);

  await editor.getByLabel('JavaScript').fill('const reward = () => 7;');
  await editor.getByLabel('Start from').selectOption('countdown');
  await editor.getByLabel('A reply of your own').fill('(10 - 3) * 7');
  await studio.button('Try it').click();
  await expect(samples.locator('output')).toHaveText(['1', '0', '0', '0', '0']);
  await studio.audit('reward-editor');
  await editor.getByLabel('Start from').selectOption('length');
  await expect(editor.getByLabel('JavaScript')).toHaveValue('const reward = () => 7;');
});
