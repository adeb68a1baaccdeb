/** Generated rows that anyone can mark at a glance: four animals, to be put in order of size. */
import { Random } from '../../base/random.ts';
import type { GeneratedSplit, Row } from '../../data/dataset.ts';
import { splitOf } from './sums.ts';

/** Smallest first. */
export const ANIMALS = ['ant', 'bee', 'mouse', 'pigeon', 'cat', 'wolf', 'tiger', 'horse', 'elephant', 'whale'] as const;
export const SORT_REQUEST = 'Sort from smallest to largest:';

const STREAM = 0x5a3;
const NAMED = 4;

export const listOfAnimals = (sizes: readonly number[]): string => sizes.map((size) => ANIMALS[size]).join(', ');

/** Places in `ANIMALS`, as the row names them. The set decides the split, so held-out ones are never seen in another order. */
export function animalsNamed(split: GeneratedSplit, index: number): number[] {
  const random = new Random(STREAM, Number(split === 'train'), index);
  for (;;) {
    const sizes = random.shuffled([...ANIMALS.keys()]).slice(0, NAMED);
    if (splitOf(...sizes.toSorted((a, b) => a - b)) === split) return sizes;
  }
}

export function animalsRow(split: GeneratedSplit, index: number): Row {
  const sizes = animalsNamed(split, index);
  return {
    problem: `${SORT_REQUEST} ${listOfAnimals(sizes)}.`,
    answers: [listOfAnimals(sizes.toSorted((a, b) => a - b))],
  };
}
