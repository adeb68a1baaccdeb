import { writeFiles } from '../src/cli/folder.ts';
import { modelFiles } from '../src/cli/models.ts';
import { readTrainedWeights } from '../src/model/adapter.ts';
import { openModel } from '../src/model/pretrained.ts';
import { serveHub } from './support/hub.ts';
import { addData, dataControl } from './support/library.ts';
import { expect, repoPath, test } from './support/test.ts';

const MODEL = 'HuggingFaceTB/SmolLM2-135M-Instruct';

/** On SwiftShader a step of this model takes minutes, so the run is the least that is still RLCR. */
const SETTINGS = {
  max_steps: 2,
  sft_steps: 0,
  num_candidates: 2,
  num_generations: 3,
  per_device_train_batch_size: 3,
  gradient_accumulation_steps: 1,
  eval_sample_size: 0,
  // Then a gradient that is not zero can only have come from the rewards.
  entropy_coef: 0,
};

test('SmolLM2-135M takes RLCR steps on DDXPlus, and exports', async ({ studio, page }) => {
  // Node downloads it, into the CLI's cache; the page finds it under the same name on loopback.
  const files = modelFiles(MODEL);
  const base = await openModel(files);
  const hub = await serveHub(MODEL, files);
  try {
    await page.getByLabel('Preset').selectOption('smollm2');
    await addData(studio, 'train.parquet', repoPath('../shared/data/ddxplus/train.parquet'));
    await studio.open('Train');
    await expect(dataControl(page)).toHaveValue('train.parquet');
    await studio.setHub(hub.url);
    await studio.setYaml(SETTINGS);
    await studio.button('Train').click();
    await studio.finished({ timeout: 55 * 60_000 });
    expect(hub.asked).toContain('model.safetensors');
    await page.screenshot({ path: test.info().outputPath('finished.png') });

    const adapter = await studio.export('PEFT adapter');
    const steps = adapter.metrics.filter(({ step }) => step > 0);
    console.log(steps.map(({ step, reward, grad_norm }) => JSON.stringify({ step, reward, grad_norm })).join('\n'));
    expect(steps).toHaveLength(SETTINGS.max_steps);
    for (const metrics of steps) {
      expect(metrics.grad_norm).toBeGreaterThan(0);
      expect(metrics['rewards/format_reward/mean']).toBe(1);
      expect(metrics['rewards/brier_reward/mean']).toBeGreaterThan(0);
    }
    // Every B starts at 0.
    const halves = [...(await readTrainedWeights(adapter, base)).tensors].filter(([name]) => name.includes('lora_B'));
    expect(halves).toHaveLength(7 * base.architecture.layers);
    expect(halves.filter(([, { data }]) => data.every((value) => value === 0)).map(([name]) => name)).toEqual([]);
    // Kept, for a look with peft.
    const kept = Object.entries(adapter.contents).map(([path, bytes]) => ({ path, chunks: () => [bytes] }));
    await writeFiles(test.info().outputPath('adapter'), kept);

    const merged = await openModel(await studio.export('Merged model'));
    expect(merged.architecture).toEqual(base.architecture);
  } finally {
    hub.close();
  }
});
