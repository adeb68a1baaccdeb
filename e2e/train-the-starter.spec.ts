import type { Locator } from '@playwright/test';
import { folderFiles } from '../src/cli/folder.ts';
import { readTrainedWeights } from '../src/model/adapter.ts';
import { openModel } from '../src/model/pretrained.ts';
import { readAll } from '../src/model/safetensors.ts';
import { loraScale, loraTensorName } from '../src/model/types.ts';
import { Evaluate } from './support/evaluate.ts';
import { watchLongTasks } from './support/long-tasks.ts';
import { FIRST_STEP } from './support/studio.ts';
import { expect, repoPath, test } from './support/test.ts';

async function legendValue(chart: Locator, label: string): Promise<number> {
  const value = await chart.getByRole('listitem').filter({ hasText: label }).locator('strong').innerText();
  return Number(value.replaceAll('−', '-'));
}

test('the starter trains on WebGPU with no network, and its exports read back and are scored', async ({
  studio,
  page,
}) => {
  const locks = (): Promise<unknown[]> =>
    page.evaluate(async () => (await navigator.locks.query()).held!.map((lock) => lock.name));
  await expect(page.getByText('Nothing here is medical advice')).toBeVisible();
  expect(studio.requests.join(), 'the first load').not.toMatch(/Dashboard|run\.worker|parquet|\.wasm/);
  await expect(page.getByRole('contentinfo')).toContainText(/CPU, \d+ thread/);
  await studio.unfold('More settings');
  await page.getByLabel('Device').selectOption('webgpu');
  await expect(page.getByRole('contentinfo')).toContainText(/swiftshader.* \(software\)/i);
  const longestTask = await watchLongTasks(page);

  await test.step('progress shows within 2 s, and the first step within 2 minutes', async () => {
    await studio.button('Train').click();
    const clicked = Date.now();
    await expect(page.getByRole('progressbar', { name: 'Current phase' })).toBeVisible({ timeout: 2000 });
    const progress = Date.now() - clicked;
    await expect(studio.chart('Rewards').locator('circle').first()).toBeVisible(FIRST_STEP);
    console.log(`Progress after ${progress} ms; the first step after ${Date.now() - clicked} ms.`);
    expect(await locks()).toContain('rollout-studio:training');
    // The starter is fetched by a worker, so the check on requests sees what workers do.
    expect(studio.requests.join()).toContain('/app/starter/model.safetensors');
  });

  await test.step('pausing holds the run, and resuming goes on', async () => {
    await studio.button('Pause').click();
    await expect(studio.status).toHaveText('Paused');
    const held = await studio.export('PEFT adapter');
    await studio.button('Resume').click();
    await expect.poll(() => studio.step(), FIRST_STEP).toBeGreaterThan(held.metrics.at(-1)!.step);
    await studio.button('Stop').click();
    await expect(studio.status).toHaveText('Stopped');
    await expect.poll(locks).toEqual([]);
  });

  const adapter = await studio.export('PEFT adapter');
  const steps = adapter.metrics.filter(({ step }) => step > 0);
  const heldOut = adapter.metrics.findLast((metrics) => 'eval_hit_rate' in metrics)!;
  const last = steps[steps.length - 1];

  await test.step('the charts show the steps that were logged', async () => {
    expect(adapter.config.device).toBe('webgpu');
    expect(adapter.name).toBe(`starter-1-step-${await studio.step()}-adapter.zip`);
    for (const { grad_norm } of steps) expect(grad_norm).toBeGreaterThan(0);
    const shown = [
      ['Rewards', 'accuracy', last['rewards/accuracy_reward/mean']],
      ['Rewards', 'brier', last['rewards/brier_reward/mean']],
      ['Gradient norm', 'norm', last.grad_norm],
      ['Entropy', 'entropy', last.entropy],
      ['Length', 'mean', last['completions/mean_length']],
      ['Held-out Brier score', 'model', heldOut.eval_candidate_brier],
      ['Held-out Brier score', 'fixed for each rank', heldOut.eval_rank_constant_brier],
      ['Held-out Brier score', 'exact posterior', heldOut.eval_posterior_brier],
      ['Held-out coverage', 'hit rate', heldOut.eval_hit_rate],
    ] as const;
    for (const [title, label, logged] of shown) {
      expect(await legendValue(studio.chart(title), label), `${title}: ${label}`).toBe(Number(logged.toPrecision(3)));
    }
    for (const title of ['Gradient norm', 'Entropy', 'Loss']) {
      await expect(studio.chart(title).locator('circle')).toHaveCount(steps.length);
    }
    await expect(studio.chart('Reliability')).toContainText(`ECE ${heldOut.eval_candidate_ece.toFixed(2)}`);
    for (const title of ['Reliability', 'Distinct answers a prompt']) {
      await expect(studio.chart(title).locator('.recharts-bar-rectangle path').first()).toBeVisible();
    }
    await expect(studio.chart('Mass on each answer')).toContainText(/\d+%/);
    await expect(studio.chart('KL divergence')).toBeHidden();
    await expect(page.getByRole('region', { name: 'Latest rollouts' })).toContainText(/Reward \d.*<answer1>/s);
  });

  await test.step('the merged model is the starter plus the adapter', async () => {
    const starter = await openModel(folderFiles(repoPath('public/starter')));
    const merged = await openModel(await studio.export('Merged model'));
    const { lora, tensors } = await readTrainedWeights(adapter, starter);
    const module = 'model.layers.0.self_attn.v_proj';
    const [a, b] = (['A', 'B'] as const).map((half) => tensors.get(loraTensorName(module, half))!.data);
    const before = (await readAll(starter.weights)).get(`${module}.weight`)!;
    const after = (await readAll(merged.weights)).get(`${module}.weight`)!;
    const inputs = before.shape[1];
    const changes = Array.from({ length: inputs }, (_, column) => {
      let change = 0;
      for (let k = 0; k < lora!.rank; k++) change += loraScale(lora!) * b[k] * a[k * inputs + column];
      expect(after.data[column] - before.data[column]).toBeCloseTo(change, 6);
      return Math.abs(change);
    });
    expect(Math.max(...changes)).toBeGreaterThan(1e-5);
  });

  await test.step('its eval config, downloaded and dropped, gives scores', async () => {
    await studio.button('Checkpoints').click();
    const name = `Step ${last.step}`;
    const config = await studio.saved(studio.checkpoint(name).getByRole('button', { name: 'Download eval config' }));
    await studio.drop(config.path);
    const evaluate = new Evaluate(studio);
    await evaluate.panel.getByLabel('Rows').fill('12');
    await evaluate.run();
    const metrics = await evaluate.metrics();
    expect(Object.keys(metrics)).toEqual(['base', `starter-1/checkpoint-${last.step}`]);
    for (const scores of Object.values(metrics)) {
      expect(scores.rows_scored).toBe(12);
      expect(scores.hit_rate).toBeGreaterThan(0.5);
    }
  });

  console.log(`The longest task on the page's thread took ${await longestTask()} ms.`);
  expect(await longestTask()).toBeLessThan(1500);
});
