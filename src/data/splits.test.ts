import fc from 'fast-check';
import { expect, it } from 'vitest';
import { datasetOf, scan, type Dataset } from './dataset.ts';
import { holdOut, overlapNotice, splitsOf } from './splits.ts';

const numbered = (size: number): Dataset =>
  datasetOf(
    'numbered',
    Array.from({ length: size }, (_, index) => ({ problem: String(index), answers: ['a'] })),
  );

async function numbersIn(dataset: Dataset): Promise<number[]> {
  const numbers: number[] = [];
  for await (const row of scan(dataset)) numbers.push(Number(row.problem));
  return numbers;
}

it('puts every row in exactly one part, and holds out a fifth at most', async () => {
  await fc.assert(
    fc.asyncProperty(fc.nat(300), fc.nat(100), fc.nat(), async (rows, size, seed) => {
      const { train, heldOut } = await holdOut(numbered(rows), size, seed);
      expect(heldOut.size).toBe(Math.min(size, Math.floor(rows / 5)));
      const both = [...(await numbersIn(train)), ...(await numbersIn(heldOut))];
      expect(both.sort((a, b) => a - b)).toEqual(await numbersIn(numbered(rows)));
    }),
    { seed: 1 },
  );
});

it('lets the seed alone choose the rows', async () => {
  const chosen = async (seed: number): Promise<number[]> =>
    numbersIn((await holdOut(numbered(1000), 10, seed)).heldOut);
  expect(await chosen(1)).toEqual(await chosen(1));
  expect(await chosen(1)).not.toEqual(await chosen(2));
});

it('trains on every row when there is a test split, and scores on its first rows', async () => {
  const { train, heldOut } = await splitsOf({ eval_sample_size: 3, seed: 1 }, numbered(50), numbered(10));
  expect(train.size).toBe(50);
  expect(await numbersIn(heldOut)).toEqual([0, 1, 2]);
});

it('trains on no held-out image, wherever in its row it stands', async () => {
  const rows = Array.from({ length: 90 }, (_, row) => ({
    problem: `${row}`,
    answers: ['a'],
    images: [`own ${row}`, `shared ${row % 30}`],
  }));
  const splits = await holdOut(datasetOf('rows', rows, new Map([['own 0', new Uint8Array()]])), 12, 1);
  expect(splits.heldOut.size).toBe(12);
  expect(await overlapNotice(splits)).toBeUndefined();
  const part = (first: number): Dataset => datasetOf('part', rows.slice(first, first + 30));
  expect(await overlapNotice({ train: part(0), heldOut: part(30) })).toContain('30 of 60');
});
