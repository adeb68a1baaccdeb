import type { Locator } from '@playwright/test';
import { Evaluate } from './support/evaluate.ts';
import { jsonLines, scratchFile } from './support/files.ts';
import { addData } from './support/library.ts';
import { FIRST_STEP, TINY_RUN } from './support/studio.ts';
import { expect, test } from './support/test.ts';

const NEAR = 'export default ({ completion, row }) => -Math.abs(completion.length - row.letters)';
const ROWS = Array.from({ length: 15 }, (_, index) => ({
  prompt: [
    { role: 'system', content: 'Diagnose the case.' },
    { role: 'user', content: `An adult of ${20 + index} has a headache.` },
  ],
  letters: 100 + index,
}));
const CONFIG = {
  ...TINY_RUN,
  ...{ method: 'grpo', model_name_or_path: 'starter', dataset_name: 'chats.jsonl', use_peft: true },
  ...{ max_steps: 1, learning_rate: 0.01, max_completion_length: 8, stop: ['<answer1>'] },
  chat_template: '{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}',
  ...{ reward_funcs: ['near', 'regex'], reward_weights: [1, 2], reward_regex: '^', custom_rewards: { near: NEAR } },
};

test("Evaluate and the Playground use a run's own prompts and rewards", async ({ studio, page }) => {
  await studio.drop(scratchFile('plain.yaml', JSON.stringify(CONFIG)));
  await studio.button('Done').click();
  await addData(studio, 'chats.jsonl', scratchFile('chats.jsonl', jsonLines(ROWS)));
  await studio.open('Train');
  await studio.button('Train').click();
  await studio.button('Run this code').click();
  await studio.finished();
  const forgetConsent = async (): Promise<void> => {
    await page.evaluate(() =>
      Object.keys(localStorage)
        .filter((key) => key.includes('allowed-rewards'))
        .forEach((key) => localStorage.removeItem(key)),
    );
    await page.reload();
  };

  await test.step('the checkpoint is scored beside its base, once its code is allowed', async () => {
    const evaluate = new Evaluate(studio);
    await forgetConsent();
    await studio.open('Runs');
    await studio.checkpoint('Final').getByRole('button', { name: 'Evaluate', exact: true }).click();
    await expect(evaluate.panel.getByText('Rewards: near, regex × 2')).toHaveCount(2);
    await evaluate.start.click();
    await studio.button('Run this code').click();
    await evaluate.finished();
    const totals = Object.values(await evaluate.metrics()).map(({ reward }) => reward!.toFixed(3).replace('-', '−'));
    await expect(evaluate.cells('Total reward').locator('strong')).toHaveText(totals);
    await expect(page.getByRole('rowheader')).toContainText(['Total reward', 'Reward: near', 'Reward: regex']);
    await expect(page.getByRole('region', { name: 'Results' })).not.toContainText(/Accuracy|grammar|format|Right:/);
    await expect(page.getByRole('figure')).toHaveCount(0);
    await expect(page.getByRole('article', { name: 'Row 1' }).getByRole('list', { name: 'Rewards' })).toHaveCount(6);
    await studio.audit('evaluate-rewards');
  });

  const form = page.getByRole('form', { name: 'Playground' });
  const box = form.getByRole('textbox', { name: 'Prompt', exact: true });
  const side = (name: string): Locator => form.getByRole('region', { name, exact: true });

  await test.step('each reply to a held-out row shows what it is paid', async () => {
    await forgetConsent();
    await studio.open('Playground');
    const note = await form.getByText(/^Example 1 of 3, held out/).innerText();
    const letters = Number(/letters: (\d+)/.exec(note)![1]);
    await form.getByLabel('Samples').fill('2');
    await studio.button('Ask').click();
    await studio.button('Run this code').click(FIRST_STEP);
    await expect(form.getByRole('status')).toHaveText('Answered');
    for (const name of ['Base', 'Trained']) {
      const { length } = (await side(name).getByRole('group', { name: 'Completion' }).textContent())!;
      await expect(side(name).getByRole('list', { name: 'Rewards' }).getByRole('listitem')).toHaveText([
        `Total reward −${letters - length - 2}.00`,
        `near −${letters - length}.00`,
        'regex 1.00',
      ]);
    }
    // The model may write any of these words itself.
    const replies = await form.getByRole('group', { name: 'Completion' }).allTextContents();
    const labels = replies.reduce((text, reply) => text.replace(reply, ''), (await form.textContent())!);
    expect(labels).not.toMatch(/Grammar|format|confidence\b/);
    await studio.audit('playground-rewards');
  });

  await test.step("a typed prompt keeps the run's template and the example's chat, and has no columns", async () => {
    await box.fill('A child has a cough.');
    await box.press('Control+Enter');
    for (const name of ['Base', 'Trained']) {
      await expect(side(name)).toContainText("near is not shown: it reads the row's columns", FIRST_STEP);
      await expect(side(name).getByRole('list', { name: 'Rewards' })).toHaveText('regex 1.00');
      await side(name).getByText('The prompt as the model sees it').click();
      await expect(side(name).getByRole('group', { name: 'Prompt' })).toHaveText(
        'system: Diagnose the case. user: A child has a cough.',
      );
    }
    await studio.audit('playground-typed');
  });
});
