import type { TrainConfig } from '../../../methods/registry.ts';
import { formatFixed, formatPercent } from '../../format.ts';
import { twoDecimals, type Figure } from '../HeldOutSummary.tsx';

export function rosaFigures({ rosa_rewards: rewards, num_generations_eval: samples }: TrainConfig): Figure[] {
  const k = 2 ** Math.floor(Math.log2(samples));
  const passAt = (tries: number): Figure => [
    `eval_rosa_pass@${tries}`,
    `Pass@${tries}`,
    'higher',
    formatPercent,
    `Cases with a right answer among ${tries} ${tries === 1 ? 'sample' : 'samples'}.`,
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
