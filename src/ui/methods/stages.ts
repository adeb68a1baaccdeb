/** Held-out evaluations, as the charts that set them side by side draw them. */
import { useEffect, useState } from 'react';
import { heldOutSteps, metricsAt, nearestIndex } from '../../base/metric-log.ts';
import type { Metrics } from '../../tasks/task.ts';
import type { LineStyle } from '../charts/style.ts';
import type { RunRecord } from '../state/run-record.ts';
import { studio } from '../state/studio.ts';

export interface Stage<Detail = unknown> extends LineStyle {
  readonly label: string;
  readonly step: number;
  readonly metrics: Metrics;
  /** The method's own. A run that came as `metrics.jsonl` alone has none. */
  readonly detail?: Detail;
}

/** Stands for the run's last evaluation that is not after `step`. */
export interface WantedStage {
  readonly run: RunRecord;
  readonly step: number;
  readonly style: LineStyle;
  readonly label: (step: number) => string;
}

/** A long stored run comes with only some of its evaluations. The others are read once the slider has rested so long. */
const REST_MILLISECONDS = 80;

function keyOf(runId: number, step: number): string {
  return `${runId} ${step}`;
}

/** The last of `steps` that is not after `step`. */
function upTo(steps: ArrayLike<number>, step: number): number | undefined {
  const nearest = nearestIndex(steps, step);
  return steps[steps[nearest] > step ? nearest - 1 : nearest];
}

/** Reads the evaluations with these keys. One that cannot be read stays missing. */
function useDetails(keys: readonly string[]): ReadonlyMap<string, unknown> {
  const [details, setDetails] = useState<ReadonlyMap<string, unknown>>(new Map());
  const wanted = keys.join();
  useEffect(() => {
    if (!wanted) return;
    const read = async (key: string): Promise<[string, unknown]> => {
      const [runId, step] = key.split(' ').map(Number);
      return [key, await studio.call((api) => api.loadHeldOut(runId, step))];
    };
    const timer = setTimeout(() => {
      Promise.all(wanted.split(',').map(read)).then((entries) => setDetails(new Map(entries)), console.error);
    }, REST_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [wanted]);
  return details;
}

function areAlike(a: Stage, b: Stage): boolean {
  return a.label === b.label && a.step === b.step && a.colour === b.colour && a.detail === b.detail;
}

/** The same array for as long as it holds the same evaluations, so that their charts need no redrawing. */
export function useStages(wanted: readonly WantedStage[]): readonly Stage[] {
  const found = wanted.flatMap(({ run, step: limit, ...look }) => {
    const step = upTo(heldOutSteps(run.metrics), limit);
    if (step === undefined) return [];
    return [
      { ...look, run, step, key: keyOf(run.id, step), atHand: run.heldOut.findLast((each) => each.step <= step) },
    ];
  });
  const details = useDetails(found.filter(({ step, atHand }) => atHand?.step !== step).map(({ key }) => key));
  const stages = found.map(({ run, step: exact, key, atHand, style, label }): Stage => {
    // Until it has been read, the one before it stands in, under its own step.
    const { step, detail } = details.has(key) || !atHand ? { step: exact, detail: details.get(key) } : atHand;
    return { ...style, label: label(step), step, metrics: metricsAt(run.metrics, step), detail };
  });

  const [kept, keep] = useState(stages);
  if (kept.length === stages.length && kept.every((stage, index) => areAlike(stage, stages[index]))) return kept;
  keep(stages);
  return stages;
}
