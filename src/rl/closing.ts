/**
 * The closing steps. RL under a grammar gives forced tokens no gradient, and the model may drift until it cannot write
 * them unaided. So a run can end by training on its own guided rollouts with no grammar. That teaches the forced tokens,
 * and costs some of what RL gained. The grammar loss prevents the drift instead.
 */
import { stepSettings, STREAM } from './schedule.ts';
import type { SetUp } from './set-up.ts';
import { supervisedStep } from './warm-up.ts';

/** How many are due after this step. */
export function closingSteps({ config, schedule, rollouts }: SetUp, step: number): number {
  return rollouts.grammar && step > 0 && step === schedule.totalSteps ? config.closing_steps : 0;
}

/** The one that follows `done` others. The rate falls linearly. */
export async function closingStep(run: SetUp, done: number): Promise<void> {
  const { config, policy, prompts, rollouts, sight, progressOf } = run;
  const stream = [config.seed, STREAM.closing];
  const drawn = await prompts.batch(done, config.sft_batch_size, stream);
  const groups = await rollouts.draw(drawn, 1, [...stream, done], () =>
    progressOf('closing')(done, config.closing_steps),
  );
  const sequences = groups.map(({ row, promptIds, rollouts: [{ completionIds }] }) => ({
    promptIds,
    imageIds: row.images,
    completionIds,
  }));
  // RL's moments are of another loss, on another scale.
  if (done === 0) policy.optimizer.reset();
  const rate = config.closing_learning_rate * (1 - done / config.closing_steps);
  await supervisedStep(policy, await sight.shown(sequences), stepSettings(config, rate), {
    temperature: config.temperature,
  });
}
