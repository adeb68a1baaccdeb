/** The supervised warm-up: cross-entropy on every token of a target, with no grammar, so that it teaches the tags too. */
import { InputError } from '../base/errors.ts';
import { Random } from '../base/random.ts';
import { sum } from '../base/statistics.ts';
import type { SharedConfig } from '../config/keys.ts';
import type { StepSettings } from '../model/engine/optimizer.ts';
import type { OnProgress, Policy, Sequence } from '../model/policy.ts';
import { afterOpening, afterPrompt } from '../model/think-tag.ts';
import { idsOfTurns } from '../model/turn-ids.ts';
import type { Tokenizer } from '../model/types.ts';
import type { Task } from '../tasks/task.ts';
import type { Prompt, Prompts } from './prompts.ts';
import { STREAM } from './schedule.ts';
import type { WithImageIds } from './sight.ts';

export interface Supervised extends Sequence, WithImageIds {
  /** Of each completion token in the loss. They are 1 by default. */
  readonly weights?: readonly number[];
}

export interface WarmUpTarget extends Supervised, Pick<Prompt, 'index'> {
  readonly text: string;
}

export function encodePiece(tokenizer: Tokenizer, promptIds: readonly number[], piece: string): number[] {
  return tokenizer.encode(afterOpening(afterPrompt(tokenizer, promptIds), piece));
}

/**
 * Every step's sequences, less those over `limit` tokens. They are built before the model loads, because the longest
 * of them sizes the memory plan.
 */
export async function warmUpBatches(
  config: SharedConfig,
  prompts: Prompts,
  task: Task,
  tokenizer: Tokenizer,
  limit: number,
): Promise<{ batches: WarmUpTarget[][]; notice?: string }> {
  const { seed, sft_steps: steps, sft_batch_size: size } = config;
  const batches: WarmUpTarget[][] = [];
  for (let step = 0; step < steps; step++) {
    const random = new Random(seed, STREAM.warmUpTargets, step);
    const drawn = await prompts.batch(step, size, config.shuffle_dataset ? [seed, STREAM.warmUpOrder] : undefined);
    batches.push(
      drawn.map(({ index, row, promptIds }) => {
        if (row.replies)
          return { index, text: '', promptIds, imageIds: row.images, ...idsOfTurns(tokenizer, row.replies) };
        const pieces = task.warmUpTarget(row, random);
        const completionIds = [
          ...pieces.flatMap((piece) => encodePiece(tokenizer, promptIds, piece)),
          tokenizer.stopIds[0],
        ];
        return { index, text: pieces.join(''), promptIds, imageIds: row.images, completionIds };
      }),
    );
  }
  const kept = batches.map((batch) => batch.filter((sequence) => lengthOf(sequence) <= limit));
  const dropped = steps * size - kept.flat().length;
  if (dropped === 0) return { batches };
  const cause = `longer, with the prompt, than ${limit} tokens (max_prompt_length + max_completion_length)`;
  if (dropped === steps * size) throw new InputError(`${prompts.name}: every warm-up target is ${cause}.`);
  return {
    batches: kept.filter((batch) => batch.length > 0),
    notice: `${prompts.name}: dropped ${dropped} of ${steps * size} warm-up targets for being ${cause}.`,
  };
}

export function lengthOf({ promptIds, completionIds }: Sequence): number {
  return promptIds.length + completionIds.length;
}

/** One optimiser step on the weighted mean cross-entropy of the completions' tokens. */
export async function supervisedStep(
  policy: Policy,
  sequences: readonly Supervised[],
  settings: StepSettings,
  { temperature = 1, onProgress }: { temperature?: number; onProgress?: OnProgress } = {},
): Promise<{ loss: number; gradNorm: number }> {
  const weights = sequences.map((sequence) => sequence.weights ?? sequence.completionIds.map(() => 1));
  const gradient = -1 / Math.max(sum(weights.flat()), 1);
  const scores = await policy.accumulateGradients(
    sequences,
    {
      readsLogprobs: false,
      gradients: (i, logprobs) => ({ logprobs: logprobs.map((_, token) => gradient * weights[i][token]) }),
    },
    temperature,
    onProgress,
  );
  const loss =
    gradient * sum(scores.map(({ logprobs }, i) => sum(weights[i].map((weight, token) => weight * logprobs[token]))));
  return { loss, gradNorm: await policy.optimizer.step(settings) };
}
