/** What a step leaves for the next one, and what it logs. */
import { sum } from '../base/statistics.ts';
import type { Metrics } from '../tasks/task.ts';
import type { Filled } from './feed.ts';
import type { Schedule } from './schedule.ts';
import type { FeedState } from './state.ts';
import type { Sample } from './update.ts';

interface Batch {
  readonly samples: readonly Sample[];
  readonly metrics: Metrics;
}

export interface StepState {
  /** Updates finished. */
  readonly step: number;
  readonly tokensSeen: number;
  /** Absent without a filter, when the data cursor follows from the step. */
  readonly feed?: FeedState;
  /** Kept only while it has updates left to give. */
  readonly batch?: Batch;
}

export interface Step extends Pick<Filled, 'groups' | 'notices'> {
  readonly state: StepState;
  readonly metrics: Metrics;
  /** This update's share of its batch's. */
  readonly completionTokens: number;
}

export function report(schedule: Schedule, before: StepState, filled: Filled, batch: Batch, updated: Metrics): Step {
  const { groups, notices } = filled;
  const step = before.step + 1;
  const written = sum(batch.samples.map(({ completionIds }) => completionIds.length));
  const read = sum(batch.samples.map(({ promptIds }) => promptIds.length));
  const tokensSeen = before.tokensSeen + (groups.length > 0 ? read + written : 0);
  return {
    state: { step, tokensSeen, feed: filled.state, batch: step % schedule.updatesPerBatch > 0 ? batch : undefined },
    metrics: { ...batch.metrics, ...updated, num_tokens: tokensSeen, epoch: step / schedule.stepsPerEpoch },
    groups,
    notices,
    completionTokens: written / schedule.updatesPerBatch,
  };
}
