import { lazy } from 'react';
import { formatCount, formatFixed, formatPercent } from '../../format.ts';
import type { Figure, MethodPanel } from '../panel.ts';

const FIGURES: readonly Figure[] = [
  ['eval_accuracy', 'Accuracy', 'higher', formatPercent, 'Replies whose answer matches a right one.'],
  ['eval_answer_brier', 'Brier score', 'lower', formatFixed, "The squared error of the answer's own probability."],
  ['eval_mean_length', 'Length', 'neither', formatCount, 'Tokens a reply.'],
  [
    'eval_distinct_completions',
    'Distinct replies',
    'neither',
    formatPercent,
    "Of a prompt's replies, those that differ.",
  ],
  ['eval_distinct_2', 'Distinct word pairs', 'neither', formatPercent, 'Of all word pairs, those that differ.'],
];

export const grpoPanel: MethodPanel = {
  Rewards: lazy(async () => ({ default: (await import('./Fields.tsx')).GrpoRewards })),

  figures: () => FIGURES,
  Lead: lazy(async () => ({ default: (await import('./Replies.tsx')).Replies })),
  Charts: lazy(async () => ({ default: (await import('./Charts.tsx')).GrpoCharts })),
  Stages: lazy(async () => ({ default: (await import('./Charts.tsx')).Reliability })),
  hints: { warmUp: 'Supervised steps before RL. It falls as the model learns the targets.' },
  noAnswerNote: (config) => `No answer found (answer_extractor: ${config.answer_extractor}).`,
  compared: ['eval_success', 'eval_accuracy', 'eval_mean_length'],
};
