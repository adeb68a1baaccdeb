/** Takes many cases through the policy in lock step, so that each step is one batch. */
import { costOf, NOTHING, withSlot, type Mask, type State } from './cases.ts';
import type { VerifiableRLConfig } from './config.ts';
import { allowedSlots, drawn, likeliest } from './distribution.ts';
import { STOP } from './slots.ts';
import type { Advice } from './supervisor.ts';
import type { QueryResult } from './types.ts';
import type { Fitted } from './weights.ts';

export interface Walk {
  readonly row: number;
  mask: Mask;
  /** The slots asked for, repeats included. */
  readonly queries: number[];
  /** False when it ran out of steps. */
  stopped: boolean;
}

export interface PredictedWalk extends Walk {
  readonly probability: number;
}

export interface Walker {
  readonly steps: number;
  readonly policyAt: (states: readonly State[]) => Promise<number[][]> | number[][];
  readonly advice?: Advice;
  /** `index` is the walk's place in the batch. */
  readonly choose: (policy: readonly number[], walk: Walk, index: number) => number;
}

export function startOf(row: number): Walk {
  return { row, mask: NOTHING, queries: [], stopped: false };
}

/** Moves each of `walks` on to its end. */
export async function walkOn(walks: Walk[], { steps, policyAt, advice, choose }: Walker): Promise<Walk[]> {
  for (;;) {
    const going = [...walks.entries()].filter(([, { stopped, queries }]) => !stopped && queries.length < steps);
    if (going.length === 0) return walks;
    const own = await policyAt(going.map(([, walk]) => walk));
    const policies = advice ? await Promise.all(own.map((policy, place) => advice(policy, going[place][1]))) : own;
    going.forEach(([index, walk], place) => {
      const action = choose(policies[place], walk, index);
      walk.stopped = action === policies[place].length - 1;
      if (walk.stopped) return;
      walk.queries.push(action);
      walk.mask = withSlot(walk.mask, action);
    });
  }
}

export function predictedAction(
  policy: readonly number[],
  { mask, queries }: Walk,
  config: VerifiableRLConfig,
  draw: () => number,
): number {
  const stop = policy.length - 1;
  const action = config.greedy ? likeliest(policy) : drawn(policy, draw());
  if (action !== stop || queries.length >= config.predict_min_queries) return action;
  const slots = allowedSlots(stop, mask, config);
  return slots.length > 0 ? likeliest(policy, slots) : stop;
}

export function resultOf(
  { queries, stopped, mask, probability }: PredictedWalk,
  { layout, config }: Fitted,
): QueryResult {
  const asked = queries.map((slot) => layout.names[slot]);
  return {
    probability,
    prediction: probability >= config.predict_threshold ? 1 : 0,
    slotsUsed: [...new Set(asked)],
    decisionPath: stopped ? [...asked, STOP] : asked,
    cost: costOf(mask, layout.costs),
  };
}
