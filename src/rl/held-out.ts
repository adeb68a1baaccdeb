/** Scoring the held-out rows. Every evaluation uses the same random draws, so that two compare fairly. */
import type { Evaluation } from './method.ts';
import type { Prompt } from './prompts.ts';
import type { LoopParts } from './set-up.ts';
import { withShuffledImages } from './sight.ts';
import { STREAM } from './streams.ts';

function named<Value>(prefix: string, scores: Readonly<Record<string, Value>>): Record<string, Value> {
  return Object.fromEntries(Object.entries(scores).map(([key, value]) => [prefix + key, value]));
}

/** With the names that the log gives its scores. */
export async function scoreHeldOut(run: LoopParts): Promise<Evaluation> {
  const { config, method, heldOut, rollouts, scoring, sight, progressOf } = run;
  const stream = [config.seed, STREAM.evaluation];
  const score = async (prompts: readonly Prompt[]): Promise<Evaluation> =>
    method.evaluate(
      await rollouts.draw(prompts, config.num_generations_eval, stream, progressOf('evaluating'), 'heldOut'),
      scoring,
    );

  const prompts = await heldOut.all();
  const { metrics, lists, detail } = await score(prompts);
  const control = config.eval_shuffled_images && sight.bytes > 0 ? await score(withShuffledImages(prompts)) : undefined;
  return {
    metrics: {
      ...named('eval_', { ...metrics, constrained_decoding: rollouts.grammar ? 1 : 0 }),
      ...named('eval_shuffled_images/', control?.metrics ?? {}),
    },
    lists: lists && named('eval_', lists),
    detail,
  };
}
