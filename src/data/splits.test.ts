import fc from 'fast-check';
import { expect, it } from 'vitest';
import { datasetOf, scan, type Dataset } from './dataset.ts';
import { holdOut, overlapNotice } from './splits.ts';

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

it('keeps the copies of a prompt on one side, however they are typed', async () => {
  const typings = [(text: string) => text, (text: string) => text.toUpperCase(), (text: string) => ` ${text} ?\n`];
  await fc.assert(
    fc.asyncProperty(fc.array(fc.nat(30), { minLength: 5, size: 'medium' }), fc.nat(), async (cases, seed) => {
      fc.pre(new Set(cases).size > 1);
      const rows = cases.map((id, row) => ({ problem: typings[row % 3](`rash on day ${id}`), answers: [`${id}`] }));
      const splits = await holdOut(datasetOf('rows', rows), 10, seed);
      const sides = new Map<string, Dataset>();
      for (const side of [splits.train, splits.heldOut]) {
        expect(side.size).toBeGreaterThan(0);
        for await (const { answers } of scan(side)) {
          expect(sides.get(answers[0]) ?? side).toBe(side);
          sides.set(answers[0], side);
        }
      }
      expect(splits.train.size + splits.heldOut.size).toBe(rows.length);
    }),
    { seed: 1 },
  );
});

it('still holds rows out of one prompt that is repeated, and says that it is trained on', async () => {
  const splits = await holdOut(datasetOf('rows', Array(20).fill({ problem: 'Pick one', answers: ['a'] })), 3, 1);
  expect(splits.heldOut.size).toBe(3);
  expect(await overlapNotice(splits)).toContain('1 of 1 held-out prompts');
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
