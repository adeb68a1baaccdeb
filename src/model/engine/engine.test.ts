import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Random } from '../../base/random.ts';
import { OutOfMemoryError } from '../../gpu/device.ts';
import { DEVICES, testGpu } from '../../gpu/testing.ts';
import { DEVICE_BYTES } from '../../gpu/webgpu.ts';
import type { Objective, PolicyOptions, Sequence } from '../policy.ts';
import { worstTensor } from '../testing/comparison.ts';
import { toyModel } from '../testing/toy-model.ts';
import { PROJECTIONS } from '../types.ts';
import { Engine } from './engine.ts';

const model = toyModel({ model_type: 'qwen3', attention_bias: true, tie_word_embeddings: true });
const workload = { sequenceLength: 30, rollouts: 8, trainingTokens: 300 };
const lora = { rank: 3, alpha: 6, rankStabilised: false, targets: PROJECTIONS };
const adam = { learningRate: 0.01, beta1: 0.9, beta2: 0.999, epsilon: 1e-8, weightDecay: 0, maxGradNorm: 1 };

const random = new Random(1);
const draw = (length: number) => Array.from({ length }, () => random.integer(101));
const system = draw(7);
const opening = draw(3);
// Shared system prompt, shared prompts, completions that begin alike, one that is a prefix of another, and a repeat.
const sequences: Sequence[] = [draw(5), draw(9), []].flatMap((problem) =>
  [draw(11), [...opening, ...draw(6)], [...opening, ...draw(2)], opening, opening, draw(1)].map((completionIds) => ({
    promptIds: [...system, ...problem],
    completionIds,
  })),
);
sequences.push({ promptIds: draw(1), completionIds: draw(4) });

// As under GSPO, every gradient depends on the whole sequence's log-probabilities.
const objective = (first = 0): Objective => ({
  readsLogprobs: true,
  gradients: (i, logprobs) => {
    const overall = logprobs.reduce((a, b) => a + b) / logprobs.length;
    return { logprobs: logprobs.map((_, t) => Math.sin(first + i + t) * overall), entropies: logprobs.map(() => 0.3) };
  },
});

describe.each(DEVICES)('a policy with the kernels for %s', (device) => {
  async function withPolicy<T>(options: Partial<PolicyOptions>, use: (policy: Engine) => Promise<T>) {
    const policy = await Engine.create(await testGpu(device), model, { seed: 1, workload, ...options });
    try {
      if (options.lora) {
        const { tensors } = await policy.trainedWeights();
        const values = new Random(2);
        for (const { data } of tensors.values()) data.forEach((_, i) => (data[i] = 0.1 * values.normal()));
        await policy.load(tensors);
      }
      return await use(policy);
    } finally {
      policy.dispose();
    }
  }

  describe.each([
    ['fully tuned', {}],
    ['under LoRA', { lora }],
  ])('%s', (_, base) => {
    const together = (options: Partial<PolicyOptions>) =>
      withPolicy({ ...base, ...options }, async (policy) => {
        await policy.accumulateGradients(sequences, objective(), 0.7);
        return policy.gradients();
      });

    it('gives the same gradient with prefixes shared as with each sequence run alone', async () => {
      const alone = await withPolicy(base, async (policy) => {
        for (const [i, sequence] of sequences.entries())
          await policy.accumulateGradients([sequence], objective(i), 0.7);
        return policy.gradients();
      });
      expect(worstTensor(await together({}), alone).error).toBeLessThan(1e-4);
    });

    it.each<[string, Partial<PolicyOptions>]>([
      ['the smallest micro-batches', { sizes: { rows: 30, headRows: 3 } }],
      ['middling micro-batches', { sizes: { rows: 47, headRows: 20 } }],
      ['recomputation', { sizes: { rows: 33, recompute: true } }],
      ['sharded matrices', { shardBytes: 3200 }],
    ])('gives the same gradient with %s', async (_name, options) => {
      expect(worstTensor(await together(options), await together({})).error).toBeLessThan(1e-4);
    });
  });

  it('gives the same gradient from the few rows of the head that are allowed as from all of it', async () => {
    const scoredWith = (isDense: (token: number) => boolean) =>
      withPolicy({ lora }, async (policy) => {
        const listed = [3, 40, 41, 77, 100];
        const guided = sequences.map(({ promptIds, completionIds }) => ({
          promptIds,
          completionIds: completionIds.map((id) => listed[id % 5]),
          allowed: completionIds.map((_, t) => ({
            size: 5,
            listed,
            bits: isDense(t) ? new Uint32Array(4) : undefined,
          })),
        }));
        const [gpu, operations] = [await testGpu(device), new Set<string>()];
        gpu.watch({ dispatched: ({ operation }) => operations.add(operation) });
        await policy.accumulateGradients(guided, objective(), 0.7);
        gpu.watch(undefined);
        return { gradients: await policy.gradients(), isCut: operations.has('moveColumns') };
      });
    const [dense, cut] = [await scoredWith(() => true), await scoredWith((token) => token % 3 === 1)];
    expect([dense.isCut, cut.isCut]).toEqual([false, true]);
    expect(worstTensor(cut.gradients, dense.gradients).error).toBeLessThan(1e-4);
  });

  it('scores with the reference weights and then goes back to the trained ones', () =>
    withPolicy({ lora, reference: true }, async (policy) => {
      const before = await policy.logprobs(sequences);
      policy.keepReference();
      await policy.accumulateGradients(sequences, objective());
      await policy.optimizer.step(adam);
      const after = await policy.logprobs(sequences);
      expect(after).not.toEqual(before);
      expect(await policy.referenceLogprobs(sequences)).toEqual(before);
      expect(await policy.logprobs(sequences)).toEqual(after);
    }));

  it('gives the same state to a checkpoint that is taken while the reference is scoring', () => {
    let gate: (() => Promise<void>) | undefined;
    return withPolicy({ lora, reference: true, gate: () => gate?.() }, async (policy) => {
      const before = await policy.optimizerState();
      let during;
      gate = async () => {
        gate = undefined;
        during = await policy.optimizerState();
      };
      await policy.referenceLogprobs(sequences);
      expect(during).toEqual(before);
    });
  });

  it('refuses an update that is not finite, and can go on afterwards', () =>
    withPolicy({}, async (policy) => {
      const before = await policy.trainedWeights();
      await policy.accumulateGradients(sequences, {
        readsLogprobs: false,
        gradients: (_, own) => ({ logprobs: own.map(() => 3e38) }),
      });
      expect(Number.isFinite(await policy.optimizer.step(adam))).toBe(false);
      expect(await policy.trainedWeights()).toEqual(before);
      await policy.accumulateGradients(sequences, objective());
      expect(await policy.optimizer.step(adam)).toBeGreaterThan(0);
    }));
});

describe('memory', () => {
  const wide = { sequenceLength: 200, rollouts: 64, trainingTokens: 12_800 };

  it.each([0.75, 2, 64])('stays within a budget of %d MiB, and as planned', async (mebibytes) => {
    const gpu = await testGpu();
    const before = gpu.allocatedBytes;
    const policy = await Engine.create(gpu, model, {
      seed: 1,
      workload: wide,
      budgetBytes: (mebibytes + 0.25) * 2 ** 20 + DEVICE_BYTES,
    });
    const allocated = gpu.allocatedBytes - before;
    expect(allocated).toBeLessThanOrEqual((mebibytes + 0.25) * 2 ** 20);
    expect(Math.abs((policy.plan.bytes - DEVICE_BYTES) / allocated - 1)).toBeLessThan(0.03);
    policy.dispose();
    expect(gpu.allocatedBytes).toBe(before);
  });

  it('plans again when an allocation fails, down to the least that can work', async () => {
    const gpu = await testGpu();
    let available = Infinity;
    const finish = gpu.finish.bind(gpu);
    const spy = vi.spyOn(gpu, 'finish').mockImplementation(async () => {
      if (gpu.allocatedBytes > available) throw new OutOfMemoryError('no room');
      await finish();
    });
    onTestFinished(() => spy.mockRestore());
    const planned = async () => {
      const policy = await Engine.create(gpu, model, { seed: 1, workload: wide });
      policy.dispose();
      return policy.plan;
    };
    const { bytes, leastBytes } = await planned();
    available = gpu.allocatedBytes + 1.1 * (leastBytes - DEVICE_BYTES);
    expect((await planned()).bytes - DEVICE_BYTES).toBeLessThan(bytes / 10);
    available = gpu.allocatedBytes + 0.9 * (leastBytes - DEVICE_BYTES);
    await expect(planned()).rejects.toThrow(/ran out of memory, even at the least that this run needs/);
  });

  it('refuses what cannot fit, with the numbers', async () => {
    await expect(
      Engine.create(await testGpu(), model, { seed: 1, workload: wide, budgetBytes: 2 ** 18 }),
    ).rejects.toThrow(/needs at least [\d.]+ GiB.*200 tokens.*budget is 0.000244 GiB.*gpu_memory_gib/);
  });
});
