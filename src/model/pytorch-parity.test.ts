/** The engine against what transformers and peft computed on the small models in python/fixtures. */
import { describe, expect, test } from 'vitest';
import { DEVICES, testGpu } from '../gpu/testing.ts';
import { mergedFiles } from './export.ts';
import { openModel } from './pretrained.ts';
import { largestDifference } from './testing/comparison.ts';
import { engineScores, expectSameScores, sequenceOf, testPolicy } from './testing/engine-scores.ts';
import type { Scored, WeightedSequence } from './testing/engine-scores.ts';
import { filesOf, fixtureJson, fixtureModel, fixtureTensors, folderOf, SMALL_MODELS } from './testing/folders.ts';

interface Scores extends Record<'full' | 'lora', Omit<Scored, 'gradients'>> {
  readonly temperature: number;
  readonly sequences: readonly WeightedSequence[];
}

const SEQUENCE_LENGTH = 80;

describe.each(SMALL_MODELS)('%s', (name) => {
  const { sequences, temperature, ...expected } = fixtureJson<Scores>(`${name}/scores.json`);

  describe.each(DEVICES)('with the kernels for %s', (device) => {
    test.for(['full', 'lora'] as const)('has the scores and the %s gradients of PyTorch', async (mode, context) => {
      const { model, adapter } = await fixtureModel(name);
      const gpu = await testGpu(device);
      const policy = await testPolicy(gpu, model, mode === 'lora' ? adapter : undefined, SEQUENCE_LENGTH);
      const gradients = await fixtureTensors(`${name}/gradients-${mode}.safetensors`);
      await expectSameScores(
        await engineScores(policy, sequences, temperature),
        { ...expected[mode], gradients },
        context,
      );
    });
  });

  test('once merged, scores as it does in PEFT with its adapter', async () => {
    const { model, adapter } = await fixtureModel(name);
    const merged = await openModel(filesOf(await folderOf(await mergedFiles(model, adapter))));
    const policy = await testPolicy(await testGpu(), merged, undefined, SEQUENCE_LENGTH);
    const found = (await policy.logprobs(sequences.map(sequenceOf), temperature)).map(({ logprobs }) => logprobs);
    expect(largestDifference(found, expected.lora.logprobs)).toBeLessThan(1e-4);
    expect(largestDifference(found, expected.full.logprobs)).toBeGreaterThan(0.1);
  });
});
