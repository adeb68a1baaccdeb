/** Each matmul variant in turn does all of a model's products, so that no choice of the tuner's goes untested. */
import { expect, onTestFinished, test, vi, type TestContext } from 'vitest';
import { featureOf, KINDS, VARIANTS, type MatmulVariant } from '../gpu/kernels/matmul/choices.ts';
import { testWebGpu } from '../gpu/testing.ts';
import { canRun } from '../gpu/variants.ts';
import { largestDifference } from './testing/comparison.ts';
import { engineScores, expectSameScores, sequenceOf, testPolicy } from './testing/engine-scores.ts';
import type { Scored, WeightedSequence } from './testing/engine-scores.ts';
import { fixtureJson, fixtureModel, fixtureTensors } from './testing/folders.ts';

const { sequences, temperature, lora } = fixtureJson<{
  temperature: number;
  sequences: WeightedSequence[];
  lora: Scored;
}>('qwen2/scores.json');
const ONE_ROW: readonly MatmulVariant[] = [...KINDS.one.card, ...KINDS.one.software];

async function policyUsing(variant: MatmulVariant, kinds: readonly string[], { skip }: TestContext) {
  const gpu = await testWebGpu();
  skip(!canRun(gpu, variant), `This adapter lacks ${featureOf(variant)}`);
  gpu.matmulChoices = Object.fromEntries(kinds.map((kind) => [kind, variant]));
  const launches = vi.spyOn(VARIANTS, variant);
  onTestFinished(() => launches.mockRestore());
  const { model, adapter } = await fixtureModel('qwen2');
  return { policy: await testPolicy(gpu, model, adapter, 80), launches };
}

test.for(
  (Object.keys(VARIANTS) as MatmulVariant[]).filter(
    (variant) => !ONE_ROW.includes(variant) && featureOf(variant) !== 'shader-f16',
  ),
)('%s gives the scores and gradients of PyTorch', async (variant, context) => {
  const { policy, launches } = await policyUsing(variant, Object.keys(KINDS), context);
  const gradients = await fixtureTensors('qwen2/gradients-lora.safetensors');
  await expectSameScores(await engineScores(policy, sequences, temperature), { ...lora, gradients }, context);
  expect(new Set(launches.mock.calls.map(([{ layout }]) => layout)).size).toBe(3);
});

test('half64x64 gives the scores of PyTorch to the precision of f16', async (context) => {
  const { policy, launches } = await policyUsing('half64x64', Object.keys(KINDS), context);
  const scores = await policy.logprobs(sequences.map(sequenceOf), temperature);
  const error = largestDifference(
    scores.map(({ logprobs }) => logprobs),
    lora.logprobs,
  );
  await context.annotate(`log-probabilities ${error.toExponential(1)}`);
  expect(error).toBeLessThan(0.05);
  expect(launches).toHaveBeenCalled();
});

test.for(ONE_ROW)('%s gives the score of PyTorch for a single token', async (variant, context) => {
  const { policy, launches } = await policyUsing(variant, ['one'], context);
  const first = { ...sequenceOf(sequences[0]), completionIds: sequences[0].completion_ids.slice(0, 1) };
  const [{ logprobs }] = await policy.logprobs([first], temperature);
  expect(logprobs[0]).toBeCloseTo(lora.logprobs[0][0], 4);
  expect(launches).toHaveBeenCalled();
});
