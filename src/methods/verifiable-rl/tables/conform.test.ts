import Papa from 'papaparse';
import { describe, expect, it } from 'vitest';
import { indices } from '../../../base/lists.ts';
import { memoryFile } from '../../../data/testing.ts';
import { refusalOf } from '../../../model/testing/refusal.ts';
import { briefRun, eventsOf } from '../testing.ts';
import type { CaseTable } from '../types.ts';
import { prepare } from './prepare.ts';
import { readCaseTable } from './read.ts';
import { TableRun } from './run.ts';

const PLAIN = {
  member: (row: number) => (row % 3 ? 'no' : 'yes'),
  insured: (row: number) => String(row % 2),
  region: (row: number) => ['coast', 'hills', 'plain'][row % 3],
  debt: (row: number) => String(400 + ((row * 7919) % 50_000)),
  year: (row: number) => String(2010 + (row % 11)),
  label: (row: number) => String(Number(row % 5 < 2)),
};
type Columns = Partial<typeof PLAIN>;

function loans(columns: Columns = {}, { from = 500, count = 40, delimiter = ',' } = {}): Promise<CaseTable> {
  const cells = Object.values({ ...PLAIN, ...columns });
  const rows = indices(count).map((row) => cells.map((cellOf) => cellOf(from + row)));
  return readCaseTable(memoryFile('loans.csv', Papa.unparse([Object.keys(PLAIN), ...rows], { delimiter })));
}

const grouped = (mark: string): Columns => ({ debt: (row) => PLAIN.debt(row).replace(/\B(?=\d{3}$)/, mark) });

const train = await loans({}, { from: 0, count: 120 });
const { settings } = briefRun({ max_updates: 1, predict_min_queries: 5 });
const run = await TableRun.open({ train, settings });
await eventsOf(run);
const model = await run.model();

describe('a table that is written in another way', () => {
  it.each<[string, Columns, string]>([
    ['Y and N', { member: (row) => (row % 3 ? 'N' : 'Y') }, ','],
    ['1 and 0 for yes and no', { member: (row) => (row % 3 ? '0' : '1') }, ','],
    ['TRUE and FALSE for 1 and 0', { insured: (row) => (row % 2 ? 'TRUE' : 'FALSE') }, ','],
    ['points for thousands', grouped('.'), ';'],
    ['commas for thousands', grouped(','), ';'],
    ['no-break spaces', grouped('\u00A0'), ';'],
    ['thin spaces', grouped('\u2009'), ','],
    ['apostrophes', grouped('’'), ';'],
  ])('scores the same with %s, in forty rows or in one', async (_, columns, delimiter) => {
    for (const count of [40, 1]) {
      const table = await loans(columns, { delimiter, count });
      expect(await model.score(table)).toEqual(await model.score(await loans({}, { count })));
    }
  });

  it('says how it read a column, and hands the cells back as they were', async () => {
    const table = await loans({ ...grouped('.'), label: () => '-007' }, { delimiter: ';', count: 1 });
    expect(model.noticesOn(table)).toEqual([
      'loans.csv: in "debt", "9.900" is read as "9900", to match the training rows.',
    ]);
    expect(await model.scoreAsCsv(table)).toContain('\r\nno,0,plain,9.900,2015,-007,');
  });

  it('trains the same', async () => {
    const { encoder } = await prepare({ train, settings });
    for (const mark of ['.', '\u00A0']) {
      const other = await loans(grouped(mark), { from: 0, count: 120, delimiter: ';' });
      expect((await prepare({ train: other, settings })).encoder).toEqual(encoder);
    }
  });

  it('may be typed', async () => {
    expect(await model.next({ debt: '12\u00A0500', member: 'Y' })).toEqual(
      await model.next({ debt: '12500', member: 'yes' }),
    );
  });
});

describe('a column that means something else', () => {
  it.each<[Columns, string]>([
    [{ member: (row) => (row % 3 ? 'nein' : 'ja') }, 'line 2: "member" has "nein", "ja" in 40 of 40 rows'],
    [{ member: (row) => (row % 3 ? 'M' : 'F') }, '"member" has "M", "F"'],
    [{ region: (row) => ['coast', 'hills', 'plains'][row % 3] }, '"region" has "plains" in 14 of 40'],
    [{ insured: (row) => String(1 + (row % 2)) }, '"insured" has "2"'],
    [{ debt: (row) => (Number(PLAIN.debt(row)) / 1000).toFixed(1) }, '"debt" runs from'],
    [{ debt: (row) => `${PLAIN.debt(row)}00` }, '"debt" runs from'],
    [{ year: (row) => PLAIN.year(row).slice(2) }, '"year" runs from 10 to 20, and in training from 2010 to 2020'],
  ])('is refused by name, in scoring and as held-out rows (%#)', async (columns, message) => {
    const table = await loans(columns);
    expect(await refusalOf(() => model.score(table))).toContain(message);
    expect(await refusalOf(() => model.evaluate(table))).toContain(message);
    expect(await refusalOf(() => prepare({ train, heldOut: table, settings }))).toContain(message);
  });

  it('is not one with a rare new value, a later year or an outlier', async () => {
    const table = await loans({
      region: (row) => (row === 503 ? 'island' : 'coast'),
      year: () => '2024',
      debt: (row) => (row === 501 ? '9000000' : PLAIN.debt(row)),
    });
    expect(await model.score(table)).toHaveLength(40);
    expect(model.noticesOn(table)).toEqual([expect.stringContaining('line 5: "region" has "island" in 1 of 40 rows')]);
  });

  it('is not one whose values were as often new in training', async () => {
    const towns = { region: (row: number) => (row % 3 ? 'capital' : `town-${row}`) };
    const inputs = { train: await loans(towns, { from: 0, count: 60 }), heldOut: await loans(towns), settings };
    expect((await prepare(inputs)).heldOut.count).toBe(40);
  });
});
