import { afterAll, expect, it, onTestFinished } from 'vitest';
import { modelFiles } from '../../src/cli/models.ts';
import { testGpu } from '../../src/gpu/testing.ts';
import { Engine } from '../../src/model/engine/engine.ts';
import type { Objective, Policy, PolicyOptions, Sequence } from '../../src/model/policy.ts';
import { openModel } from '../../src/model/pretrained.ts';
import type { HostTensors } from '../../src/model/types.ts';
import { openPyTorchPolicy } from './policy.ts';

const OPTIONS: PolicyOptions = {
  lora: { rank: 6, alpha: 12, rankStabilised: false, targets: ['q_proj', 'v_proj', 'o_proj', 'up_proj'] },
  seed: 7,
  reference: true,
  workload: { sequenceLength: 64, rollouts: 4, trainingTokens: 256 },
};
// With a tiny epsilon, Adam would make a whole step of a gradient that is only rounding.
const ADAM = { learningRate: 0.01, beta1: 0.9, beta2: 0.99, epsilon: 1e-3, weightDecay: 0.1, maxGradNorm: 1 };
const OBJECTIVE: Objective = {
  readsLogprobs: true,
  gradients: (i, logprobs) => ({
    logprobs: logprobs.map((each) => i - Math.exp(each)),
    entropies: logprobs.map(() => 0.1),
  }),
};

const model = await openModel(modelFiles('starter'));
const prompts = ['fever and cough', 'a rash'].map((content) => model.tokenizer.encodeChat([{ role: 'user', content }]));
const torch = await openPyTorchPolicy(model, OPTIONS);
const firstWeights = await torch.trainedWeights();
afterAll(() => torch.dispose());

async function newEngine(): Promise<Policy> {
  const engine = await Engine.create(await testGpu(), model, OPTIONS);
  onTestFinished(() => engine.dispose());
  return engine;
}

async function rollOut(policy: Policy, firstKey: number): Promise<Sequence[]> {
  const requests = [...prompts, ...prompts].map((promptIds, i) => ({ promptIds, key: firstKey + i }));
  const completions = await policy.rollOut(requests, { temperature: 2, maxTokens: 8, stopIds: [] });
  return completions.map(({ completionIds }, i) => ({ promptIds: requests[i].promptIds, completionIds }));
}

async function step(policy: Policy, sequences: readonly Sequence[], objective = OBJECTIVE): Promise<number> {
  await policy.accumulateGradients(sequences, objective, 2);
  return policy.optimizer.step(ADAM);
}

function expectClose(actual: readonly Float32Array[], expected: readonly Float32Array[]): void {
  const [ours, theirs] = [actual, expected].map((arrays) => arrays.flatMap((array) => [...array]));
  const largest = (values: number[]): number => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  expect(ours.length).toBe(theirs.length);
  expect(largest(ours.map((value, i) => value - theirs[i]))).toBeLessThanOrEqual(2e-3 * largest(theirs));
}

function expectCloseTensors(actual: HostTensors, expected: HostTensors): void {
  expect([...actual.keys()]).toEqual([...expected.keys()]);
  for (const [name, { data }] of expected) expectClose([actual.get(name)!.data], [data]);
}

async function expectSameStep(engine: Policy, firstKey: number): Promise<void> {
  const sequences = await rollOut(engine, firstKey);
  expect(await rollOut(torch, firstKey)).toEqual(sequences);
  const [ours, theirs] = [await torch.referenceLogprobs(sequences), await engine.referenceLogprobs(sequences)];
  expectClose(
    ours.map(({ logprobs }) => logprobs),
    theirs.map(({ logprobs }) => logprobs),
  );
  expect((await step(torch, sequences)) / (await step(engine, sequences))).toBeCloseTo(1, 3);
  expectCloseTensors((await torch.trainedWeights()).tensors, (await engine.trainedWeights()).tensors);
  expectCloseTensors(await torch.optimizerState(), await engine.optimizerState());
}

it("draws the engine's first adapter", async () => {
  expect(firstWeights).toEqual(await (await newEngine()).trainedWeights());
});

it('samples and trains as the engine does, also after a reset', async () => {
  const engine = await newEngine();
  await step(torch, await rollOut(torch, 50));
  await torch.load(firstWeights.tensors);
  torch.optimizer.reset();
  for (const policy of [engine, torch]) policy.keepReference();
  for (const firstKey of [0, 10]) await expectSameStep(engine, firstKey);
});

it("goes on from the engine's checkpoint", async () => {
  const engine = await newEngine();
  await step(engine, await rollOut(engine, 20));
  engine.keepReference();
  await step(engine, await rollOut(engine, 30));
  await torch.load((await engine.trainedWeights()).tensors);
  await torch.loadOptimizerState(await engine.optimizerState());
  torch.optimizer.steps = engine.optimizer.steps;
  await expectSameStep(engine, 40);
});

it('samples the same prompts again and again between two steps', async () => {
  const first = await rollOut(torch, 0);
  for (const firstKey of [10, 20, 30]) await rollOut(torch, firstKey);
  expect(await rollOut(torch, 0)).toEqual(first);
});

it('applies nothing of a gradient that is not finite', async () => {
  const [before, { steps }] = [await torch.trainedWeights(), torch.optimizer];
  const huge: Objective = { readsLogprobs: false, gradients: (_, own) => ({ logprobs: own.map(() => 3e38) }) };
  expect(await step(torch, await rollOut(torch, 0), huge)).not.toSatisfy(Number.isFinite);
  expect([await torch.trainedWeights(), torch.optimizer.steps]).toEqual([before, steps]);
});

it('refuses weights that lack a tensor, and a run with no adapter', async () => {
  await expect(torch.load(new Map())).rejects.toThrow('The saved weights lack the tensor');
  await expect(openPyTorchPolicy(model, { ...OPTIONS, lora: undefined })).rejects.toThrow('Set use_peft');
});
