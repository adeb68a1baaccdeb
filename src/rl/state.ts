/** The trainer's part of a checkpoint. Random draws follow from the step, so they are not in it. */
import { z } from 'zod';
import { InputError } from '../base/errors.ts';
import type { HostTensors, TrainedWeights } from '../model/types.ts';

const count = z.int().nonnegative();
const numbers = z.array(z.number());
/** JSON writes NaN as null. */
const metric = z.union([z.number(), z.nan(), z.null().transform(() => NaN)]);

const feedSchema = z.object({
  /** How many batches of prompts have been read, beyond one for each batch trained on. */
  extraBatches: z.int(),
  /** Prompts that passed the filter and were not needed, oldest first, by their place in the data. */
  cache: z.array(count).readonly(),
  deviation: z.object({ average: z.number().optional(), pending: numbers.readonly() }),
});

/** How the work was split and which kernels ran. Both affect rounding, so a resume in the same setting repeats them. */
const engineSchema = z.object({
  adapter: z.string(),
  tuning: z.string(),
  variants: z.string().optional(),
  budgetBytes: z.number(),
  /** Whether `gpu_memory_gib` was unset, so that the budget came from the device. */
  isBudgetFound: z.boolean().optional(),
  sequenceLength: count,
  sizes: z.object({ rows: count, slots: count, wave: count, headRows: count, recompute: z.boolean() }),
});

const schema = z.object({
  tokensSeen: count,
  optimizerSteps: count,
  /** Warm-up steps taken, until the last of them has been. */
  warmUpDone: count.optional(),
  /** The task's, while its self-teaching goes on. */
  tallies: z
    .array(z.tuple([z.number(), z.number(), z.number(), z.number()]).readonly())
    .readonly()
    .optional(),
  closingDone: count.optional(),
  /** The metrics of the latest step, while its held-out scores are still owed. */
  unscored: z.record(z.string(), metric).optional(),
  /** The step after which the round hook last ran. */
  interludeAt: count.optional(),
  /** What it asked, until the run goes on. */
  question: z.string().optional(),
  feed: feedSchema.optional(),
  /** The method's and the rewards' own, which they check. */
  method: z.unknown().optional(),
  /** Absent under another back end. */
  engine: engineSchema.optional(),
  /** A batch of rollouts that still has updates to give. */
  batch: z
    .object({
      metrics: z.record(z.string(), metric),
      samples: z.array(
        z.object({
          promptIds: z.array(count).readonly(),
          imageIds: z.array(z.string()).readonly().optional(),
          completionIds: z.array(count).readonly(),
          advantage: z.number(),
          truncated: z.boolean(),
          lossMask: numbers.readonly().optional(),
          meanEntropy: z.number().optional(),
          oldLogprobs: numbers.readonly().optional(),
          referenceLogprobs: numbers.readonly().optional(),
        }),
      ),
    })
    .optional(),
});

export type TrainerState = z.output<typeof schema>;
export type FeedState = Readonly<z.output<typeof feedSchema>>;
export type EngineState = z.output<typeof engineSchema>;

/** Everything that an exact resume needs, besides the config, the base model and the data. */
export interface Snapshot {
  readonly step: number;
  readonly weights: TrainedWeights;
  /** Adam's moments and any reference policy. */
  readonly optimizer: HostTensors;
  /** A `TrainerState`, which survives JSON.stringify and JSON.parse. */
  readonly state: unknown;
}

/** Where a checkpoint stands among the logs. */
export interface StartingPoint extends Pick<TrainerState, 'warmUpDone' | 'unscored' | 'interludeAt'> {
  readonly step: number;
}

export class DamagedStateError extends InputError {
  override name = 'DamagedStateError';
}

export function parseTrainerState(state: unknown): TrainerState {
  return checkedState(schema, state);
}

export function checkedState<State>(shape: z.ZodType<State>, state: unknown): State {
  const parsed = shape.safeParse(state);
  if (parsed.success) return parsed.data;
  const [{ path, message }] = parsed.error.issues;
  throw new DamagedStateError(`The checkpoint's state is damaged at "${path.join('.')}": ${message}.`);
}
