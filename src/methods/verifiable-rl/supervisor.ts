/** A supervisor breaks near ties between slots, in training episodes and in predictions. Rollouts never ask it. */
import { sum } from '../../base/statistics.ts';
import { has, slotsIn, type Cases, type State } from './cases.ts';
import type { VerifiableRLConfig } from './config.ts';
import { allowedSlots } from './distribution.ts';

export interface ActionSupervisor {
  /** The slot to reveal next, or null for no opinion. Several calls may be under way at once. */
  prefer(
    observed: ReadonlySet<string>,
    available: readonly string[],
    profile: string,
  ): string | null | Promise<string | null>;
}

/** Gives the policy at a state, moved towards the supervisor's choice if it was asked. */
export type Advice = (policy: number[], state: State) => Promise<number[]>;

const FLOOR = 1e-8;

/** Moves probability among `slots` only, so STOP keeps its own. */
export function nudged(policy: readonly number[], slots: readonly number[], towards: number, bias: number): number[] {
  const raised = slots.map((slot) => Math.max(FLOOR, policy[slot] + (slot === towards ? bias : 0)));
  const scale = sum(slots.map((slot) => policy[slot])) / sum(raised);
  const result = [...policy];
  slots.forEach((slot, index) => (result[slot] = raised[index] * scale));
  return result;
}

/** Undefined without both a supervisor and profiles. */
export function adviceOf(
  supervisor: ActionSupervisor | undefined,
  { layout: { names }, profiles }: Cases,
  config: VerifiableRLConfig,
): Advice | undefined {
  if (!supervisor || !profiles) return undefined;
  return async (policy, { row, mask }) => {
    const slots = allowedSlots(names.length, mask, config);
    const [first, second] = slots.map((slot) => policy[slot]).sort((a, b) => b - a);
    const available = names.filter((_, slot) => !has(mask, slot));
    if (slots.length < 2 || first - second >= config.uncertain_delta || available.length === 0) return policy;

    const profile = profiles[row];
    const text =
      typeof profile === 'string'
        ? profile
        : profile.filter((_, slot) => !config.revealed_text_only || has(mask, slot)).join('\n');
    const choice = await supervisor.prefer(new Set(slotsIn(mask).map((slot) => names[slot])), available, text);
    const towards = choice === null ? -1 : names.indexOf(choice);
    return slots.includes(towards) ? nudged(policy, slots, towards, config.llm_bias) : policy;
  };
}
