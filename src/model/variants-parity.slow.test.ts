/** Each matmul variant in turn does all of a model's products, so that no choice of the tuner's goes untested. */
import { expect, onTestFinished, test, vi } from 'vitest';
import { KINDS, VARIANTS, type MatmulVariant } from '../gpu/kernels/matmul/choices.ts';
import { testWebGpu } from '../gpu/testing.ts';
import { engineScores, expectSameScores, sequenceOf, testPolicy } from './testing/engine-scores.ts';
import type { Scored, WeightedSequence } from './testing/engine-scores.ts';
import { fixtureJson, fixtureModel, fixtureTensors } from './testing/folders.ts';

const { sequences, temperature, lora } = fixtureJson<{
  temperature: number;
  sequences: WeightedSequence[];
  lora: Scored;
}>('qwen2/scores.json');
const ONE_ROW: readonly MatmulVariant[] = [...KINDS.one.card, ...KINDS.one.software];

async function policyUsing(variant: MatmulVariant, kinds: readonly string[]) {
  const gpu = await testWebGpu();
  gpu.matmulChoices = Object.fromEntries(kinds.map((kind) => [kind, variant]));
  const launches = vi.spyOn(VARIANTS, variant);
  onTestFinished(() => launches.mockRestore());
  const { model, adapter } = await fixtureModel('qwen2');
  return { policy: await testPolicy(gpu, model, adapter, 80), launches };
}

test.for((Object.keys(VARIANTS) as MatmulVariant[]).filter((variant) => !ONE_ROW.includes(variant)))(
  '%s gives the scores and gradients of PyTorch',
  async (variant, context) => {
    const { policy, launches } = await policyUsing(variant, Object.keys(KINDS));
    const gradients = await fixtureTensors('qwen2/gradients-lora.safetensors');
    await expectSameScores(await engineScores(policy, sequences, temperature), { ...lora, gradients }, context);
    expect(new Set(launches.mock.calls.map(([{ layout }]) => layout)).size).toBe(3);
  },
);

test.for(ONE_ROW)('%s gives the score of PyTorch for a single token', async (variant) => {
  const { policy, launches } = await policyUsing(variant, ['one']);
  const first = { ...sequenceOf(sequences[0]), completionIds: sequences[0].completion_ids.slice(0, 1) };
  const [{ logprobs }] = await policy.logprobs([first], temperature);
  expect(logprobs[0]).toBeCloseTo(lora.logprobs[0][0], 4);
  expect(launches).toHaveBeenCalled();
});
