import { formatFixed, formatPercent } from '../../format.ts';
import { formatCost } from '../../tables/costs.ts';
import { twoDecimals, type Figure } from '../HeldOutSummary.tsx';

export const VERIFIABLE_RL_FIGURES: readonly Figure[] = [
  ['eval_f05', 'F0.5', 'higher', formatFixed, 'Precision and recall together, with more weight on precision.'],
  ['eval_precision', 'Precision', 'higher', formatPercent, 'Positive calls that were right.'],
  ['eval_recall', 'Recall', 'higher', formatPercent, 'Positive rows that were found.'],
  ['eval_mean_cost', 'Cost a row', 'lower', formatCost, 'Of the slots that it revealed.'],
  ['eval_mean_slots', 'Slots a row', 'lower', twoDecimals, 'Revealed before it stopped.'],
  ['eval_ece', 'ECE', 'lower', formatFixed, 'The gap between its probabilities and what happened.'],
];
