import { lazy } from 'react';
import { modelFor } from '../../../methods/evo-pi/config.ts';
import type { TrainConfig } from '../../../methods/registry.ts';
import { formatPercent } from '../../format.ts';
import { formatRate, type Figure, type MethodPanel } from '../panel.ts';

function figures(config: TrainConfig): readonly Figure[] {
  const shuffled: Figure = [
    'eval_shuffled_images/accuracy',
    'Images shuffled',
    'lower',
    formatPercent,
    "Accuracy with another prompt's image.",
  ];
  return [
    ['eval_accuracy', 'Accuracy', 'higher', formatPercent, 'Answers that match the reference.'],
    ...(config.eval_shuffled_images ? [shuffled] : []),
    [
      'eval_question_only_accuracy',
      'Question only',
      'lower',
      formatPercent,
      "The commonest training answer's accuracy.",
    ],
    formatRate(config),
  ];
}

export const evoPiPanel: MethodPanel = {
  summary: 'Reasoning about images, judged by principles that evolve with its failures.',
  Fields: lazy(async () => ({ default: (await import('./Fields.tsx')).EvoPiFields })),

  figures,
  Charts: lazy(async () => ({ default: (await import('./Charts.tsx')).EvoPiCharts })),
  Question: lazy(async () => ({ default: (await import('./BankCard.tsx')).Review })),
  compared: ['eval_accuracy'],
  resumeOption: (config) =>
    modelFor(config, 'editor') && { label: 'Go on evolving the principles', otherwise: { evo_mode: 'fixed' } },

  file: {
    what: 'file of principles',
    claims: ({ name, hasKey, isKnown }) => !isKnown && (hasKey('principles') || /principles.*\.json$/i.test(name)),
    receive: async (file) => (await import('./Fields.tsx')).receivePrinciples(file),
  },
};
