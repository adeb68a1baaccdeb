/** The prompts of the parity task: three numbers below 20. */
import { indices } from '../../base/lists.ts';
import { Random } from '../../base/random.ts';
import type { GeneratedSplit, Row } from '../../data/dataset.ts';

export const PARITY_NUMBERS = indices(20);
/** In each split. */
export const PARITY_ROWS = 512;

const BASE = PARITY_NUMBERS.length;
const STREAM = 0x9a7;
let order: readonly number[] | undefined;

/** No prompt comes twice. The reference answer names the last number's parity, for the reader: the rewards work it out. */
export function parityRow(split: GeneratedSplit, index: number): Row {
  order ??= new Random(STREAM).shuffled(indices(BASE ** 3));
  const code = order[split === 'train' ? index : PARITY_ROWS + index];
  const numbers = [2, 1, 0].map((place) => Math.floor(code / BASE ** place) % BASE);
  return { problem: numbers.join(' '), answers: [numbers[2] % 2 === 0 ? 'even' : 'odd'] };
}
