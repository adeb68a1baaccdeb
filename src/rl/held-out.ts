/** Scoring the held-out rows. Every evaluation uses the same random draws, so that two compare fairly. */
import { mean } from '../base/statistics.ts';
import { knownRewards } from '../rewards/score.ts';
import type { Evaluation, Metrics } from '../tasks/task.ts';
import { score } from './hooks.ts';
import type { Prompt } from './prompts.ts';
import { STREAM } from './schedule.ts';
import type { SetUp } from './set-up.ts';
import { withShuffledImages } from './sight.ts';

function named<Value>(prefix: string, scores: Readonly<Record<string, Value>>): Record<string, Value> {
  return Object.fromEntries(Object.entries(scores).map(([key, value]) => [prefix + key, value]));
}

/** With the names that the log gives its scores. */
export async function scoreHeldOut(run: SetUp): Promise<Evaluation> {
  const { config, task, hooks, heldOut, rollouts, sight, progressOf } = run;
  const stream = [config.seed, STREAM.evaluation];
  const hasTotal = !Object.values(run.rewards).some((reward) => reward.isForTrainingOnly);
  async function evaluate(prompts: readonly Prompt[]): Promise<Evaluation> {
    const groups = await rollouts.draw(
      prompts,
      config.num_generations_eval,
      stream,
      progressOf('evaluating'),
      'heldOut',
    );
    const scores = await score(run, groups);
    const total = hasTotal && { reward: mean(knownRewards(scores.scores.flat().map(({ reward }) => reward))) };
    const [tasks, methods] = [
      task.evaluate(groups, { ...scores, tokenizer: rollouts.tokenizer }),
      hooks.evaluate?.(groups, scores),
    ];
    return {
      detail: { cases: groups.length },
      ...tasks,
      ...methods,
      metrics: { ...total, ...scores.metrics, ...tasks.metrics, ...methods?.metrics },
    };
  }

  const prompts = await heldOut.all();
  const { metrics, lists, detail } = await evaluate(prompts);
  const control =
    config.eval_shuffled_images && sight.bytes > 0 ? await evaluate(withShuffledImages(prompts)) : undefined;
  return {
    metrics: {
      ...named('eval_', { ...metrics, constrained_decoding: rollouts.grammar ? 1 : 0 }),
      ...named('eval_shuffled_images/', control?.metrics ?? {}),
    },
    lists: lists && named('eval_', lists),
    detail,
  };
}

const UNAIDED_ROWS = 32;

/** Under a grammar every reply is well formed. This is how often the model manages alone, as its export must. */
export async function scoreUnaided(run: SetUp): Promise<Metrics> {
  const { config, task, heldOut, prompts, rollouts, progressOf } = run;
  if (!rollouts.grammar) return {};
  const [rows, split] = heldOut.size > 0 ? ([heldOut, 'heldOut'] as const) : ([prompts, 'train'] as const);
  // No more than a step draws, so that a small run stays small.
  const perStep = config.per_device_train_batch_size * config.gradient_accumulation_steps;
  const drawn = await rows.batch(0, Math.min(UNAIDED_ROWS, perStep, rows.size));
  const groups = await rollouts
    .unaided()
    .draw(drawn, 1, [config.seed, STREAM.unaided], progressOf('evaluating'), split);
  return {
    eval_unaided_format_rate: mean(
      groups.map(({ rollouts: [{ text }] }) => Number(task.describe(text, { answers: [] }).valid)),
    ),
  };
}
