/** Which checkpoints a run keeps. */
import { z } from 'zod';
import type { OutputFile } from '../../base/bytes.ts';
import { InputError } from '../../base/errors.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import { NewerFormatError, readVersioned, versionedFile } from '../../model/file-contents.ts';
import type { ModelFiles } from '../../model/types.ts';
import type { StepEvent } from '../../rl/events.ts';

const NOTE_FILE = 'retention.json';
const NOTE_VERSION = 1;

const noteSchema = z.object({
  /** Written only in case of an interruption, or for being the best so far. It goes once it is neither. */
  temporary: z.boolean(),
  /** The value of `metric_for_best_model`, if the step was scored on held-out rows. */
  score: z.number().optional(),
  /** See `accuracyOf`. */
  accuracy: z.number().optional(),
});

export type SavedCheckpoint = Readonly<z.output<typeof noteSchema> & { step: number }>;

type BestKeys = Pick<TrainConfig, 'metric_for_best_model' | 'greater_is_better'>;

/** It lies in the checkpoint's folder, so that the two appear together. */
export function retentionFile({ temporary, score, accuracy }: SavedCheckpoint): OutputFile {
  return versionedFile(NOTE_FILE, NOTE_VERSION, { temporary, score, accuracy });
}

export async function readRetention(files: ModelFiles, step: number): Promise<SavedCheckpoint> {
  const source = await files.open(NOTE_FILE);
  if (!source) return { step, temporary: false };
  try {
    return { step, ...(await readVersioned(source, NOTE_VERSION, noteSchema)) };
  } catch (error) {
    if (!(error instanceof InputError) || error instanceof NewerFormatError) throw error;
    throw new InputError(`${error.message}. Delete this file: it only says whether the checkpoint may be dropped.`);
  }
}

/** As in transformers, the `eval_` may be left out. */
function namedMetric({ metric_for_best_model: name }: BestKeys): string {
  return `eval_${(name ?? 'reward').replace(/^eval_/, '')}`;
}

/** Configs for transformers name the loss, which held-out rollouts do not have. */
export function bestMetric(config: BestKeys): string {
  return namedMetric(config).replace(/^eval_loss$/, 'eval_reward');
}

function isGreaterBetter(config: BestKeys): boolean {
  const name = namedMetric(config);
  return name === 'eval_loss' || (config.greater_is_better ?? !/_(brier|ece|mce|nll)$/.test(name));
}

/** Of equals, the earliest. */
export function bestOf<Checkpoint extends SavedCheckpoint>(
  checkpoints: readonly Checkpoint[],
  config: BestKeys,
): Checkpoint | undefined {
  const sign = isGreaterBetter(config) ? 1 : -1;
  let best: Checkpoint | undefined;
  for (const checkpoint of checkpoints) {
    if (checkpoint.score === undefined) continue;
    if (best?.score === undefined || sign * checkpoint.score > sign * best.score) best = checkpoint;
  }
  return best;
}

/**
 * Where a reward is gamed, the highest-paid checkpoint is the gamed one, so the most accurate is kept to fork from.
 * Undefined if the user has named a metric, or if that would cost a copy of the whole model.
 */
export function accuracyOf(
  config: BestKeys & Pick<TrainConfig, 'use_peft'>,
  { metrics }: StepEvent,
): number | undefined {
  if (config.metric_for_best_model !== null || !config.use_peft) return undefined;
  return [metrics.eval_success, metrics.eval_accuracy].find(Number.isFinite);
}

/** The best, and the best of the most accurate. They are often one. */
export function championsOf(
  checkpoints: readonly SavedCheckpoint[],
  config: BestKeys,
): (SavedCheckpoint | undefined)[] {
  const highest = Math.max(...checkpoints.flatMap(({ accuracy }) => accuracy ?? []));
  const mostAccurate = checkpoints.filter(({ accuracy }) => accuracy === highest);
  return [bestOf(checkpoints, config), bestOf(mostAccurate, config)];
}

/** Those of `checkpoints`, oldest first, that can go. The newest and the champions never do. */
export function surplusOf(
  checkpoints: readonly SavedCheckpoint[],
  config: BestKeys & Pick<TrainConfig, 'save_total_limit'>,
): SavedCheckpoint[] {
  const lasting = checkpoints.filter(({ temporary }) => !temporary).slice(-(config.save_total_limit ?? Infinity));
  const kept = new Set([...lasting, checkpoints.at(-1), ...championsOf(checkpoints, config)]);
  return checkpoints.filter((checkpoint) => !kept.has(checkpoint));
}

/** For the first held-out scores of a run, if they lack the metric that its config names. */
export function unrankedNotice(config: BestKeys, { step, metrics, evaluation }: StepEvent): string | undefined {
  const name = namedMetric(config);
  if (step > 0 || evaluation === undefined || name in metrics) return undefined;
  const outcome =
    bestMetric(config) in metrics
      ? `the best checkpoint is the one with the highest ${bestMetric(config)}`
      : `no checkpoint is kept as the best. There are ${Object.keys(metrics).join(', ')}`;
  return `metric_for_best_model: there is no ${name}, so ${outcome}.`;
}
