import { expect, it } from 'vitest';
import { RunWorkspace, SMALL_RUN, type RunOptions } from '../runs/testing.ts';

const workspace = new RunWorkspace();
const WARM_UP = { sft_confidences: 'self', sft_steps: 7, sft_self_steps: 6, sft_batch_size: 2 };

it.each([3, 4, 6])('resumes exactly after warm-up step %i, even while it draws its own samples', async (stop) => {
  const options: RunOptions = { preset: 'starter', config: { ...SMALL_RUN, ...WARM_UP, max_steps: 1 } };
  const [straight, resumed] = [`straight-${stop}`, `resumed-${stop}`];
  await workspace.train(straight, options);
  const controller = new AbortController();
  let done = 0;
  const stopped = workspace.train(resumed, {
    ...options,
    signal: controller.signal,
    onEvent: (event) => void (event.type === 'warm-up' && (done = event.step)),
    onProgress: () => done === stop && controller.abort(new Error('Interrupted')),
  });
  await expect(stopped).rejects.toThrow('Interrupted');
  expect(JSON.parse(workspace.text(`${resumed}/checkpoint-0/checkpoint.json`)).state.warmUpDone).toBe(stop);
  await workspace.train(resumed, { resume: true });
  expect(workspace.text(`${resumed}/warm-up.jsonl`)).toBe(workspace.text(`${straight}/warm-up.jsonl`));
  workspace.expectSameRun(resumed, straight);
});

it('reads samples against reference answers that are formulas', async () => {
  const dataset = [{ problem: 'Halve x.', answers: ['x/2', '0.5x + 0 y', 'y + 1', 'z^2'] }];
  const config = { ...SMALL_RUN, ...WARM_UP, eval_sample_size: 0, max_steps: 0 };
  await workspace.train('formulas', {
    preset: 'starter',
    dataset,
    config: { ...config, constrained_decoding: true, answer_slot: 'labels', max_completion_length: 64 },
  });
  expect(workspace.jsonl('formulas/warm-up.jsonl').map(({ grad_norm }) => grad_norm > 0)).toEqual(Array(7).fill(true));
});

it("takes away most of the starter's overconfidence with no RL, and keeps its answers", async () => {
  const config = { max_steps: 0, eval_sample_size: 60, num_generations: 4 };
  const self = {
    sft_confidences: 'self',
    sft_steps: 40,
    sft_self_steps: 40,
    sft_batch_size: 4,
    sft_learning_rate: 3e-3,
  };
  const { metrics: before } = await workspace.train('before', { preset: 'starter', config });
  const { metrics: after } = await workspace.train('after', { preset: 'starter', config: { ...config, ...self } });
  expect(after.eval_candidate_brier).toBeLessThan(0.6 * before.eval_candidate_brier);
  expect(after.eval_coverage).toBeGreaterThan(before.eval_coverage - 0.08);
});
