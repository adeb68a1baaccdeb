import { lazy } from 'react';
import { formatFixed, formatPercent, twoDecimals } from '../../format.ts';
import { formatRate, type Figure, type MethodPanel } from '../panel.ts';

const FIGURES: readonly Figure[] = [
  ['eval_candidate_brier', 'Brier score', 'lower', formatFixed, 'The mean squared error of the stated confidences.'],
  ['eval_brier_skill', 'Brier skill', 'higher', twoDecimals, 'Above 0, it beats the best constant confidence.'],
  ['eval_candidate_ece', 'ECE', 'lower', formatFixed, 'The mean gap between confidence and accuracy.'],
  ['eval_coverage', 'Coverage', 'higher', twoDecimals, 'Different right answers a prompt.'],
  ['eval_hit_rate', 'Hit rate', 'higher', formatPercent, 'Completions with at least one right answer.'],
];

export const multiAnswerPanel: MethodPanel = {
  summary: 'Several answers in one reply, each with a confidence that can be trusted.',
  hasCandidates: true,
  figures: (config) => [...FIGURES, formatRate(config)],
  Charts: lazy(async () => ({ default: (await import('./Charts.tsx')).MultiAnswerCharts })),
  Stages: lazy(async () => ({ default: (await import('./Charts.tsx')).MultiAnswerStages })),
  compared: ['eval_candidate_brier', 'eval_coverage', 'eval_candidate_ece'],
};
