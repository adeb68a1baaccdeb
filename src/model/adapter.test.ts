import { describe, expect, test } from 'vitest';
import { readTrainedWeights } from './adapter.ts';
import { adapterFiles } from './export.ts';
import { fingerprintOf } from './fingerprint.ts';
import { openModel, withOwnTokenizer } from './pretrained.ts';
import { filesOf, fixtureFolder, fixtureModel, folderOf, jsonIn, withKeys, withTensors } from './testing/folders.ts';
import type { Folder } from './testing/folders.ts';
import { refusalOf } from './testing/refusal.ts';
import type { TrainedWeights } from './types.ts';

const BASE: Folder = { ...fixtureFolder('llama/model'), 'chat_template.jinja': 'A\n{{ messages[0].content }}' };
const PEFT = fixtureFolder('llama/adapter');
const { model, adapter } = await fixtureModel('llama');

const read = (folder: Folder, keys: Record<string, unknown> = {}): Promise<TrainedWeights> =>
  readTrainedWeights(filesOf(withKeys(folder, 'adapter_config.json', keys)), model);

describe("PEFT's options", () => {
  test.each<[string, unknown]>([
    ...['pissa', 'pissa_niter_4', 'OLoRA', 'corda', 'astra', 'loftq', 'lora_ga'].map((start): [string, unknown] => [
      'init_lora_weights',
      start,
    ]),
    ['task_type', 'SEQ_CLS'],
    ['use_dora', true],
    ['use_qalora', true],
    ['use_bdlora', { nblocks: 2 }],
    ['use_something_newer', true],
    ['arrow_config', { top_k: 3 }],
    ['kasa_config', { beta: 1 }],
    ['monteclora_config', { num_samples: 8 }],
    ['megatron_config', { tensor_model_parallel_size: 2 }],
    ['fan_in_fan_out', true],
    ['lora_bias', true],
    ['rank_pattern', ['q_proj']],
    ['alpha_pattern', 2],
    ['alora_invocation_tokens', [1]],
    ['layer_replication', [[0, 1]]],
    ['trainable_token_indices', [1]],
    ['target_parameters', ['mlp.up_proj.weight']],
    ['target_modules', '(?P<name>q_proj)'],
  ])('%s: %j is refused by name', async (key, value) => {
    expect(await refusalOf(() => read(PEFT, { [key]: value }))).toContain(`adapter_config.json: ${key}: `);
  });

  test.each([
    { init_lora_weights: 'eva', eva_config: { rho: 1 }, lora_dropout: 0.1, bias: 'all', ensure_weight_tying: true },
    { init_lora_weights: false, qalora_group_size: 16, layers_to_transform: [], modules_to_save: [], loftq_config: {} },
    { target_modules: 'all-linear', velora_config: { num_groups: 4 }, a_trainers_own_key: 1 },
  ])('%j changes nothing', async (keys) => expect(await read(PEFT, keys)).toEqual(adapter));

  test.each([
    ['base_model.model.lm_head.weight', { modules_to_save: ['lm_head'] }, 'modules_to_save'],
    ['base_model.model.model.layers.0.self_attn.q_proj.base_layer.bias', { bias: 'all' }, 'bias'],
    ['base_model.model.lm_head.lora_A.weight', {}, 'target_modules'],
  ])('%s is traced to its option', async (name, keys, key) => {
    const tensor = { shape: [1], data: Float32Array.of(1) };
    const folder = await withTensors(PEFT, 'adapter_model.safetensors', (tensors) => tensors.set(name, tensor));
    expect(await refusalOf(() => read(folder, keys))).toContain(`(see ${key})`);
  });

  test.each([
    { layers_to_transform: 1 },
    { layers_to_transform: [1], layers_pattern: 'layers' },
    { exclude_modules: '.*layers\\.0\\..*' },
    { target_modules: '.*\\.1\\..*_proj' },
  ])('%j leaves the other layer as it is', async (keys) => {
    const isLeftOut = (name: string): boolean => name.includes('.layers.0.');
    const folder = await withTensors(PEFT, 'adapter_model.safetensors', (tensors) => {
      for (const name of [...tensors.keys()].filter(isLeftOut)) tensors.delete(name);
    });
    const { tensors } = await read(folder, keys);
    for (const [name, { data }] of adapter.tensors) {
      expect(tensors.get(name)?.data).toEqual(isLeftOut(name) ? data.map(() => 0) : data);
    }
    expect(await refusalOf(() => read(folder))).toContain('is missing');
    expect(await refusalOf(() => read(PEFT, keys))).toContain(`${Object.keys(keys)[0]} leaves out`);
  });
});

describe('a changed base', async () => {
  const base = await openModel(filesOf(BASE));
  const ours = filesOf(await folderOf(await adapterFiles(base, adapter)));
  const on = async (folder: Folder): Promise<TrainedWeights> =>
    readTrainedWeights(ours, await openModel(filesOf(folder)));

  test.each([
    ['config', withKeys(BASE, 'config.json', { rms_norm_eps: 0.01 })],
    ['config', withKeys(BASE, 'config.json', { rope_scaling: { rope_type: 'default', rope_theta: 77 } })],
    ['chat template', { ...BASE, 'chat_template.jinja': 'B\n{{ messages[0].content }}' }],
    ['tokenizer', withKeys(BASE, 'tokenizer.json', { normalizer: { type: 'Lowercase' } })],
    ['tokenizer', withKeys(BASE, 'generation_config.json', { eos_token_id: 40 })],
  ])('is refused for its %s', async (part, folder) => {
    expect(await refusalOf(() => on(folder))).toContain(`the ${part} of folder changed`);
  });

  test('is not one that was only saved again', async () => {
    const reversed = Object.fromEntries(Object.entries(jsonIn(BASE, 'tokenizer.json')).reverse());
    const folder = withKeys(BASE, 'config.json', { transformers_version: '9', use_cache: false });
    const saved = {
      ...folder,
      'tokenizer.json': JSON.stringify(reversed),
      'chat_template.jinja': 'A\r\n{{ messages[0].content }}',
    };
    expect(await on(saved)).toEqual(adapter);
  });

  test('is told by hashes that never change, since runs store them', async () => {
    expect(await fingerprintOf(base)).toMatchInlineSnapshot(`
      {
        "config": "b0af35d347f83be70adb1d7b2d0739462452f75f74259e2afd87204042dffcd2",
        "template": "80f4dc17458d2a3f0e41f56ed24abb0da4c1d89076f0c4e49cb541bc672eec01",
        "tokenizer": "26de234832056af86d14e4626a14f860711f6bfb70e03c85d4abf68087642e6f",
        "weights": "17f59d8894a2bb97bb139304f063a0e4a0dac0e107e2636be38dc9d5031a232e",
      }
    `);
  });

  test("an adapter's own template is passed on to those trained from it", async () => {
    const own = await withOwnTokenizer(base, filesOf({ ...PEFT, 'chat_template.jinja': 'Own' }));
    const next = filesOf(await folderOf(await adapterFiles(own, adapter)));
    expect(await readTrainedWeights(next, base)).toEqual(adapter);
    expect((await withOwnTokenizer(base, next)).tokenizer.chatText([{ role: 'user', content: '' }])).toBe('Own');
  });
});
