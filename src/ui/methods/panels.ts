/** Each method's part of the dashboard. A new method adds a folder beside this file, and a line here. */
import type { ComponentType } from 'react';
import type { TrainConfig } from '../../methods/registry.ts';
import type { RunRecord } from '../state/run-record.ts';
import type { Figure } from './HeldOutSummary.tsx';
import { EvoPiCharts } from './evo-pi/Charts.tsx';
import { evoPiFigures } from './evo-pi/figures.ts';
import { MultiAnswerCharts, MultiAnswerStages } from './multi-answer/Charts.tsx';
import { MULTI_ANSWER_FIGURES } from './multi-answer/figures.ts';
import { RlprCharts } from './rlpr/Charts.tsx';
import { RLPR_FIGURES } from './rlpr/figures.ts';
import { RosaCharts, RosaStages } from './rosa/Charts.tsx';
import { rosaFigures } from './rosa/figures.ts';
import type { Stage } from './stages.ts';
import { VerifiableRlCharts } from './verifiable-rl/Charts.tsx';
import { VERIFIABLE_RL_FIGURES } from './verifiable-rl/figures.ts';

export interface PanelProps {
  readonly run: RunRecord;
  /** The start and then, unless it is the start, the evaluation in view. */
  readonly stages: readonly Stage[];
  /** The step that is being replayed. Undefined while the latest is in view. */
  readonly at: number | undefined;
}

export interface MethodPanel {
  /** The few held-out figures above the charts. */
  readonly figures: (config: TrainConfig) => readonly Figure[];
  /** Chart cards, placed after the rewards. */
  readonly Charts: ComponentType<PanelProps>;
  /** Chart cards that compare one evaluation from each of several runs. */
  readonly Stages?: ComponentType<{ readonly stages: readonly Stage[] }>;
  /** The metrics by which runs are first compared. */
  readonly compared: readonly string[];
}

export const METHOD_PANELS: Record<TrainConfig['method'], MethodPanel> = {
  'multi-answer': {
    figures: () => MULTI_ANSWER_FIGURES,
    Charts: MultiAnswerCharts,
    Stages: MultiAnswerStages,
    compared: ['eval_candidate_brier', 'eval_coverage', 'eval_candidate_ece'],
  },
  rlpr: { figures: () => RLPR_FIGURES, Charts: RlprCharts, compared: ['eval_accuracy', 'eval_rlpr_raw'] },
  rosa: {
    figures: rosaFigures,
    Charts: RosaCharts,
    Stages: RosaStages,
    compared: ['eval_rosa_pass@1', 'eval_rosa_distance'],
  },
  'evo-pi': { figures: evoPiFigures, Charts: EvoPiCharts, compared: ['eval_accuracy'] },
  'verifiable-rl': {
    figures: () => VERIFIABLE_RL_FIGURES,
    Charts: VerifiableRlCharts,
    compared: ['eval_f05', 'eval_mean_cost'],
  },
};
