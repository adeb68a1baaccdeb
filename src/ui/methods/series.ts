/** What the methods' charts share. */
import { columnOf, latestStep } from '../../base/metric-log.ts';
import type { StepSeries } from '../charts/StepChart.tsx';
import type { RunRecord } from '../state/run-record.ts';
import type { PanelProps } from './panel.ts';
import type { Stage } from './stages.ts';

const NO_ROWS = 'This run has no held-out rows. Set how many under More settings.';
const NO_SCORES = 'No held-out scores yet';
const NO_DETAIL = 'Only the totals of this evaluation were kept. Evaluate a checkpoint to see more.';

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

type HeldOutChart = Steps & { absent?: string; at?: number; fromZero: true; unsmoothed: true };

/** The props of a chart of held-out scores against the step. */
export function heldOutChart({ run, stages, at }: PanelProps): HeldOutChart {
  const absent = stages.length > 0 ? undefined : run.info.heldOutRows > 0 ? NO_SCORES : NO_ROWS;
  return { ...stepsOf(run), absent, at, fromZero: true, unsmoothed: true };
}

/** Why a chart of the `detailed` ones among some evaluations has nothing to draw, if it has not. */
export function whyNoDetail(stages: readonly Stage[], detailed: readonly Stage[]): string | undefined {
  return stages.length === 0 ? NO_SCORES : detailed.length === 0 ? NO_DETAIL : undefined;
}
