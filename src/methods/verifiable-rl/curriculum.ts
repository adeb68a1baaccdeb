/** How many slots pretraining reveals, epoch by epoch. */
import { indices } from '../../base/lists.ts';
import type { Random } from '../../base/random.ts';
import { maskOf, type Mask } from './cases.ts';

export interface Phase {
  readonly min_k: number;
  readonly max_k: number;
  /** Its share of the epochs. */
  readonly frac: number;
}

export function defaultCurriculum(slotCount: number): Phase[] {
  return [
    { min_k: slotCount, max_k: slotCount, frac: 0.3 },
    { min_k: 2, max_k: Math.max(2, slotCount - 1), frac: 0.4 },
    { min_k: 1, max_k: Math.min(2, slotCount), frac: 0.3 },
  ];
}

export function phaseAt(curriculum: readonly Phase[], epoch: number, epochs: number): Phase {
  let reached = 0;
  return curriculum.find(({ frac }) => (reached += frac) >= epoch / epochs) ?? curriculum[curriculum.length - 1];
}

export function drawMask({ min_k, max_k }: Phase, slotCount: number, random: Random): Mask {
  const least = Math.min(Math.max(min_k, 1), slotCount);
  const most = Math.min(Math.max(max_k, least), slotCount);
  return maskOf(random.shuffled(indices(slotCount)).slice(0, least + random.integer(most - least + 1)));
}

/** What pretraining reveals of a case in an epoch. */
export function masksBy(
  curriculum: readonly Phase[],
  slotCount: number,
  epochs: number,
): (epoch: number, random: Random) => Mask {
  return (epoch, random) => drawMask(phaseAt(curriculum, epoch, epochs), slotCount, random);
}
