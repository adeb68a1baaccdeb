/** Adapters that peft made with ranks and alphas of their own for some modules, or on some layers only. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { exportModel } from '../cli/export-folder.ts';
import { modelFiles } from '../cli/models.ts';
import { DEVICES, testGpu } from '../gpu/testing.ts';
import { readTrainedWeights } from '../model/adapter.ts';
import { openModel } from '../model/pretrained.ts';
import { openSafetensors, readAll } from '../model/safetensors.ts';
import { largestDifference, worstTensor } from '../model/testing/comparison.ts';
import { engineScores, testPolicy } from '../model/testing/engine-scores.ts';
import { FIXTURES, sourceOf } from '../model/testing/folders.ts';
import { queryModels } from '../model/testing/python.ts';
import { PROJECTIONS } from '../model/types.ts';
import { RunWorkspace, SMALL_RUN } from './testing.ts';

const workspace = new RunWorkspace();
const base = join(FIXTURES, 'llama/model');
const ids = { prompt_ids: [5, 280, 17, 99], completion_ids: [3, 141, 59, 26] };
const sequence = { ...ids, logprob_weights: [1, 1, 1, 1], entropy_weights: [0, 0, 0, 0] };
const SHARED = { r: 3, lora_alpha: 5, target_modules: PROJECTIONS };
const CASES = Object.entries({
  patterns: {
    rank_pattern: { 'layers.1.self_attn.k_proj': 9, k_proj: 1, '^model.layers.1.mlp.(up|down)_proj': 6, proj: 7 },
    alpha_pattern: { v_proj: 11, 'layers\\.0\\..*': 2 },
  },
  layers: { layers_to_transform: [1], use_rslora: true, rank_pattern: { o_proj: 5 }, alpha_pattern: { gate_proj: 1 } },
});

const expected = await queryModels<number[]>(
  CASES.map(([name, lora]) => ({
    ...ids,
    model: base,
    lora: { ...SHARED, ...lora },
    adapter: workspace.path(name),
    gradients: workspace.path(`${name}.safetensors`),
  })),
);
const model = await openModel(modelFiles(base));

async function scoresOf(folder: string, device?: (typeof DEVICES)[number]): ReturnType<typeof engineScores> {
  const adapter = await readTrainedWeights(modelFiles(workspace.path(folder)), model);
  return engineScores(await testPolicy(await testGpu(device), model, adapter, 16), [sequence], 1);
}

describe.each(CASES.map(([name], index) => [name, index] as const))('%s', (name, index) => {
  test.for(DEVICES)('has the scores and gradients of peft, on %s', async (device, { annotate }) => {
    const found = await scoresOf(name, device);
    const stored = readFileSync(workspace.path(`${name}.safetensors`));
    const gradients = await readAll(await openSafetensors(sourceOf(name, stored)));
    const shared = new Map([...found.gradients].filter(([tensor]) => gradients.has(tensor)));
    const errors = [largestDifference(found.logprobs, [expected[index]]), worstTensor(shared, gradients).error];
    await annotate(errors.map((error) => error.toExponential(1)).join(', '));
    expect(errors[0]).toBeLessThan(1e-4);
    expect(errors[1]).toBeLessThan(1e-3);
    for (const [tensor, { data }] of found.gradients) expect(data.some(Boolean), tensor).toBe(gradients.has(tensor));
  });
});

test('the patterns outlast training, a resume and both exports', async () => {
  const config = {
    ...SMALL_RUN,
    model_name_or_path: base,
    init_weights_from: workspace.path('patterns'),
    use_peft: true,
    lora_r: SHARED.r,
    lora_alpha: SHARED.lora_alpha,
    learning_rate: 0.01,
    max_completion_length: 6,
    max_steps: 2,
  };
  const dataset = ['a cough', 'a fever'].map((prompt) => ({ prompt }));
  const rewards = { length: ({ completion }: { completion: string }) => completion.length };
  const options = { config, dataset, evalDataset: [{ prompt: 'croup' }], rewards };
  await workspace.interrupt('run', 1, options);
  const trained = await workspace.train('run', { ...options, resume: true });
  for (const format of ['adapter', 'merged']) {
    await exportModel(workspace.host, { model: trained.model, format, output: workspace.path(format) });
  }
  const inPyTorch = await queryModels<number[]>([
    { ...ids, model: base, adapter: workspace.path('adapter') },
    { ...ids, model: workspace.path('merged') },
  ]);
  const [ours] = (await scoresOf('run/final')).logprobs;
  expect(largestDifference(inPyTorch, [ours, ours])).toBeLessThan(1e-4);
  expect(largestDifference([ours], [expected[0]])).toBeGreaterThan(0.01);
});
