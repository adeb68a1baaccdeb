/** What the methods' charts share. */
import { columnOf, latestStep } from '../../base/metric-log.ts';
import type { StepSeries } from '../charts/StepChart.tsx';
import { NOW, START } from '../charts/style.ts';
import type { RunRecord } from '../state/run-record.ts';
import type { PanelProps } from './panel.ts';

interface Steps {
  readonly latestStep: number;
  readonly lastStep: number;
}

export function stepsOf({ metrics, info }: RunRecord): Steps {
  return { latestStep: latestStep(metrics), lastStep: info.totalSteps };
}

export function lineOf({ metrics }: RunRecord, name: string, label: string): StepSeries {
  return { ...columnOf(metrics, name), name, label };
}

/** A metric on held-out rows, and on the training batches. */
export function bothLines(run: RunRecord, name: string): StepSeries[] {
  return [
    { ...lineOf(run, `eval_${name}`, 'held out'), ...NOW, isSparse: true },
    { ...lineOf(run, name, 'training'), ...START },
  ];
}

type HeldOutChart = Steps & { at?: number; fromZero: true; unsmoothed: true };

/** The props of a chart of held-out scores against the step. */
export function heldOutChart({ run, at }: PanelProps): HeldOutChart {
  return { ...stepsOf(run), at, fromZero: true, unsmoothed: true };
}
