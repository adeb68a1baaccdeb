import { describe, expect, test } from 'vitest';
import { Random } from '../base/random.ts';
import { readTrainedWeights } from './adapter.ts';
import { adapterFiles, mergedFiles } from './export.ts';
import { weightsHash } from './fingerprint.ts';
import { openModel } from './pretrained.ts';
import { openSafetensors, readAll, safetensorsFile, tensorNamed } from './safetensors.ts';
import { FINAL_NORM } from './tensor-names.ts';
import {
  bytesOf,
  filesOf,
  fixtureFolder,
  fixtureModel,
  folderOf,
  jsonIn,
  SMALL_MODELS,
  sourceOf,
  withKeys,
  withTensors,
  type Folder,
} from './testing/folders.ts';
import { refusalOf } from './testing/refusal.ts';
import { loraTensorName, type HostTensor } from './types.ts';

const CONFIG = 'adapter_config.json';
const WEIGHTS = 'adapter_model.safetensors';

describe('an adapter', () => {
  test.each(SMALL_MODELS)("of %s is written with PEFT's own settings, and read back", async (name) => {
    const { model, adapter: trained } = await fixtureModel(name);
    const folder = await folderOf(await adapterFiles(model, trained));
    expect(await readTrainedWeights(filesOf(folder), model)).toEqual(trained);
    const theirs = { ...jsonIn(fixtureFolder(`${name}/adapter`), CONFIG), base_model_name_or_path: `owner/${name}` };
    expect(theirs).toMatchObject(jsonIn(folder, CONFIG));
  });

  test('is refused on a base whose weights have changed', async () => {
    const { model, adapter: trained } = await fixtureModel('qwen3');
    const adapter = filesOf(await folderOf(await adapterFiles(model, trained)));
    const changed = await withTensors(fixtureFolder('qwen3/model'), 'model.safetensors', (tensors) => {
      tensorNamed(tensors, FINAL_NORM).data[3] += 1e-6;
    });
    const other = await openModel(filesOf(changed));
    expect(await refusalOf(() => readTrainedWeights(adapter, other))).toContain(
      'trained on other weights (owner/qwen3)',
    );
  });

  test('does not exist after full fine-tuning', async () => {
    const { model } = await fixtureModel('llama');
    const tensors = await readAll(model.weights);
    expect(await refusalOf(() => adapterFiles(model, { tensors }))).toContain('Export the merged model');
  });

  const adapter = fixtureFolder('llama/adapter');
  const newer = safetensorsFile(WEIGHTS, new Map(), { rollout_format_version: '2' });
  const one = { shape: [1], data: new Float32Array(1) };

  test.each<[string, Folder | Promise<Folder>]>([
    ['only LORA adapters', withKeys(adapter, CONFIG, { peft_type: 'IA3' })],
    ['use_dora: this PEFT option is not supported', withKeys(adapter, CONFIG, { use_dora: true })],
    ['has shape [4, 24], but the model owner/llama calls for [8, 24]', withKeys(adapter, CONFIG, { r: 8 })],
    ['but no adapter_model.safetensors', { ...adapter, [WEIGHTS]: undefined }],
    ['needs a newer Rollout Studio', folderOf([newer]).then((folder) => ({ ...adapter, ...folder }))],
    [
      'tensor lm_head.weight: only LoRA',
      withTensors(adapter, WEIGHTS, (tensors) => tensors.set('lm_head.weight', one)),
    ],
    ['but the model owner/llama calls for', fixtureFolder('qwen2/adapter')],
  ])('is refused: %s', async (cause, folder) => {
    const { model } = await fixtureModel('llama');
    expect(await refusalOf(async () => readTrainedWeights(filesOf(await folder), model))).toContain(cause);
  });
});

describe('a merged model', () => {
  test.each(SMALL_MODELS)('of %s opens as the same model, in f32', async (name) => {
    const { model, adapter: trained } = await fixtureModel(name);
    const folder = await folderOf(await mergedFiles(model, trained));
    const merged = await openModel(filesOf(folder));
    const chat = [{ role: 'user', content: 'the cough' }] as const;
    expect(merged.architecture).toEqual(model.architecture);
    expect(merged.tokenizer.encodeChat(chat)).toEqual(model.tokenizer.encodeChat(chat));
    expect(new Set([...merged.weights.tensors.values()].map(({ dtype }) => dtype))).toEqual(new Set(['f32']));
    expect(jsonIn(folder, 'config.json')).toMatchObject({ dtype: 'float32', torch_dtype: 'float32' });
    expect(jsonIn(folder, 'generation_config.json').eos_token_id).toEqual(model.tokenizer.stopIds);
  });

  test('is W + scale B A, across the pieces that a large tensor is merged in', async () => {
    const [outputs, inputs, rank] = [1501, 200, 3];
    const random = new Random(1);
    const matrix = (...shape: [number, number]): HostTensor => ({
      shape,
      data: Float32Array.from({ length: shape[0] * shape[1] }, () => random.normal()),
    });
    const [w, a, b] = [matrix(outputs, inputs), matrix(rank, inputs), matrix(outputs, rank)];
    const base = new Map(Object.entries({ 'mlp.up_proj.weight': w, 'mlp.down_proj.weight': a }));
    const weights = await openSafetensors(sourceOf('base', await bytesOf(safetensorsFile('base', base))));
    const folder = await folderOf(
      await mergedFiles(
        { ...(await fixtureModel('llama')).model, weights },
        {
          lora: { rank, alpha: 6, rankStabilised: false, targets: ['up_proj'] },
          tensors: new Map().set(loraTensorName('mlp.up_proj', 'A'), a).set(loraTensorName('mlp.up_proj', 'B'), b),
        },
      ),
    );
    const merged = await readAll(await openSafetensors(sourceOf('merged', folder['model.safetensors'] ?? '')));
    const errors = tensorNamed(merged, 'mlp.up_proj.weight').data.map((value, at) => {
      const [row, column] = [Math.floor(at / inputs), at % inputs];
      const update = [0, 1, 2].reduce((total, k) => total + b.data[row * rank + k] * a.data[k * inputs + column], 0);
      return Math.abs(value - (w.data[at] + 2 * update));
    });
    expect(errors.reduce((worst, error) => Math.max(worst, error))).toBeLessThan(2e-6);
    expect(merged.get('mlp.down_proj.weight')).toEqual(a);
  });

  test('holds fully tuned weights, and gives them back', async () => {
    const { model } = await fixtureModel('qwen2');
    const tensors = await readAll(model.weights);
    tensorNamed(tensors, FINAL_NORM).data[0] = Math.PI;
    const folder = await folderOf(await mergedFiles(model, { tensors }));
    expect(await readTrainedWeights(filesOf(folder), model)).toEqual({ tensors });
  });
});

test("a model's hash stays as adapters have recorded it", async () => {
  const tensors = new Map([
    ['b', { shape: [1, 2], data: Float32Array.of(1, 2) }],
    ['a', { shape: [1], data: Float32Array.of(3) }],
  ]);
  const weights = await openSafetensors(sourceOf('x', await bytesOf(safetensorsFile('x', tensors))));
  expect(await weightsHash(weights)).toBe('e7d41eadfa6922df9d46e68c2f507cbaf64d5d044a2e767fb787f7e618a8fdc6');
});
