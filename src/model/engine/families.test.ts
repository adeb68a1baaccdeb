/** Windows and convolutions reach back across the places where a tree is cut, and into the KV pool. */
import { describe, expect, it } from 'vitest';
import { Random } from '../../base/random.ts';
import { DEVICES, testGpu } from '../../gpu/testing.ts';
import { readTrainedWeights } from '../adapter.ts';
import { adapterFiles } from '../export.ts';
import type { PolicyOptions, Sequence } from '../policy.ts';
import { largestDifference, worstTensor } from '../testing/comparison.ts';
import { testPolicy } from '../testing/engine-scores.ts';
import { filesOf, fixtureModel, folderOf } from '../testing/folders.ts';
import { PROJECTIONS } from '../types.ts';
import { SHORTEST_ALONE } from './prefix-tree.ts';

const random = new Random(1);
const draw = (length: number) => Array.from({ length }, () => random.integer(285));
const [system, opening] = [draw(SHORTEST_ALONE + 1), draw(2)];
const prompts = [draw(1), draw(7), []].map((problem) => [...system, ...problem]);
const sequences: Sequence[] = prompts.flatMap((promptIds) =>
  [draw(11), [...opening, ...draw(6)], [...opening, ...draw(1)], opening, draw(1)].map((completionIds) => ({
    promptIds,
    completionIds,
  })),
);
const LENGTH = 52;

describe.each(['gemma3', 'lfm2', 'phi3', 'smollm3', 'granite', 'granite4', 'mistral'])('%s', (name) => {
  describe.each(DEVICES)('with the kernels for %s', (device) => {
    async function policyWith(options: Partial<PolicyOptions>, isAdapted = false) {
      const { model, adapter } = await fixtureModel(name);
      return testPolicy(await testGpu(device), model, isAdapted ? adapter : undefined, LENGTH, options);
    }

    async function gradientOf(batches: Sequence[][], sizes: PolicyOptions['sizes']) {
      const policy = await policyWith({ sizes });
      for (const batch of batches) {
        const gradients = (i: number) => ({ logprobs: batch[i].completionIds.map(Math.sin) });
        await policy.accumulateGradients(batch, { readsLogprobs: false, gradients });
      }
      return policy.gradients();
    }

    it('gives the same gradient with prefixes shared, wherever the tree is cut, as with each sequence alone', async () => {
      const alone = await gradientOf(
        sequences.map((sequence) => [sequence]),
        {},
      );
      for (const sizes of [{}, { rows: LENGTH }, { rows: LENGTH + 9, recompute: true }]) {
        expect(worstTensor(await gradientOf([sequences], sizes), alone).error).toBeLessThan(1e-4);
      }
    });

    it('samples with the log-probabilities that training sees', async () => {
      const policy = await policyWith({ sizes: { wave: 5, slots: 70 } }, true);
      const requests = [...prompts, ...prompts, draw(1)].map((promptIds, key) => ({ promptIds, key }));
      const drawn = await policy.rollOut(requests, { temperature: 1, maxTokens: 11, stopIds: [] });
      const scored = await policy.logprobs(drawn.map(({ completionIds }, i) => ({ ...requests[i], completionIds })));
      const [sampled, trained] = [drawn, scored].map((all) => all.map(({ logprobs }) => logprobs));
      expect(largestDifference(sampled, trained)).toBeLessThan(1e-4);
    });
  });
});

it('refuses a target that the model lacks, and names those that it has', async () => {
  const { model } = await fixtureModel('phi3');
  const lora = { rank: 2, alpha: 2, rankStabilised: false, targets: ['q_proj', 'o_proj'] as const };
  await expect(testPolicy(await testGpu(), model, undefined, LENGTH, { lora })).rejects.toThrow(
    'this model has no q_proj. Give all-linear, or any of o_proj, down_proj, qkv_proj, gate_up_proj',
  );
});

it.each(['lfm2', 'phi3', 'granite4'])(
  "by default adapts all of %s's projections, and saves them by PEFT's names",
  async (name) => {
    const { model, adapter } = await fixtureModel(name);
    const lora = { ...adapter.lora!, targets: PROJECTIONS };
    const policy = await testPolicy(await testGpu(), model, undefined, LENGTH, { lora });
    const saved = await readTrainedWeights(
      filesOf(await folderOf(await adapterFiles(model, await policy.trainedWeights()))),
      model,
    );
    expect([...saved.tensors.keys()].sort()).toEqual([...adapter.tensors.keys()].sort());
    expect(saved.lora).toEqual(adapter.lora);
  },
);
