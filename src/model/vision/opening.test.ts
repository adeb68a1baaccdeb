/** A vision model's files and prompts. Nothing here needs a GPU. */
import { describe, expect, test } from 'vitest';
import { Random } from '../../base/random.ts';
import { readTrainedWeights } from '../adapter.ts';
import { adapterFiles, mergedFiles } from '../export.ts';
import { openModel } from '../pretrained.ts';
import { readAll, shapesOf, tensorNamed } from '../safetensors.ts';
import { filesOf, fixtureFolder, fixtureModel, folderOf, jsonIn, withKeys, withTensors } from '../testing/folders.ts';
import { randomModel } from '../testing/random-model.ts';
import { refusalOf } from '../testing/refusal.ts';
import { VISION_SCORES } from '../testing/vision-fixture.ts';
import type { ChatMessage } from '../types.ts';
import { withImages } from './messages.ts';
import { CONNECTOR, decoderOf } from './tensor-names.ts';

const FOLDER = fixtureFolder('idefics3/model');
const CONFIG = jsonIn(FOLDER, 'config.json');
const PLACEHOLDER = 289;
const { model, adapter } = await fixtureModel('idefics3');
const { tokenizer } = model;
const asking = (content: string): ChatMessage[] => [{ role: 'user', content }];

describe('prompts', () => {
  test("have the ids of transformers' processor", () => {
    const { sequences } = VISION_SCORES;
    expect(sequences.map(({ messages }) => tokenizer.encodeChat(messages))).toEqual(sequences.map((s) => s.prompt_ids));
    expect(tokenizer.stopIds).toEqual(tokenizer.encode('<end_of_utterance>'));
  });

  test.each([
    ['<image>is there a cough', 1, 0],
    ['is there a cough', 1, 0],
    ['is <image> like <image>', 2, 6],
    ['is there a cough', 0, 8],
  ])('"%s" takes %i image(s)', (text, count, sequence) => {
    const ids = tokenizer.encodeChat(withImages(asking(text), count, 'row 1'));
    expect(ids).toEqual(VISION_SCORES.sequences[sequence].prompt_ids);
  });

  test('marks and images that differ in number are refused', async () => {
    expect(await refusalOf(() => withImages(asking('<image> or <image>'), 1, 'row 7'))).toBe(
      'row 7: the prompt says <image> 2 time(s), but there are 1 image(s)',
    );
  });

  test('a typed <image> stays text', () => {
    const text = 'is <image> or <image0> a tag';
    const ids = tokenizer.encodeChat([{ role: 'user', content: [{ type: 'image' }, { type: 'text', text }] }]);
    expect(ids.filter((id) => id === PLACEHOLDER)).toHaveLength(16);
    expect(tokenizer.decode(ids)).toBe(`User:${text}\nAssistant:`);
    expect(tokenizer.decode(tokenizer.encode(text))).toBe(text);
  });

  test('a text model refuses an image', async () => {
    const text = (await fixtureModel('llama')).model.tokenizer;
    expect(await refusalOf(() => text.encodeChat(withImages(asking('what'), 1, 'row 1')))).toContain(
      'owner/llama reads text only',
    );
  });
});

const configured = (keys: Record<string, unknown>) => withKeys(FOLDER, 'config.json', keys);
const within = (part: string, keys: object) => configured({ [part]: { ...(CONFIG[part] as object), ...keys } });
const processing = (keys: Record<string, unknown>) => withKeys(FOLDER, 'preprocessor_config.json', keys);

test.each([
  ['config.json: vision_config.hidden_act: only', within('vision_config', { hidden_act: 'relu' })],
  ['config.json: vision_config.hidden_size: 24 is not', within('vision_config', { num_attention_heads: 4 })],
  ['config.json: text_config.model_type: only a Llama', within('text_config', { model_type: 'gemma' })],
  ['config.json: text_config: hidden_act', within('text_config', { hidden_act: 'relu' })],
  ['config.json: scale_factor: 3 does not divide the 8 patches', configured({ scale_factor: 3 })],
  ['config.json: image_token_id: 291 is not among', configured({ image_token_id: 291 })],
  ["not the tokenizer's id for <image>", configured({ image_token_id: 5 })],
  ['layers.2.layer_norm1.weight (and 15 more) is missing', within('vision_config', { num_hidden_layers: 3 })],
  ['there is no preprocessor_config.json', { ...FOLDER, 'preprocessor_config.json': undefined }],
  ['preprocessor_config.json: resample: only', processing({ resample: 0 })],
  ['preprocessor_config.json: max_image_size: 64', processing({ max_image_size: { longest_edge: 64 } })],
  ['processor_config.json: image_seq_len: 9', withKeys(FOLDER, 'processor_config.json', { image_seq_len: 9 })],
])('refuses a model: %s', async (message, folder) => {
  expect(await refusalOf(() => openModel(filesOf(folder)))).toContain(message);
});

test('reads the processor as transformers 5 saves it', async () => {
  const nested = withKeys(FOLDER, 'processor_config.json', {
    image_processor: jsonIn(FOLDER, 'preprocessor_config.json'),
  });
  const opened = await openModel(filesOf({ ...nested, 'preprocessor_config.json': undefined }));
  expect(opened.imageProcessor).toEqual(model.imageProcessor);
});

test('a random model has the tensors of one that transformers saved', () => {
  expect(shapesOf(randomModel(CONFIG, new Random(0)).tensors)).toEqual(shapesOf(model.weights.tensors));
});

describe('trained weights', () => {
  test('an adapter loads back', async () => {
    const exported = filesOf(await folderOf(await adapterFiles(model, adapter)));
    expect(await readTrainedWeights(exported, model)).toEqual(adapter);
  });

  test('an adapter on the encoder is refused', async () => {
    const name = 'base_model.model.model.vision_model.encoder.layers.0.self_attn.q_proj.lora_A.weight';
    const folder = await withTensors(fixtureFolder('idefics3/adapter'), 'adapter_model.safetensors', (tensors) =>
      tensors.set(name, { shape: [3, 24], data: new Float32Array(72) }),
    );
    expect(await refusalOf(() => readTrainedWeights(filesOf(folder), model))).toContain(
      'only the decoder may be adapted',
    );
  });

  test('a fully tuned decoder is saved with its encoder, and loads back onto that encoder alone', async () => {
    const tensors = await readAll(decoderOf(model.weights));
    tensorNamed(tensors, 'lm_head.weight').data.fill(0.25);
    const folder = await folderOf(await mergedFiles(model, { tensors }));
    expect(await readTrainedWeights(filesOf(folder), model)).toEqual({ tensors });
    expect((await openModel(filesOf(folder))).imageProcessor).toEqual(model.imageProcessor);
    expect(jsonIn(folder, 'preprocessor_config.json').do_image_splitting).toBe(false);

    const other = await withTensors(
      folder,
      'model.safetensors',
      (all) => tensorNamed(all, `${CONNECTOR}.weight`).data[5]++,
    );
    expect(await refusalOf(() => readTrainedWeights(filesOf(other), model))).toContain(
      'its vision encoder is not that of',
    );
  });
});
