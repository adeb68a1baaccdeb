/** From rollouts to what the policy is trained towards. This is flat Monte Carlo: there is no tree. */
import { mean } from '../../base/statistics.ts';
import { costOf, has, slotsIn, withSlot, type Mask, type State } from './cases.ts';
import type { VerifiableRLConfig } from './config.ts';
import { sigmoid, softmax } from './distribution.ts';

export interface RolloutEnd {
  /** The slot that it was made to ask for first. */
  readonly first: number;
  readonly mask: Mask;
  /** Its queries, counted from the root. */
  readonly depth: number;
  readonly repeats: number;
}

export interface SlotRollout extends RolloutEnd {
  /** The rollout classifier's, at the end. */
  readonly probability: number;
}

/** A state of an episode, and the rollouts from it: by slot, and then by number. */
export interface Root extends State {
  readonly policy: readonly number[];
  readonly probability: number;
  readonly rollouts: readonly SlotRollout[];
}

/** How far, in temperatures, a STOP that comes too early is put below the worst slot under `expected_return`. */
const GUARD_MARGIN = 10;

/** `next` gives the policy's action, or undefined for STOP. */
export function rollOut(
  root: Mask,
  first: number,
  maxDepth: number,
  next: (mask: Mask, depth: number) => number | undefined,
): RolloutEnd {
  let [mask, depth, repeats] = [root, 0, 0];
  let slot: number | undefined = first;
  while (slot !== undefined) {
    if (has(mask, slot)) repeats++;
    mask = withSlot(mask, slot);
    slot = ++depth < maxDepth ? next(mask, depth) : undefined;
  }
  return { first, mask, depth, repeats };
}

export function terminalReward(probability: number, label: number, config: VerifiableRLConfig): number {
  if (probability >= config.clf_threshold) return label === 1 ? config.reward_tp : config.reward_fp;
  return label === 1 ? config.reward_fn : config.reward_tn;
}

/** What was paid before the root is sunk, and counts for no action. */
export function returnOf(
  { mask, depth, repeats, probability }: SlotRollout,
  root: Mask,
  label: number,
  costs: readonly number[],
  config: VerifiableRLConfig,
): number {
  const paid = config.slot_costs ? costOf(mask ^ root, costs) : 0;
  const penalties = config.step_penalty * depth + config.repeat_penalty * repeats;
  return terminalReward(probability, label, config) + penalties - paid;
}

/** The mean return of each slot, and then STOP's. An action that is ruled out has -Infinity. */
export function actionValues(
  root: Root,
  label: number,
  costs: readonly number[],
  config: VerifiableRLConfig,
): number[] {
  const returns = costs.map((): number[] => []);
  for (const rollout of root.rollouts) returns[rollout.first].push(returnOf(rollout, root.mask, label, costs, config));
  const mayStop = slotsIn(root.mask).length >= config.min_queries;
  return [
    ...returns.map((each) => (each.length > 0 ? mean(each) : -Infinity)),
    mayStop ? terminalReward(root.probability, label, config) : -Infinity,
  ];
}

/** think-reason-learn's STOP target never looks at the slots' values, so no cost reaches it. Here they compete. */
export function policyTarget(values: readonly number[], config: VerifiableRLConfig): number[] {
  const scaled = values.map((value) => value / config.tau_info);
  if (config.slot_costs) return softmax(scaled);
  const stop = sigmoid(values[values.length - 1] / config.tau_stop);
  return [...softmax(scaled.slice(0, -1)), stop].map((share) => share / (1 + stop));
}

/** For `expected_return`: how far each action falls below the best, in temperatures. All are finite. */
export function advantagesOf(values: readonly number[], config: VerifiableRLConfig): number[] {
  const scaled = values.map((value) => value / config.tau_info);
  const [best, worst] = [Math.max(...scaled), Math.min(...scaled.filter(Number.isFinite))];
  return scaled.map((value) => (Number.isFinite(value) ? value : worst - GUARD_MARGIN) - best);
}
