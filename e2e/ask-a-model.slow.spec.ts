import type { Locator } from '@playwright/test';
import { folderFiles } from '../src/cli/folder.ts';
import { csvOf, svgOf } from './support/charts.ts';
import { modelFolder, STARTER, STARTER_RUN } from './support/files.ts';
import { serveHub } from './support/hub.ts';
import { FIRST_STEP } from './support/studio.ts';
import { expect, test } from './support/test.ts';

const TOKEN = 'hf_made_up_for_this_test';
const PROMPT = 'An adult has a headache, nausea and dizziness.';
/** What one model calls a migraine: a formula to a spreadsheet, and an element to a page. */
const ODD_ANSWER = '=1+1&<img src=x>';

function completion(side: Locator): Locator {
  return side.getByRole('group', { name: 'Completion' });
}

/** Keeps every text that the side's completion has shown. */
async function watchCompletion(form: Locator, label: string): Promise<() => Promise<string[]>> {
  const seen = await form.evaluateHandle((root, name) => {
    const texts = new Set<string>();
    const note = (): unknown =>
      texts.add(root.querySelector(`[aria-label="${name}"] [aria-label="Completion"]`)?.textContent ?? '');
    new MutationObserver(note).observe(root, { subtree: true, childList: true, characterData: true });
    return texts;
  }, label);
  return () => seen.evaluate((texts) => [...texts].filter(Boolean));
}

test('a checkpoint and its base answer a prompt side by side', async ({ studio, page }) => {
  const form = page.getByRole('form', { name: 'Playground' });
  const status = form.getByRole('status');
  const side = (name: string): Locator => form.getByRole('region', { name, exact: true });
  const ask = async (): Promise<void> => {
    await form.getByRole('textbox', { name: 'Prompt', exact: true }).press('Control+Enter');
    await expect(status).toHaveText('Answering');
    await expect(status).toHaveText('Answered', FIRST_STEP);
  };

  // The playground takes a new seed for each question.
  await page.evaluate(() => void (crypto.getRandomValues = (words) => words));
  await studio.drop(STARTER_RUN);
  await studio.open('Playground');
  await expect(form.getByRole('combobox', { name: 'Model', exact: true })).toHaveValue('starter-run/final');
  await expect(form.getByLabel('Compare with')).toHaveValue('starter');
  await expect(form.getByLabel('System prompt')).toHaveValue('Diagnose the case. Give your top 3, with confidences.');
  await expect(form.getByText(/^Example 1 of/)).toBeVisible();

  await test.step('the text streams, and the bars are the confidences that it states', async () => {
    // The likeliest tokens keep to the format.
    await form.getByLabel('Temperature').fill('0');
    const shown = await watchCompletion(form, 'Trained');
    await ask();
    const texts = await shown();
    expect(texts.length).toBeGreaterThan(1);
    for (const text of texts) expect(texts.at(-1)!.slice(0, text.length)).toBe(text);
    for (const name of ['Base', 'Trained']) {
      await expect(side(name)).toContainText('1 of 1 in the format');
      const stated = [...(await completion(side(name)).innerText()).matchAll(/<confidence\d> (\S+)/g)];
      const bars = await side(name)
        .getByRole('meter')
        .evaluateAll((meters) => meters.map((meter) => Number(meter.ariaValueNow)));
      expect(bars).toEqual(stated.map(([, value]) => Number(value)));
      expect(bars).toHaveLength(3);
    }
    await studio.audit('playground');
  });

  await test.step('the spread is that of the samples', async () => {
    await form.getByRole('textbox', { name: 'Prompt', exact: true }).fill(PROMPT);
    await form.getByLabel('Temperature').fill('0.7');
    await form.getByLabel('Samples').fill('4');
    await ask();
    const samples: string[] = [];
    for (let sample = 0; sample < 4; sample++) {
      const isValid = (await side('Trained').getByRole('note').count()) === 0;
      samples.push(isValid ? await completion(side('Trained')).innerText() : '');
      await studio.button('Next sample').click();
    }
    const spread = await csvOf(studio.chart('Spread of answers'));
    expect(spread.length).toBeGreaterThanOrEqual(3);
    for (const { answer, Trained } of spread) {
      expect(Number(Trained), answer).toBe(samples.filter((text) => text.includes(`> ${answer} <`)).length / 4);
    }
    await side('Trained').getByText('The prompt as the model sees it').click();
    await expect(side('Trained').getByRole('group', { name: 'Prompt' })).toContainText(`PROBLEM: ${PROMPT}`);
  });

  await test.step('a gated model fails on its own side, and answers once there is a token', async () => {
    const hub = await serveHub('someone/tiny', folderFiles(STARTER), TOKEN);
    try {
      await studio.setHub(hub.url);
      await form.getByLabel('Compare with').selectOption('From the Hub…');
      await form.getByLabel('Hub id').fill('someone/tiny');
      await ask();
      await expect(side('Other model').getByRole('alert')).toContainText('someone/tiny is gated');
      await expect(side('Model')).toContainText(/\d of 4 in the format/);
      await studio.setHub(hub.url, TOKEN);
      await ask();
      await expect(side('Other model')).toContainText(/\d of 4 in the format/);
    } finally {
      hub.close();
    }
  });

  await test.step('what a dropped model writes stays text in the page and in the files', async () => {
    await studio.drop(modelFolder('odd', { 'tokenizer.json': (text) => text.replace('Migraine', ODD_ANSWER) }));
    await expect(form.getByRole('combobox', { name: 'Model', exact: true })).toHaveValue('odd');
    await ask();
    await expect(completion(side('Model'))).toContainText('</confidence3>');
    await expect(studio.chart('Spread of answers')).toContainText(ODD_ANSWER);
    await expect(form.locator('img')).toHaveCount(0);
    expect((await csvOf(studio.chart('Spread of answers'))).map(({ answer }) => answer)).toContain(`'${ODD_ANSWER}`);
    expect((await svgOf(studio.chart('Spread of answers'))).text).toContain(ODD_ANSWER);
  });

  await test.step('Stop ends a long question, and Unload frees the GPU', async () => {
    await form.getByLabel('Samples').fill('256');
    await studio.button('Ask').click();
    await studio.button('Stop').click();
    await expect(status).toHaveText('Stopped', FIRST_STEP);
    await studio.button('Unload').click();
    await expect(form.getByText('No model is loaded')).toBeVisible();
  });
});
