import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { indices } from '../../../base/lists.ts';
import { Random } from '../../../base/random.ts';
import { decoded, unzipped } from '../../../base/testing.ts';
import { bytesOfFiles, fileFromBytes, folderFromBytes } from '../../../model/in-memory.ts';
import { refusalOf } from '../../../model/testing/refusal.ts';
import { briefRun, eventsOf } from '../testing.ts';
import type { CaseTable } from '../types.ts';
import { prepare } from './prepare.ts';
import { readCaseTable } from './read.ts';
import { TableRun } from './run.ts';
import type { TableSettings } from './settings.ts';
import { TableModel } from './table-model.ts';

const settings = { min_queries: 1 };

/** Labels that are noise. Each of the first eight rows is positive, and is there `copies` times. */
function oversampled(copies: number, seed = 1, idOf = (_row: number, original: number) => original): CaseTable {
  const random = new Random(seed);
  const originals = indices(80).map((row) => [
    ...indices(3).map(() => String(random.integer(10_000) / 8)),
    row < 8 ? '1' : '0',
  ]);
  const picks = random.shuffled(indices(80).flatMap((row) => indices(row < 8 ? copies : 1).map(() => row)));
  const rows = picks.map((original, row) => [`P${idOf(row, original)}`, ...originals[original]]);
  return { name: 'more.csv', columns: ['id', 'u', 'v', 'w', 'label'], rows };
}

describe('a split', () => {
  it('keeps the copies of a row on one side, whether or not their ids were copied too', async () => {
    const property = fc.asyncProperty(
      fc.integer({ min: 2, max: 12 }),
      fc.nat(),
      fc.boolean(),
      async (copies, seed, isRenumbered) => {
        const train = oversampled(copies, seed, isRenumbered ? (row) => row : undefined);
        const { heldOutTable, heldOut, encoder } = await prepare({ train, settings: { ...settings, seed } });
        const count = ({ rows }: CaseTable, like: readonly string[]): number =>
          rows.filter((row) => row.slice(1).join() === like.slice(1).join()).length;
        for (const row of heldOutTable.rows) expect(count(heldOutTable, row)).toBe(count(train, row));
        expect(new Set(heldOut.labels).size).toBe(2);
        expect(encoder.slots.map(({ name }) => name)).toEqual(['u', 'v', 'w']);
      },
    );
    await fc.assert(property, { seed: 4, numRuns: 20 });
  });

  it('takes the like rows of a few coded columns for different cases, and learns from each pattern', async () => {
    const rows = indices(200).map((row) => [String(row % 2), 'abc'[row % 3], String(Number(row % 7 < 2))]);
    const { heldOut, heldOutTable, notices } = await prepare({
      train: { name: 't', columns: ['p', 'q', 'label'], rows },
      settings,
    });
    expect([heldOut.count, new Set(heldOutTable.rows.map(([p, q]) => p + q)).size]).toEqual([40, 6]);
    expect(notices.join()).not.toContain('copies');
  });

  it('does not train on the rows of a held-out table', async () => {
    const train = oversampled(1);
    const shared = train.rows.slice(0, 3).map((row) => row.with(0, 'another id'));
    const heldOut = { ...train, name: 'test.csv', rows: [...oversampled(1, 2).rows, ...shared] };
    const prepared = await prepare({ train, heldOut, settings });
    expect([prepared.train.count, prepared.heldOut.count]).toEqual([77, 83]);
    expect(prepared.notices).toContain('more.csv: 3 of its rows are also in test.csv, and are not trained on.');
  });

  it('refuses a class that is one row over and over', async () => {
    const train = oversampled(1);
    const rows = train.rows.map((row) => (row[4] === '1' ? [row[0], '1', '2', '3', '1'] : row));
    expect(await refusalOf(() => prepare({ train: { ...train, rows }, settings }))).toContain(
      'copies aside, at most one row has "1"',
    );
  });
});

it('says why each column is left out, when none is left', async () => {
  const rows = indices(40).map((row) => ['north', row % 2 ? 'acute' : 'home', String(row % 2)]);
  expect(
    await refusalOf(() => prepare({ train: { name: 't.csv', columns: ['site', 'ward', 'label'], rows } })),
  ).toMatch(
    /^t.csv: every column but .*\n"site": It is the same.*\n"ward": .* tells "label" in every row.*\n.*name it in a slot/,
  );
});

it('knows its training rows by their cells, under any name and in any order', async () => {
  const train = oversampled(3);
  const run = await TableRun.open({ train, settings: briefRun(settings).settings });
  const model = await TableModel.load(folderFromBytes(await bytesOfFiles((await run.model()).save())));
  const renamed = {
    name: 'other.csv',
    columns: train.columns.toReversed(),
    rows: train.rows.map((row) => row.toReversed()),
  };
  expect(model.noticesOn(renamed)).toEqual([expect.stringContaining(`trained on ${run.trainRows} of these 96 rows`)]);
  expect([run.heldOut, oversampled(1, 2)].flatMap((table) => model.noticesOn(table))).toEqual([]);
});

/** stored-run.zip was written by a version that split by rows. Its table has copies, and no-break spaces in `fee`. */
describe('a stored run that was split by rows', async () => {
  const files = await unzipped(readFileSync(new URL('stored-run.zip', import.meta.url)));
  const expected = JSON.parse(decoded(files['expected.json'])) as {
    settings: TableSettings;
    heldOut: string[];
    probabilities: number[];
  };
  const inputs = {
    train: await readCaseTable(fileFromBytes('wards.csv', files['wards.csv'])),
    settings: expected.settings,
  };
  const probabilitiesBy = async (model: TableModel): Promise<number[]> =>
    (await model.score(inputs.train)).map(({ probability }) => probability);
  const probabilities = expected.probabilities.map((each): unknown => expect.closeTo(each, 6));

  it('goes on with that split, resume after resume, to the same model', async () => {
    const first = await TableRun.open(inputs, folderFromBytes(files));
    await eventsOf(first, 1);
    const second = await TableRun.open(inputs, folderFromBytes(await bytesOfFiles(await first.checkpoint())));
    await eventsOf(second);
    expect(second.heldOut.places).toEqual(expected.heldOut);
    expect(await probabilitiesBy(await second.model())).toEqual(probabilities);
    expect((await TableRun.open(inputs)).heldOut.places).not.toEqual(expected.heldOut);
  });

  it('has an export that scores as it did', async () => {
    const final = Object.entries(files).flatMap(([path, bytes]) =>
      path.startsWith('final/') ? [[path.slice(6), bytes] as const] : [],
    );
    expect(await probabilitiesBy(await TableModel.load(folderFromBytes(Object.fromEntries(final))))).toEqual(
      probabilities,
    );
  });
});
