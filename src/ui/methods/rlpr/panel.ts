import { lazy } from 'react';
import { formatPercent, twoDecimals } from '../../format.ts';
import { formatRate, type Figure, type MethodPanel } from '../panel.ts';

const FIGURES: readonly Figure[] = [
  ['eval_accuracy', 'True accuracy', 'higher', formatPercent, 'Answers that a rule matches with the reference.'],
  ['eval_rlpr_raw', 'Raw reward', 'higher', twoDecimals, "The reference's probability after the model's reasoning."],
  ['eval_rlpr_debiased', 'Debiased', 'higher', twoDecimals, 'What the reasoning adds to that probability.'],
  ['eval_rlpr_unscored_ratio', 'Unscored', 'lower', formatPercent, 'Replies with no place to put the reference.'],
];

export const rlprPanel: MethodPanel = {
  summary: 'No verifier: reasoning is paid by how likely it makes the reference answer.',
  Fields: lazy(async () => ({ default: (await import('./Fields.tsx')).RlprFields })),
  sharedKeys: ['std_filter_beta'],

  figures: (config) => [...FIGURES, formatRate(config)],
  Charts: lazy(async () => ({ default: (await import('./Charts.tsx')).RlprCharts })),
  metrics: {
    eval_rlpr_raw: ['Held-out raw reward', "The reference's probability after the reasoning. Up is better."],
  },
  rewardNote: (config, sum) => `Reward = ${sum}${config.rlpr_repetition_penalty ? ', less 1 if repetitive' : ''}.`,
  compared: ['eval_accuracy', 'eval_rlpr_raw'],

  file: {
    what: 'file of labelled responses',
    claims: ({ name, hasKey }) =>
      /\.(jsonl|ndjson)$/i.test(name) && ['reference', 'responses', 'correct'].every(hasKey),
    receive: async (file) => (await import('./checking.ts')).receiveResponses(file),
  },
  check: {
    label: 'Rewards',
    Form: lazy(async () => ({ default: (await import('./RewardCheckForm.tsx')).RewardCheckForm })),
    Report: lazy(async () => ({ default: (await import('./RewardReport.tsx')).RewardCheckReport })),
  },
};
