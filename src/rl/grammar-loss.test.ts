import { expect, it, vi } from 'vitest';
import { sum } from '../base/statistics.ts';
import { testGpu } from '../gpu/testing.ts';
import { Engine } from '../model/engine/engine.ts';
import { toyModel } from '../model/testing/toy-model.ts';
import { resolveConfig } from '../runs/config/resolve.ts';
import { prepareBatch, update, type Sample } from './update.ts';

const TEMPERATURE = 1.5;
const ALLOWED = [[7], [3, 4, 9], [8], [5, 6], [0]];
const sample = (promptIds: number[], completionIds: number[], more: Partial<Sample> = {}): Sample => ({
  promptIds,
  completionIds,
  allowed: ALLOWED.slice(0, completionIds.length).map((listed) => ({ size: listed.length, listed })),
  lossMask: completionIds.map((_, place) => Number(!more.truncated && ALLOWED[place].length > 1)),
  advantage: 0,
  meanEntropy: 0.5,
  truncated: false,
  ...more,
});
/** Two flat groups, so that only the grammar loss has a gradient. The second begins with a rollout that is masked. */
const BATCH = [
  sample([20, 21], [7, 4, 8, 6, 0]),
  sample([20, 21], [7, 9, 8, 5, 0]),
  sample([30], [7, 3, 8], { truncated: true }),
  sample([30], [7, 4, 8, 5, 0]),
];

/** From its definition: the free probability of every allowed token, at each place in each group's first rollout. */
async function byEnumeration(policy: Engine): Promise<number> {
  const losses: number[] = [];
  for (const { promptIds, completionIds } of [BATCH[0], BATCH[2]]) {
    for (const place of completionIds.keys()) {
      const options = ALLOWED[place].map((id) => ({
        promptIds,
        completionIds: [...completionIds.slice(0, place), id],
      }));
      const scores = await policy.logprobs(options, TEMPERATURE);
      losses.push(-Math.log(sum(scores.map(({ logprobs }) => Math.exp(logprobs[place])))));
    }
  }
  return sum(losses) / losses.length;
}

async function setUp(changes: object) {
  const values = {
    grammar_loss_coef: 0.5,
    temperature: TEMPERATURE,
    num_generations: 2,
    per_device_train_batch_size: 4,
    mask_truncated_completions: true,
    ...changes,
  };
  const workload = { sequenceLength: 16, rollouts: 4, trainingTokens: 64 };
  const policy = await Engine.create(await testGpu(), toyModel(), { seed: 1, workload, reference: true });
  policy.keepReference();
  // The gradient then stays where it can be read.
  vi.spyOn(policy.optimizer, 'step').mockResolvedValue(1);
  return { policy, config: resolveConfig([{ source: 'test', values }]).config };
}

it.each([1, 2])('is the mass that the grammar bars, with its gradient, over %i iterations', async (num_iterations) => {
  const { policy, config } = await setUp({ num_iterations });
  const batch = await prepareBatch(policy, config, BATCH);
  const metrics = await update(policy, config, { batch, index: 0, learningRate: 0 });
  const expected = await byEnumeration(policy);
  expect(metrics.grammar_loss).toBeCloseTo(expected, 4);
  expect(metrics.loss).toBeCloseTo(0.5 * expected, 4);
  expect(metrics.entropy).toBeCloseTo(0.5, 6);

  const gradients = await policy.gradients();
  const { tensors } = await policy.trainedWeights();
  const norm = Math.sqrt(sum([...gradients.values()].map(({ data }) => sum(data.map((value) => value ** 2)))));
  const movedBy = async (distance: number): Promise<number> => {
    const moved = [...tensors].map(([name, tensor]) => {
      const data = tensor.data.map((value, i) => value + (distance * gradients.get(name)!.data[i]) / norm);
      return [name, { ...tensor, data }] as const;
    });
    await policy.load(new Map(moved));
    return 0.5 * (await byEnumeration(policy));
  };
  const derivative = ((await movedBy(0.003)) - (await movedBy(-0.003))) / 0.006;
  expect(derivative / norm).toBeCloseTo(1, 2);
  policy.dispose();
});

it('adds to the other terms and changes none of them, with one count of progress', async () => {
  const updated = async (values: object, advantage: number) => {
    const { policy, config } = await setUp(values);
    const rewarded = BATCH.map((each, i) => ({ ...each, advantage: i % 2 ? -advantage : advantage }));
    const batch = (await prepareBatch(policy, config, rewarded)).map((each) => ({
      ...each,
      oldLogprobs: each.oldLogprobs?.map((value) => value - 0.05),
      referenceLogprobs: each.referenceLogprobs?.map((value) => value - 0.3),
    }));
    const shares: number[] = [];
    const onProgress = (done: number, total: number) => void shares.push(done / total);
    const metrics = await update(policy, config, { batch, index: 1, learningRate: 0, onProgress });
    const gradient = [...(await policy.gradients()).values()].flatMap(({ data }) => [...data]);
    policy.dispose();
    return { metrics, gradient, shares };
  };
  const others = { beta: 0.1, entropy_coef: 0.2, importance_sampling_level: 'sequence', num_iterations: 2 };
  const both = await updated(others, 1);
  const without = await updated({ ...others, grammar_loss_coef: 0 }, 1);
  const alone = await updated({}, 0);
  const errors = both.gradient.map((value, i) => Math.abs(value - without.gradient[i] - alone.gradient[i]));
  expect(Math.max(...errors)).toBeLessThan(1e-5);
  for (const key of ['entropy', 'kl', 'policy_loss']) expect(both.metrics[key]).toBeCloseTo(without.metrics[key], 5);
  expect(both.shares.indexOf(1)).toBe(both.shares.length - 1);
  expect(both.shares.length).toBeGreaterThan(without.shares.length);
});
