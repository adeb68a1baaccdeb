import { jsonLines, scratchFile } from './support/files.ts';
import { addData, dataControl, tableRow, trainConfig } from './support/library.ts';
import { expect, test } from './support/test.ts';

test.use({ preset: null });

const POEMS = jsonLines(Array.from({ length: 20 }, (_, i) => ({ prompt: `Describe sea ${i}.`, words: 12 })));

test('the gallery opens each paper, and the form shows the exact prompt', async ({ studio, page }) => {
  const preset = page.getByLabel('Preset');
  const gallery = page.getByRole('region', { name: 'Gallery' });
  await expect(preset).toHaveValue('starter-grpo');
  await expect(preset.locator('optgroup').first()).toHaveAttribute('label', 'GRPO');
  await expect(page.getByRole('group', { name: 'Estimate' })).toContainText(/of memory\s· nothing to download/);
  await studio.audit('gallery');
  for (const [title, name] of [
    ['Multi-answer RL', 'starter'],
    ['RLPR', 'starter-rlpr'],
    ['ROSA', 'starter-rosa'],
    ['Evo-PI', 'starter-evo-pi'],
    ['Verifiable RL', 'verifiable-rl'],
    ['Qwen3', 'qwen3-gsm8k'],
    ['Starter: animals', 'starter-grpo'],
  ]) {
    await gallery.getByRole('button', { name: new RegExp(`^${title}`) }).click();
    await expect(preset).toHaveValue(name);
    await expect(gallery.getByRole('button', { pressed: true })).toContainText(title);
  }

  const expectPrompt = async (text: RegExp, shot?: string): Promise<void> => {
    await expect(async () => {
      if (!(await page.getByRole('dialog').isVisible())) await studio.button('Preview the prompt').click();
      expect(await page.getByRole('dialog').locator('pre').textContent()).toMatch(text);
    }).toPass({ timeout: 30_000 });
    if (shot) await studio.audit(shot);
    await studio.button('Close').click();
  };
  await studio.unfold('System prompt');
  await page.getByLabel('The prompt in force').fill('Be quick.');
  await expectPrompt(/^<\|system\|>Be quick\.<\|user\|>Sort [^<]*<\|assistant\|>$/, 'preview');
  await studio.unfold('Template and stop strings');
  await page.getByLabel('Prompts are written with').selectOption('raw');
  await expectPrompt(/^Be quick\.\n\nSort [^<]*\.$/);
  await page.getByLabel('Prompts are written with').selectOption('own');
  await page.getByLabel('Template', { exact: true }).fill('{{ messages[-1].content }} {{ cue }}');
  await page.getByLabel('Template arguments').fill('cue: Go');
  await page.getByLabel('Stop strings').fill('whale\n\\n\\n');
  await expectPrompt(/^Sort [^<]*\. Go$/);
  await studio.audit('template');
  expect(await trainConfig(studio)).toMatchObject({ chat_template_kwargs: { cue: 'Go' }, stop: ['whale', '\n\n'] });
});

test('a file of prompts leads to a real model, and rewards are added, tuned and removed', async ({ studio, page }) => {
  const footer = page.getByRole('note').filter({ hasText: 'Add a reward first' });
  await addData(studio, 'poems.jsonl', scratchFile('poems.jsonl', POEMS));
  await expect(page.getByRole('region', { name: 'No right answers' })).toContainText('row.words = 12');
  await studio.audit('inspector-no-answers');
  await studio.button('Back to the Library').click();
  await expect(tableRow(page, 'Data sets', 'poems.jsonl')).toContainText('None');
  await studio.open('Train');
  await expect(page.getByLabel('Preset')).toHaveValue('own');
  await expect(footer).toBeVisible();
  await expect(studio.button('Train')).toBeDisabled();
  await expect(page.getByRole('group', { name: 'Estimate' })).toContainText('257 MiB to download');
  await studio.audit('own-prompts');

  const add = async (name: string): Promise<void> => {
    await studio.button('Add a reward').click();
    await expect(studio.button(/^accuracy needs answers/)).toBeDisabled();
    if (name === 'regex') await studio.audit('add-reward');
    await studio.button(new RegExp(`^${name} `)).click();
    await expect(page.getByLabel(`Weight of ${name}`)).toHaveValue('1');
  };
  for (const name of ['regex', 'json_schema', 'judge', 'repetition_penalty']) await add(name);
  await page.getByLabel('Weight of regex').fill('0.5');
  await page.getByLabel('Pattern').fill('(');
  await expect(studio.error).toContainText('reward_regex must be a regular expression');
  await page.getByLabel('Pattern').fill('\\bsea\\b');
  await page.getByLabel('JSON Schema').fill('{"required": ["poem"]}');
  await page.getByLabel('Length of a run').fill('2');
  await page.getByLabel('Rubric').fill('It rhymes.');
  await page.getByLabel('Judged by').selectOption('endpoint');
  await expect(page.getByRole('group', { name: 'Text that leaves this machine' })).toBeVisible();
  await studio.audit('rewards');
  await studio.button('Remove judge').click();
  await expect(page.getByRole('group', { name: 'Text that leaves this machine' })).toBeHidden();
  expect(await trainConfig(studio)).toMatchObject({
    method: 'grpo',
    model_name_or_path: 'HuggingFaceTB/SmolLM2-135M-Instruct',
    use_peft: true,
    system_prompt: null,
    dataset_name: 'poems.jsonl',
    reward_funcs: ['regex', 'json_schema', 'repetition_penalty'],
    reward_weights: [0.5, 1, 1],
    reward_regex: '\\bsea\\b',
    reward_json_schema: { required: ['poem'] },
    repetition_n_grams: 2,
    judge_url: null,
  });

  await studio.choosePreset('starter-rlpr');
  await expect(page.getByText('poems.jsonl has no right answers, which RLPR needs')).toBeVisible();
  await studio.audit('needs-answers');
  await studio.button('Use my own rewards').click();
  await expect(footer).toBeVisible();
  await page.getByRole('button', { name: /^ROSA/ }).click();
  await expect(dataControl(page)).toHaveValue('starter:fruit');
});

test("a column that may be the answers is asked about, and a TRL recipe is GRPO's", async ({ studio, page }) => {
  const choosing = page.waitForEvent('filechooser');
  await studio.button('Choose a file').click();
  await (await choosing).setFiles(scratchFile('sums.csv', 'prompt,gold\n1 + 1?,2\n2 + 2?,4\n'));
  const none = page.getByRole('checkbox', { name: 'No answers' });
  await expect(page.getByLabel('Use gold as')).toHaveValue('answers');
  await none.check();
  await expect(page.getByLabel('Use gold as')).toHaveValue('');
  await studio.audit('columns-no-answers');
  await none.uncheck();
  await expect(studio.button('Import')).toBeDisabled();
  await page.getByLabel('Use gold as').selectOption('Right answers');
  await studio.button('Import').click();
  await studio.button('Set up training').click();
  await page.getByLabel('The answer is').selectOption('last_number');
  expect(await trainConfig(studio)).toMatchObject({
    dataset_answers_column: ['gold'],
    reward_funcs: ['accuracy'],
    answer_extractor: 'last_number',
  });

  const recipe = 'model_name_or_path: Qwen/Qwen3-0.6B\nreward_funcs: [accuracy_reward, cosine]\ncosine_max_len: 200\n';
  await studio.drop(scratchFile('recipe.yaml', `${recipe}dataset_name: sums.csv\nuse_peft: true\n`));
  await studio.button('Done').click();
  await expect(page.getByLabel('Long means')).toHaveValue('200');
  await studio.button('Remove cosine').click();
  expect(await trainConfig(studio)).toMatchObject({ method: 'grpo', reward_funcs: ['accuracy_reward'] });
});
