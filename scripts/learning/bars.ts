/** What the methods' presets have to achieve on held-out prompts. Each function names the bars that were missed. */
import { totalVariation } from '../../src/methods/rosa/optimum.ts';
import { heldOut, missed, type FinishedRun } from './results.ts';

export const ANSWERS = ['answer_1', 'answer_2', 'answer_3'];
export const PREFERENCES = ['same_parity', 'opposite_parity'];
export const BANDS = ['length_0_to_69', 'length_70_to_104', 'length_105_to_144', 'length_145_up'];

/** The paper's Proposition 4.2, for weights 0.5, 0.3 and 0.2 and groups of 4. */
const OPTIMUM = [0.4355, 0.3307, 0.2338];
const PARITY_CHANCE = 1 / 32;

function massesOf({ end }: FinishedRun, rewards: readonly string[]): number[] {
  return rewards.map((name) => heldOut(end, `rosa_mass/${name}`));
}

export function grpoMisses({ seed, start, end }: FinishedRun): string[] {
  return missed({
    [`at seed ${seed}, accuracy rises by 0.2 or more`]: heldOut(end, 'accuracy') - heldOut(start, 'accuracy') >= 0.2,
  });
}

export function turnsMisses({ preset, seed, start, end }: FinishedRun, scrambled: FinishedRun): string[] {
  const gainOf = (scores: FinishedRun['end']): number => heldOut(scores, 'success') - heldOut(start, 'success');
  return missed({
    [`at seed ${seed}, ${preset} gains 0.25 or more of success`]: gainOf(end) >= 0.25,
    [`at seed ${seed}, ${preset} keeps less than 0.05 of that when scrambled`]: gainOf(scrambled.start) < 0.05,
  });
}

export function rlprMisses(rlpr: FinishedRun, rule: FinishedRun): string[] {
  const [gain, rulesGain] = [rlpr, rule].map(({ start, end }) => heldOut(end, 'accuracy') - heldOut(start, 'accuracy'));
  return missed({
    [`at seed ${rlpr.seed}, accuracy rises by 0.1 or more`]: gain >= 0.1,
    [`at seed ${rlpr.seed}, it gains 70% or more of what a rule does`]: gain >= 0.7 * rulesGain,
  });
}

export function answersMisses(rosa: FinishedRun, plain: FinishedRun): string[] {
  return missed({
    [`at seed ${rosa.seed}, ROSA ends within 0.05 of the optimum`]:
      totalVariation(massesOf(rosa, ANSWERS), OPTIMUM) <= 0.05,
    [`at seed ${plain.seed}, plain policy gradient puts 0.9 or more on one answer`]:
      Math.max(...massesOf(plain, ANSWERS)) >= 0.9,
  });
}

export function parityMisses(rosa: FinishedRun, plain: FinishedRun): string[] {
  return missed({
    "ROSA's pass@1 reaches 0.2 on each preference": massesOf(rosa, PREFERENCES).every((mass) => mass >= 0.2),
    'plain policy gradient stays below twice chance': massesOf(plain, PREFERENCES).every(
      (mass) => mass < 2 * PARITY_CHANCE,
    ),
  });
}

export function lengthsMisses(rosa: FinishedRun): string[] {
  return missed({ 'ROSA puts 0.1 or more in every length band': massesOf(rosa, BANDS).every((mass) => mass >= 0.1) });
}

export function evoPiMisses({ seed, start, end }: FinishedRun): string[] {
  const blind = heldOut(end, 'shuffled_images/accuracy') - heldOut(end, 'question_only_accuracy');
  return missed({
    [`at seed ${seed}, accuracy rises by 0.1 or more`]: heldOut(end, 'accuracy') - heldOut(start, 'accuracy') >= 0.1,
    [`at seed ${seed}, shuffled images bring it within 0.06 of the question alone`]: Math.abs(blind) <= 0.06,
  });
}
