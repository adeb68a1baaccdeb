import type { TrainConfig } from '../../../methods/registry.ts';
import { formatPercent } from '../../format.ts';
import type { Figure } from '../HeldOutSummary.tsx';

export const SHUFFLED = 'eval_shuffled_images/accuracy';

export function evoPiFigures(config: TrainConfig): readonly Figure[] {
  const shuffled: Figure = [SHUFFLED, 'Images shuffled', 'lower', formatPercent, "Accuracy with another case's image."];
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
  ];
}
