/** From image files to gradients, against what transformers and peft computed on python/fixtures/idefics3. */
import { describe, expect, onTestFinished, test } from 'vitest';
import { jpegWasm } from '../../cli/images.ts';
import { DEVICES, testGpu } from '../../gpu/testing.ts';
import { mergedFiles } from '../export.ts';
import { TextGenerator } from '../generator.ts';
import { openModel } from '../pretrained.ts';
import { largestDifference } from '../testing/comparison.ts';
import { engineScores, expectSameScores, sequenceOf, testPolicy } from '../testing/engine-scores.ts';
import { filesOf, fixtureModel, fixtureTensors, folderOf } from '../testing/folders.ts';
import { refusalOf } from '../testing/refusal.ts';
import { encodedSequences, fixtureImage, VISION_SCORES } from '../testing/vision-fixture.ts';
import { seeOnce } from './sight.ts';

const LENGTH = 80;
const { temperature } = VISION_SCORES;
const { model, adapter } = await fixtureModel('idefics3');

describe.each(DEVICES)('with the kernels for %s', (device) => {
  test('has the image features of PyTorch', async ({ annotate }) => {
    const expected = await fixtureTensors('idefics3/features.safetensors');
    const found = await seeOnce(await testGpu(device), model, [...expected.keys()].map(fixtureImage), {
      jpegWasm,
    });
    const error = largestDifference(
      found.map(({ data }) => data),
      [...expected.values()].map(({ data }) => data),
    );
    await annotate(`features ${error.toExponential(1)}`);
    expect(error).toBeLessThan(1e-4);
  });

  test.for([
    ['lora', 'in one batch', {}],
    ['lora', 'cut into micro-batches and recomputed', { rows: LENGTH, recompute: true }],
    ['full', 'in one batch', {}],
  ] as const)('has the scores and the %s gradients of PyTorch, %s', async ([mode, , sizes], context) => {
    const gpu = await testGpu(device);
    const policy = await testPolicy(gpu, model, mode === 'lora' ? adapter : undefined, LENGTH, { sizes });
    const gradients = await fixtureTensors(`idefics3/gradients-${mode}.safetensors`);
    const found = await engineScores(policy, await encodedSequences(gpu, model), temperature);
    await expectSameScores(found, { ...VISION_SCORES[mode], gradients }, context);
  });
});

test('once merged, a generator scores as PEFT does with the adapter', async () => {
  const gpu = await testGpu();
  const base = await openModel(filesOf(await folderOf(await mergedFiles(model, adapter))));
  const opened = { name: 'merged', base, notices: [] };
  const generator = await TextGenerator.create(gpu, opened, { sequenceLength: LENGTH, rollouts: 4 });
  onTestFinished(() => generator.dispose());
  const scores = await generator.logprobs((await encodedSequences(gpu, base)).map(sequenceOf), { temperature });
  const found = scores.map(({ logprobs }) => logprobs);
  expect(largestDifference(found, VISION_SCORES.lora.logprobs)).toBeLessThan(1e-4);
});

test('rollouts have the log-probabilities that scoring gives them, wherever prefill is cut', async () => {
  const gpu = await testGpu();
  const requests = (await encodedSequences(gpu, model)).map((sequence, key) => ({ ...sequenceOf(sequence), key }));
  const workload = { sequenceLength: LENGTH, rollouts: requests.length, trainingTokens: 4 * LENGTH };
  const sampling = { temperature, maxTokens: 10, stopIds: [], repetitionPenalty: 1.3 };
  const policy = await testPolicy(gpu, model, adapter, LENGTH, { workload });
  const rollouts = await policy.rollOut(requests, sampling);
  const scores = await policy.logprobs(
    requests.map((request, i) => ({ ...request, completionIds: rollouts[i].completionIds })),
    temperature,
  );
  const logprobs = rollouts.map((rollout) => rollout.logprobs);
  expect(
    largestDifference(
      logprobs,
      scores.map((score) => score.logprobs),
    ),
  ).toBeLessThan(1e-4);

  // Shorter than an image, so every image is prefilled in pieces.
  const narrow = await testPolicy(gpu, model, adapter, LENGTH, { workload, sizes: { rows: 11 } });
  const again = (await narrow.rollOut(requests, sampling)).map((rollout) => rollout.logprobs);
  expect(largestDifference(again, logprobs)).toBeLessThan(1e-4);
});

test('a prefix is shared as far as the images are the same', async () => {
  const gpu = await testGpu();
  const policy = await testPolicy(gpu, model, adapter, LENGTH);
  const [first, , second] = (await encodedSequences(gpu, model)).map(sequenceOf);
  const copy = { ...first, images: structuredClone(first.images) };
  const tokensRun = async (other: typeof first): Promise<number> => {
    let tokens = 0;
    const objective = { readsLogprobs: false, gradients: () => ({ logprobs: [1] }) };
    const sequences = [first, other].map((sequence) => ({ ...sequence, completionIds: [5] }));
    await policy.accumulateGradients(sequences, objective, 1, (done) => (tokens = done));
    return tokens;
  };
  const { promptIds } = first;
  expect(second.promptIds).toEqual(promptIds);
  expect(await tokensRun(copy)).toBe(promptIds.length);
  expect(await tokensRun(second)).toBe(2 * promptIds.length - promptIds.indexOf(289));
});

test('images that do not fit their prompt are refused, and a lone placeholder is a token like any other', async () => {
  const gpu = await testGpu();
  const policy = await testPolicy(gpu, model, adapter, LENGTH);
  const [sequence] = (await encodedSequences(gpu, model)).map(sequenceOf);
  const refusal = (changes: Partial<typeof sequence>) =>
    refusalOf(() => policy.logprobs([{ ...sequence, ...changes }]));
  expect(await refusal({ images: undefined })).toBe('A prompt has places for 1 image(s), but came with 0.');
  expect(await refusal({ promptIds: [1, 289] })).toBe('A prompt has places for 0 image(s), but came with 1.');
  expect(await refusal({ images: [{ digest: '', data: new Float32Array(8) }] })).toContain('this model reads 16 x 20');

  const [written, continued] = await policy.logprobs([
    { ...sequence, completionIds: [289, 7] },
    { ...sequence, promptIds: [...sequence.promptIds, 289], completionIds: [7] },
  ]);
  expect(continued.logprobs[0]).toBe(written.logprobs[1]);
});
