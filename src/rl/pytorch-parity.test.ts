/** Ten AdamW steps of each loss, against the runs that PyTorch made of the same rollouts in python/fixtures. */
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { DEVICES, testGpu } from '../gpu/testing.ts';
import type { TrainConfig } from '../methods/registry.ts';
import type { Engine } from '../model/engine/engine.ts';
import { readAll } from '../model/safetensors.ts';
import { largestDifference, worstTensor } from '../model/testing/comparison.ts';
import { testPolicy } from '../model/testing/engine-scores.ts';
import { fixtureJson, fixtureModel, FIXTURES, fixtureTensors, SMALL_MODELS } from '../model/testing/folders.ts';
import { resolveConfig } from '../runs/config/resolve.ts';
import type { Metrics } from '../tasks/task.ts';
import { groupAdvantages } from './advantages.ts';
import { learningRate, scheduleOf } from './schedule.ts';
import { prepareBatch, update } from './update.ts';

interface Group {
  readonly prompt_ids: number[];
  readonly rollouts: { completion_ids: number[]; truncated: boolean; reward: number }[];
}

interface Run {
  readonly lora: boolean;
  readonly settings: object;
  readonly batches: Group[][];
  readonly steps: Metrics[];
}

const SEQUENCE_LENGTH = 20;

/** The training loop, with the fixture's rollouts in place of the sampler's. */
async function train(policy: Engine, config: TrainConfig, batches: Run['batches']): Promise<Metrics[]> {
  const { updatesPerBatch, totalSteps } = scheduleOf(config, 1);
  const steps: Metrics[] = [];
  if (config.beta > 0) policy.keepReference();
  for (const groups of batches) {
    const advantages = groupAdvantages({ scores: groups.map(({ rollouts }) => rollouts) }, config.scale_rewards);
    const samples = groups.flatMap(({ prompt_ids: promptIds, rollouts }, group) =>
      rollouts.map(({ completion_ids: completionIds, truncated }, i) => {
        const lossMask = completionIds.map(() => Number(!(truncated && config.mask_truncated_completions)));
        return { promptIds, completionIds, lossMask, truncated, advantage: advantages[group][i] };
      }),
    );
    const batch = await prepareBatch(policy, config, samples);
    for (let index = 0; index < updatesPerBatch && steps.length < totalSteps; index++) {
      const rate = learningRate(config, steps.length, totalSteps);
      steps.push(await update(policy, config, { batch, index, learningRate: rate }));
    }
  }
  return steps;
}

describe.each(SMALL_MODELS)('%s', (name) => {
  const losses = readdirSync(join(FIXTURES, name, 'runs')).flatMap((file) => /^(.*)\.json$/.exec(file)?.[1] ?? []);

  describe.each(DEVICES)('with the kernels for %s', (device) => {
    test.for(losses)('ends where PyTorch does after ten steps of %s', async (loss, { annotate }) => {
      const run = fixtureJson<Run>(`${name}/runs/${loss}.json`);
      const { config } = resolveConfig([{ source: loss, values: run.settings }]);
      const { model, adapter } = await fixtureModel(name);
      const policy = await testPolicy(await testGpu(device), model, run.lora ? adapter : undefined, SEQUENCE_LENGTH, {
        reference: config.beta > 0,
      });
      const steps = await train(policy, config, run.batches);

      const start = run.lora ? adapter.tensors : await readAll(model.weights);
      const expected = await fixtureTensors(`${name}/runs/${loss}.safetensors`);
      const worst = worstTensor((await policy.trainedWeights()).tensors, expected, start);
      await annotate(`${worst.error.toExponential(1)} of the update, in ${worst.name}`);
      expect(worst.error, worst.name).toBeLessThan(1e-3);

      const error = (key: string): number =>
        largestDifference([steps.map((step) => step[key])], [run.steps.map((step) => step[key])]);
      expect(error('learning_rate')).toBeLessThan(1e-12);
      expect(error('loss')).toBeLessThan(1e-4);
      expect(error('grad_norm')).toBeLessThan(1e-3);
      // Whether a step met each clipping limit.
      expect(steps.map((step) => [step['clip_ratio/low_mean'] > 0, step['clip_ratio/high_mean'] > 0])).toEqual(
        run.steps.map((step) => [step.clipped_low > 0, step.clipped_high > 0]),
      );
    });
  });
});
