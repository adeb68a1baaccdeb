import { scratchFile } from './support/files.ts';
import { FIRST_STEP, TINY_RUN } from './support/studio.ts';
import { expect, test } from './support/test.ts';

const ENVIRONMENT = `export const reset = () => ({ state: { total: 0 }, messages: 'Guess my number, from 1 to 7.' });

export function step({ total }, reply) {
  if (reply === 'oops') return missing;
  const state = { total: total + (parseInt(reply) || 0) };
  return { state, messages: '<b>' + state.total + '</b>', reward: state.total / 10, done: state.total > 7 };
}
`;

test.use({ preset: 'starter-game' });

test('writes an environment, plays it, trains on it and reads an episode', async ({ studio, page }) => {
  await studio.button('Edit the code').click();
  const editor = page.getByRole('dialog', { name: 'Tools and environment' });
  const played = editor.getByRole('log', { name: 'Your episode' });
  const say = async (text: string): Promise<void> => {
    await expect(studio.button('Send')).toBeEnabled();
    await editor.getByLabel('Your reply').fill(text);
    await page.keyboard.press('Enter');
  };
  await editor.getByLabel('JavaScript').fill(ENVIRONMENT);
  await editor.getByLabel('Most tokens').fill('40');
  await editor.getByRole('button', { name: 'Play' }).click();
  await say('3');
  await expect(played).toContainText('<b>3</b>');
  await say('oops');
  await expect(played).toContainText('The environment, line 4: ReferenceError');
  await say('6');
  await expect(played.locator('output')).toHaveText(['+0.3', '+0.9']);
  await expect(played).toContainText(/Success\s*2 turns · paid 1\.2/);
  await studio.audit('play');
  await studio.button('Use in training').click();

  await studio.setYaml({ ...TINY_RUN, device: 'cpu' });
  await studio.button('Train').click();
  await studio.finished();
  for (const title of ['Success', 'Turns']) await expect(studio.chart(title)).toBeVisible();
  await studio.audit('episode-charts');

  await studio.button('Browse').click();
  const episodes = page.getByRole('article').getByRole('group', { name: 'Episode' });
  await expect(episodes).toHaveCount(4);
  await expect(episodes.first()).toContainText(/model.*env<b>\d+<\/b>.*\d turns?/);
  await expect(episodes.locator('b')).toHaveCount(0);
  await studio.audit('episodes');

  await studio.open('Playground');
  await studio.button('Ask').click();
  for (const name of ['Base', 'Trained']) {
    await expect(page.getByRole('region', { name })).toContainText(/\d+ of 16 succeeded.*<b>\d+<\/b>/, FIRST_STEP);
  }
  await studio.audit('playground-episodes');
});

test("plays a preset's tools, and runs a dropped environment only when told to", async ({ studio, page }) => {
  await studio.choosePreset('starter-tools');
  await expect(page.getByRole('heading', { name: /^Tools up to/ })).toBeVisible();
  await studio.button('Play').click();
  const played = page.getByRole('log', { name: 'Your episode' });
  const reply = page.getByLabel('Your reply');
  await studio.button('Call calculator').click();
  await reply.fill((await reply.inputValue()).replace('""', '"6 * 7"'));
  await studio.button('Send').click();
  await expect(played).toContainText('tool42');
  await reply.fill('999');
  await studio.button('Send').click();
  await expect(played).toContainText(/No success.*accuracy 0/);
  await studio.audit('play-tools');
  await studio.button('Cancel').click();

  await studio.drop(scratchFile('stuck.js', 'function reset() { for (;;); }\nfunction step() {}\n'));
  await expect(page.getByText('This code is from stuck.js')).toBeVisible();
  await page.getByRole('dialog').getByRole('button', { name: 'Play' }).click();
  await expect(played).toContainText('The environment: it ran for over 2 s on one call');
});
