/**
 * One step of reinforcement learning, for every method. It follows TRL's GRPOTrainer, except that:
 * - a batch is not shuffled before it is split between updates, so a step can be replayed from its log;
 * - tokens that a grammar forced count in no denominator, and carry no gradient but the grammar loss's;
 * - the entropy bonus is a mean over the update, not over each micro-batch.
 */
import { scoringEarly } from '../rewards/score.ts';
import { groupAdvantages } from './advantages.ts';
import { Feed } from './feed.ts';
import { score } from './hooks.ts';
import { report, type Step, type StepState } from './report.ts';
import { learningRate, STREAM } from './schedule.ts';
import type { SetUp } from './set-up.ts';
import { prepareBatch, update } from './update.ts';

/** It changes only the policy, so a step that is abandoned before its update leaves no trace. */
export async function takeStep(run: SetUp, state: StepState): Promise<Step> {
  const { config, policy, rollouts, hooks, schedule, sight, progressOf } = run;
  const { step } = state;
  const onProgress = progressOf('rolling out');

  // Once; again if the filter drops groups; and not at all while the last batch has updates left to give.
  const feed = new Feed(run, state);
  for (let refill = 0; feed.wantsGroups; refill++) {
    const position = { step, totalSteps: schedule.totalSteps, refill };
    const stream = [config.seed, STREAM.rollouts, step, ...(refill > 0 ? [refill] : [])];

    const prompts = await feed.nextPrompts();
    const groups = await scoringEarly(run, (onGroup) =>
      rollouts.draw(prompts, config.num_generations, stream, onProgress, 'train', onGroup),
    );
    const scores = await score(run, groups, position);
    const advantages = hooks.advantages?.(groups, scores, position) ?? groupAdvantages(scores, config.scale_rewards);
    feed.add(prompts, rollouts.join(groups, scores, advantages), scores);
  }

  const filled = feed.result();
  progressOf('updating')(0, 1);
  const batch = state.batch ?? {
    samples: await prepareBatch(policy, config, await sight.shown(rollouts.samples(filled.groups))),
    metrics: filled.metrics,
  };
  const metrics = await update(policy, config, {
    batch: await sight.shown(batch.samples),
    index: step % schedule.updatesPerBatch,
    learningRate: learningRate(config, step, schedule.totalSteps),
    onProgress: progressOf('updating'),
  });
  return report(schedule, state, filled, batch, metrics);
}
