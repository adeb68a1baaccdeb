/** Training and held-out rows, as views of data sets: nothing is copied. */
import { Random } from '../base/random.ts';
import { scan, type Dataset, type Splits } from './dataset.ts';

/** A small file keeps most of its rows for training, whatever size is asked for. */
const MAX_HELD_OUT_SHARE = 0.2;
/** Names the random stream, apart from the loop's. */
const HOLD_OUT_STREAM = 0x401d;

function view(dataset: Dataset, size: number, indexOf: (position: number) => number): Dataset {
  return { name: dataset.name, size, image: dataset.image, rows: (positions) => dataset.rows(positions.map(indexOf)) };
}

export function firstRows(dataset: Dataset, count: number): Dataset {
  return view(dataset, Math.min(count, dataset.size), (position) => position);
}

export function heldOutCount(rows: number, wanted: number): number {
  return Math.min(wanted, Math.floor(rows * MAX_HELD_OUT_SHARE));
}

/** For each row, the rows that it shares an image with, directly or through others. */
async function rowsByImage(dataset: Dataset): Promise<number[][]> {
  const firstWith = new Map<string, number>();
  const fellows: number[][] = [];
  for await (const { images = [] } of scan(dataset)) {
    const row = fellows.push([fellows.length]) - 1;
    for (const id of images) {
      if (!firstWith.has(id)) firstWith.set(id, row);
      const [small, large] = [fellows[row], fellows[firstWith.get(id)!]].sort((a, b) => a.length - b.length);
      if (small !== large) for (const each of small) (fellows[each] = large).push(each);
    }
  }
  return fellows;
}

/**
 * Sets `size` random rows aside, or a fifth of them all if that is fewer. Both parts keep the file's order. Questions about
 * one image stay together, which may add a few, unless they are most of the rows.
 */
export async function holdOut(dataset: Dataset, size: number, seed: number): Promise<Splits> {
  const count = heldOutCount(dataset.size, size);
  const random = new Random(seed, HOLD_OUT_STREAM);
  const chosen = new Set<number>();
  const fellows = dataset.image && count > 0 ? await rowsByImage(dataset) : [];
  while (chosen.size < count) {
    const index = random.integer(dataset.size);
    const together = fellows.at(index) ?? [index];
    for (const each of together.length > dataset.size / 2 ? [index] : together) chosen.add(each);
  }
  const heldOut = Uint32Array.from(chosen).sort();
  const train = new Uint32Array(dataset.size).map((_, index) => index).filter((index) => !chosen.has(index));
  return {
    train: view(dataset, train.length, (position) => train[position]),
    heldOut: view(dataset, heldOut.length, (position) => heldOut[position]),
  };
}

/** Says so if held-out cases are also trained on, which would flatter their scores. */
export async function overlapNotice({ train, heldOut }: Splits): Promise<string | undefined> {
  const unseen = new Set<string>();
  for await (const { problem, images } of scan(heldOut)) for (const key of images ?? [problem]) unseen.add(key);
  const cases = unseen.size;
  if (cases === 0) return undefined;
  for await (const { problem, images } of scan(train)) for (const key of images ?? [problem]) unseen.delete(key);
  if (unseen.size === cases) return undefined;
  const what = heldOut.image ? 'images' : 'cases';
  return `${heldOut.name}: ${cases - unseen.size} of ${cases} held-out ${what} are also training ${what}, which flatters their scores.`;
}

/** What a run trains and is scored on: the first rows of `test` where there is one, else rows set aside from `train`. */
export async function splitsOf(
  config: { readonly eval_sample_size: number; readonly seed: number },
  train: Dataset,
  test?: Dataset,
): Promise<Splits> {
  return test
    ? { train, heldOut: firstRows(test, config.eval_sample_size) }
    : holdOut(train, config.eval_sample_size, config.seed);
}
