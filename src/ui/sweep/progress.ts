/** How far each run of the queue has come, and how long the rest will take. */
import { mean, sum } from '../../base/statistics.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import type { QueuedRun } from '../../storage/records.ts';
import type { RunSummary } from '../../workers/runs/protocol.ts';

export interface Place extends QueuedRun {
  readonly status: 'waiting' | 'training' | 'finished' | 'failed';
  /** Absent until it has begun, and once it has been deleted. */
  readonly run?: RunSummary;
}

export type Seconds = readonly [least: number, most: number];

/** A run's own record has the last word, since it can be resumed by hand, and a tab can die before the queue is told. */
export function placesOf(queued: readonly QueuedRun[], runs: readonly RunSummary[] = []): Place[] {
  return queued.map((each) => {
    const run = runs.find(({ queuedAs }) => queuedAs === each.id);
    const noted = each.error !== undefined ? 'failed' : each.seconds !== undefined ? 'finished' : 'waiting';
    return { ...each, run, status: run?.status === 'training' || run?.status === 'finished' ? run.status : noted };
  });
}

export function isOver({ status }: Place): boolean {
  return status === 'finished' || status === 'failed';
}

/** The same for runs that differ only in their seed. */
export function settingOf(config: TrainConfig): string {
  return JSON.stringify({ ...config, seed: 0, run_name: null });
}

/** From 0 to 1. */
export function shareDone(place: Place): number {
  return isOver(place) ? 1 : place.run ? place.run.step / Math.max(1, place.run.totalSteps) : 0;
}

/** A run takes as long as its setting's other seeds did. Failing that, what is forecast, or else what any run took. */
export function timeLeft(places: readonly Place[], forecasts: ReadonlyMap<string, Seconds>): Seconds | undefined {
  const timed = places.flatMap(({ config, seconds }) => (seconds ? { setting: settingOf(config), seconds } : []));
  const measured = (runs: typeof timed): Seconds | undefined => {
    const usual = mean(runs.map(({ seconds }) => seconds));
    return runs.length > 0 ? [usual, usual] : undefined;
  };
  const parts = places.flatMap((place) => {
    if (isOver(place)) return [];
    const own = settingOf(place.config);
    const whole = measured(timed.filter(({ setting }) => setting === own)) ?? forecasts.get(own) ?? measured(timed);
    return [(whole ?? [NaN, NaN]).map((seconds) => seconds * (1 - shareDone(place)))];
  });
  const [least, most] = [0, 1].map((end) => sum(parts.map((part) => part[end])));
  return Number.isNaN(least) ? undefined : [least, most];
}
