/** The weights in force, which the user may move during a run. */
import { z } from 'zod';
import { InputError } from '../../base/errors.ts';
import { normalised } from '../../base/statistics.ts';
import type { Memory } from '../../rewards/reward.ts';
import { checkedState } from '../../rl/state.ts';
import { rosaRewardCount, weightsFault, type RosaConfig } from './config.ts';

/** Null stands for the rewards' own. */
type Weights = readonly number[] | null;

const weights = z.array(z.number().nonnegative()).nullable();
const savedSchema = z.object({ configured: weights, weights, wanted: weights.optional() }).optional();

function areSame(a: Weights, b: Weights): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

export class Dial implements Memory {
  weights: Weights;
  private configured: Weights;
  private wanted?: Weights;

  constructor(private readonly config: RosaConfig) {
    this.weights = this.configured = config.rosa_weights;
  }

  /** Those of the next batch. */
  get next(): Weights {
    return this.wanted === undefined ? this.weights : this.wanted;
  }

  move(wanted: readonly number[]): void {
    const count = rosaRewardCount(this.config);
    if (count === undefined)
      throw new InputError('Each row has weights of its own. To move them, begin with rosa_weights.');
    const fault = weightsFault(wanted, count);
    if (fault) throw new InputError(`rosa_weights must ${fault}.`);
    this.wanted = wanted;
  }

  /** Puts a move into force, between batches, and gives the notice that records it. */
  settle(step: number): string[] {
    const { wanted, weights: before } = this;
    this.configured = this.config.rosa_weights;
    if (wanted === undefined || areSame(wanted, before)) return [];
    this.weights = wanted;
    const listed = wanted && normalised(wanted).map((weight) => Number(weight.toPrecision(3)));
    return [`From step ${step}, the weights are ${listed?.join(', ') ?? "the rewards' own"}.`];
  }

  save(): object {
    return { configured: this.configured, weights: this.weights, wanted: this.wanted };
  }

  /** A resume goes on with the weights as they were moved, unless its config names others than the run's did. */
  restore(saved: unknown): void {
    const { rosa_weights: now } = this.config;
    const state = checkedState(savedSchema, saved) ?? { configured: now, weights: now, wanted: undefined };
    [this.configured, this.weights] = [state.configured, state.weights];
    this.wanted ??= areSame(state.configured, now) ? state.wanted : now;
  }
}
