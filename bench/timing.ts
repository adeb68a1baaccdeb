/** Times contenders against each other on a machine whose speed may drift. */

/** Runs the work this many times, and waits for the GPU once. */
export type Work = (repeats: number) => Promise<void>;

export interface Timing {
  readonly ms: number;
  readonly samples: number;
}

/** Waiting for the GPU costs about a millisecond, which must not be most of a sample. */
export const LEAST_SAMPLE_MILLISECONDS = 100;
export const ROUNDS = { least: 3, most: 5 };
/** Once the rounds have taken this long, the least number is enough. */
const ENOUGH_MILLISECONDS = 3000;

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

export function timingOf(samples: readonly number[]): Timing {
  return { ms: median(samples), samples: samples.length };
}

/** Each contender's median time for one run. They take turns, so that a slow spell falls on all of them. */
export async function interleavedMedians(
  contenders: readonly Work[],
  { sampleMs = LEAST_SAMPLE_MILLISECONDS, now = (): number => performance.now() } = {},
): Promise<Timing[]> {
  const plans = contenders.map((work) => ({ work, repeats: 1, samples: [] as number[] }));
  const begun = now();
  for (let round = 0; round < (now() - begun < ENOUGH_MILLISECONDS ? ROUNDS.most : ROUNDS.least); round++) {
    for (const plan of plans) {
      while (plan.samples.length === round) {
        const start = now();
        await plan.work(plan.repeats);
        const elapsed = now() - start;
        if (round > 0 || elapsed >= sampleMs) plan.samples.push(elapsed / plan.repeats);
        else plan.repeats *= elapsed < sampleMs / 8 ? 8 : 2;
      }
    }
  }
  return plans.map(({ samples }) => timingOf(samples));
}
