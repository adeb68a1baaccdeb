import { lazy } from 'react';
import type { TrainConfig } from '../../../methods/registry.ts';
import { formatFixed, formatPercent, twoDecimals } from '../../format.ts';
import { formatRate, type Figure, type MethodPanel } from '../panel.ts';
import { startAgainst } from './weights.ts';

function figures({ rosa_rewards: rewards, num_generations_eval: samples }: TrainConfig): Figure[] {
  const k = 2 ** Math.floor(Math.log2(samples));
  const passAt = (tries: number): Figure => [
    `eval_rosa_pass@${tries}`,
    `Pass@${tries}`,
    'higher',
    formatPercent,
    `Prompts with a right answer among ${tries} ${tries === 1 ? 'sample' : 'samples'}.`,
  ];
  const distance: Figure = [
    'eval_rosa_distance',
    'From the optimum',
    'lower',
    formatFixed,
    "The total variation between the policy's mass and the computed optimum.",
  ];
  return [
    ['eval_reward', 'Objective', 'higher', twoDecimals, "A set's value under each reward, weighted."],
    ...(rewards === 'answers' || rewards === 'lengths' ? [distance] : []),
    ...[...new Set([1, k])].map(passAt),
  ];
}

export const rosaPanel: MethodPanel = {
  summary: 'One policy that stays diverse, by serving several rewards that disagree.',
  Fields: lazy(async () => ({ default: (await import('./Fields.tsx')).RosaFields })),
  sharedKeys: ['entropy_coef'],
  hasCandidates: true,

  figures: (config) => [...figures(config), formatRate(config)],
  startAgainst,
  Charts: lazy(async () => ({ default: (await import('./Charts.tsx')).RosaCharts })),
  metrics: {
    'eval_rosa_pass@1': ['Held-out pass@1', 'Samples that give a right answer. Up is better.'],
    eval_rosa_distance: ['Distance from the optimum', "In total variation, from each run's own. Lower is better."],
  },
  hints: { rewards: 'Unweighted batch means. They may compete.' },
  rewardNote: () => "Reward is the weighted mean. Advantages follow the objective, over the prompt's whole set.",
  Stages: lazy(async () => ({ default: (await import('./Charts.tsx')).RosaStages })),
  compared: ['eval_rosa_pass@1', 'eval_rosa_distance'],
};
