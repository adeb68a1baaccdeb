import { expect, it } from 'vitest';
import { Random } from '../base/random.ts';
import { nodeCpu } from '../cli/cpu.ts';
import { openDawn } from '../cli/dawn.ts';
import { testGpu } from '../gpu/testing.ts';
import { requestWebGpu } from '../gpu/webgpu.ts';
import { cardedWeights } from '../runs/export/model-card.ts';
import { exportedWithFile, readTrainedWith } from '../runs/folder/trained-with.ts';
import { resolveSamplingConfig } from '../runs/generate.ts';
import { TextGenerator } from './generator.ts';
import { openModel } from './pretrained.ts';
import { safetensorsFile } from './safetensors.ts';
import { largestDifference } from './testing/comparison.ts';
import { filesOf, fixtureFolder, folderOf, jsonIn, withKeys } from './testing/folders.ts';
import { randomAdapter, randomModel } from './testing/random-model.ts';
import type { LoadedModel, Projection } from './types.ts';

const config = resolveSamplingConfig([{ source: '--set', values: { load_in_4bit: true } }]);

it('a model with no adapter can be asked in 4 bits', () => {
  expect(config.load_in_4bit).toBe(true);
});

it.each([
  ['adapter', true],
  ['merged', false],
] as const)('the %s export of a 4-bit run opens in 4 bits: %s', async (format, expected) => {
  const files = filesOf(await folderOf([exportedWithFile({ config }, format)]));
  expect((await readTrainedWith(files))?.config.load_in_4bit).toBe(expected);
});

it.each<[string, Projection]>([
  ['llama', 'v_proj'],
  ['gemma3', 'v_proj'],
  ['lfm2', 'in_proj'],
  ['phi3', 'qkv_proj'],
  ['smollm3', 'v_proj'],
  ['granite', 'v_proj'],
  ['granite4', 'input_linear'],
  ['mistral', 'v_proj'],
])('the merge of a 4-bit run of %s scores as the run did, and the unrounded base does not', async (name, target) => {
  // The MLP's second matrix cannot be rounded, and only one of the others is adapted.
  const folder = withKeys(fixtureFolder(`${name}/model`), 'config.json', { hidden_size: 32, intermediate_size: 40 });
  const { weights, tensors } = randomModel(jsonIn(folder, 'config.json'), new Random(1));
  const stored = await folderOf([safetensorsFile('model.safetensors', tensors)]);
  const base = { ...(await openModel(filesOf({ ...folder, ...stored }))), weights };
  const adapter = randomAdapter(
    weights,
    { rank: 2, alpha: 4, rankStabilised: false, targets: [target] },
    new Random(2),
  );
  const trained = { name: 'run', base, adapter };

  async function scores(model: LoadedModel, inFourBits: boolean): Promise<ArrayLike<number>[]> {
    const generator = await TextGenerator.create(await testGpu(), model, {
      sequenceLength: 16,
      rollouts: 1,
      inFourBits,
    });
    const scored = await generator.logprobs([{ promptIds: [5, 9, 14], completionIds: [3, 20, 7, 11] }], {
      temperature: 1,
    });
    generator.dispose();
    return scored.map(({ logprobs }) => logprobs);
  }

  const files = await cardedWeights(trained, { config }, 'merged', {
    requestGpu: async () => (name === 'llama' ? requestWebGpu(await openDawn()) : nodeCpu()),
  });
  const merged = { name: 'merged', base: await openModel(filesOf(await folderOf(files))) };
  const expected = await scores(trained, true);
  expect(largestDifference(await scores(merged, false), expected)).toBeLessThan(1e-4);
  expect(largestDifference(await scores(trained, false), expected)).toBeGreaterThan(1e-2);
});
