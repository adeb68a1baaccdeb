import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { featureCache } from '../../cli/images.ts';
import { testGpu } from '../../gpu/testing.ts';
import { DEVICE_BYTES } from '../../gpu/webgpu.ts';
import { openModel } from '../pretrained.ts';
import { tensorNamed } from '../safetensors.ts';
import { filesOf, fixtureFolder, fixtureModel, withKeys, withTensors, type Folder } from '../testing/folders.ts';
import { refusalOf } from '../testing/refusal.ts';
import { fixtureImage } from '../testing/vision-fixture.ts';
import { encoderBytes, VisionEncoder } from './encoder.ts';
import { encoderDigest, seeOnce } from './sight.ts';
import { CONNECTOR } from './tensor-names.ts';

const { model } = await fixtureModel('idefics3');
const [colour, alpha] = ['colour.png', 'alpha.png'].map(fixtureImage);

test('an image is encoded once, and a cached one needs no encoder', async () => {
  const gpu = await testGpu();
  const folder = await mkdtemp(join(tmpdir(), 'rollout-features-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const cache = featureCache(folder);
  const features = await seeOnce(gpu, model, [colour, alpha, { ...colour, name: 'copy' }], { cache });
  expect(features[2]).toBe(features[0]);
  expect(features[1].data).not.toEqual(features[0].data);

  const noRoom = { cache, budgetBytes: 1 };
  expect(await seeOnce(gpu, model, [colour, alpha], noRoom)).toEqual(features.slice(0, 2));
  expect(await refusalOf(() => seeOnce(gpu, model, [fixtureImage('palette.png')], noRoom))).toContain(
    'The vision encoder needs',
  );
});

test("the cache's key follows the encoder and the processor, and not the decoder", async () => {
  const folder = fixtureFolder('idefics3/model');
  const digestOf = async (files: Folder): Promise<string> => encoderDigest(await openModel(filesOf(files)));
  const changing = async (name: string): Promise<Folder> =>
    withTensors(folder, 'model.safetensors', (tensors) => tensorNamed(tensors, name).data[0]++);
  const tuned = await changing('lm_head.weight');
  const digest = await digestOf(tuned);
  expect(await digestOf(await changing('model.text_model.norm.weight'))).toBe(digest);
  expect(await digestOf(await changing(`${CONNECTOR}.weight`))).not.toBe(digest);
  expect(await digestOf(withKeys(tuned, 'preprocessor_config.json', { resample: 3 }))).not.toBe(digest);
});

test('the encoder holds what was planned, and gives it back even when it is stopped or meets a bad file', async () => {
  const gpu = await testGpu();
  const before = gpu.allocatedBytes;
  const encoder = await VisionEncoder.open(gpu, model);
  expect(gpu.allocatedBytes - before).toBe(encoderBytes(model) - DEVICE_BYTES);
  encoder.dispose();

  let calls = 0;
  const gate = (): Promise<void> => (++calls < 5 ? Promise.resolve() : Promise.reject(new Error('stopped')));
  await expect(seeOnce(gpu, model, [colour], { gate })).rejects.toThrow('stopped');
  const bad = { name: 'row 2', bytes: Uint8Array.of(1) };
  expect(await refusalOf(() => seeOnce(gpu, model, [colour, bad]))).toContain('row 2: the image is not a JPEG');
  expect(gpu.allocatedBytes).toBe(before);
});

test('a text model is refused', async () => {
  const [gpu, { model: llama }] = [await testGpu(), await fixtureModel('llama')];
  expect(await refusalOf(() => seeOnce(gpu, llama, [colour]))).toContain('This model reads text only');
});
