/** The data sets that `starter` and `starter:NAME` mean. Their rows are made on demand, and are the same for every seed. */
import type { StarterData } from '../../base/starters.ts';
import type { Dataset, GeneratedSplit, Row, Splits } from '../../data/dataset.ts';
import { animalsRow } from './animals.ts';
import { arithmeticRow, LARGEST_TERM, questionOf } from './arithmetic.ts';
import { clinicCase } from './clinic.ts';
import { kindsRow } from './kinds.ts';
import { notesRow } from './notes.ts';
import { PARITY_ROWS, parityRow } from './parity.ts';
import { scanCase, scanImage } from './scans.ts';
import { fruitRow, sumRow } from './sums.ts';

interface Generator {
  readonly size: number;
  readonly row: (split: GeneratedSplit, index: number) => Row;
  readonly image?: Dataset['image'];
}

const USUAL_SIZE = 4096;

const GENERATORS: Readonly<Record<StarterData, Generator>> = {
  starter: { size: USUAL_SIZE, row: clinicCase },
  'starter:animals': { size: USUAL_SIZE, row: animalsRow },
  'starter:notes': { size: USUAL_SIZE, row: notesRow },
  'starter:kinds': { size: USUAL_SIZE, row: kindsRow },
  'starter:sums': {
    size: USUAL_SIZE,
    row: (split, index) => {
      const { problem, answers } = sumRow(split, index);
      return { problem, answers };
    },
  },
  'starter:fruit': { size: USUAL_SIZE, row: fruitRow },
  'starter:parity': { size: PARITY_ROWS, row: parityRow },
  'starter:scans': { size: USUAL_SIZE, row: (split, index) => scanCase(split, index).row, image: scanImage },
  'starter:arithmetic': {
    size: USUAL_SIZE,
    row: (split, index) => arithmeticRow(questionOf(split, index, '+', LARGEST_TERM)),
  },
  'starter:products': { size: USUAL_SIZE, row: (split, index) => arithmeticRow(questionOf(split, index, '*', 99)) },
  'starter:episodes': {
    size: USUAL_SIZE,
    row(split, index) {
      const episode = index + (split === 'train' ? 1 : USUAL_SIZE + 1);
      return { problem: `Episode ${episode}`, answers: [], columns: { episode } };
    },
  },
};

/** No more rows are held out than are trained on, so that asking for "all of them" has an end. */
export function generatedSplits(name: StarterData, heldOutSize: number): Splits {
  const { size, row, image } = GENERATORS[name];
  const dataset = (split: GeneratedSplit, wanted: number): Dataset => ({
    name: `${name} (${split})`,
    size: Math.min(wanted, size),
    image,
    rows: (indices) => Promise.resolve(indices.map((index) => row(split, index))),
  });
  return { train: dataset('train', size), heldOut: dataset('held-out', heldOutSize) };
}
