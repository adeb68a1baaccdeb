import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import type { FileMetaData } from 'hyparquet';
import { parquetWriteBuffer, type ColumnSource, type ParquetWriteOptions } from 'hyparquet-writer';
import { expect, it } from 'vitest';
import type { ByteSource } from '../base/bytes.ts';
import { leafReadings } from './parquet-values.ts';
import { allRows, memoryFile, readFully } from './testing.ts';

const parquet = (columnData: ColumnSource[], options: Partial<ParquetWriteOptions> = {}): ByteSource =>
  memoryFile('cases.parquet', parquetWriteBuffer({ ...options, columnData }));

const PROBLEMS = Array.from({ length: 10 }, (_, index) => `Case é${index}`);
const ANSWERS = PROBLEMS.map((_, index) => [`a${index}`, 'b']);
const COLUMNS = [
  { name: 'Problem', data: PROBLEMS },
  { name: 'answers', data: ANSWERS },
];

it.each(['SNAPPY', 'GZIP', 'UNCOMPRESSED'] as const)('reads %s row groups in order', async (codec) => {
  const fractions: number[] = [];
  const file = parquet(COLUMNS, { rowGroupSize: 4, codec, compressors: { GZIP: (bytes) => gzipSync(bytes) } });
  const rows = await allRows(file, { onProgress: (fraction) => fractions.push(fraction) });
  expect(rows).toEqual(PROBLEMS.map((problem, index) => ({ problem, answers: ANSWERS[index] })));
  expect([...new Set(fractions)]).toEqual([0.4, 0.8, 1]);
});

it.each<[ColumnSource, string]>([
  [{ name: 'answer', data: [12345678901234567n], type: 'INT64' }, '12345678901234567'],
  [{ name: 'answer', data: [0.1], type: 'FLOAT' }, '0.1'],
  [{ name: 'answer', data: [0.123456789012], type: 'DOUBLE' }, '0.123456789012'],
])('gives a number as it was written (%#)', async (column, answer) => {
  expect(await allRows(parquet([{ name: 'question', data: ['q'] }, column]))).toEqual([
    { problem: 'q', answers: [answer] },
  ]);
});

/** Written by python/make_parquet_fixture.py. */
const fixtureBytes = (name: string): Buffer =>
  readFileSync(new URL(`../../python/fixtures/parquet/${name}.parquet`, import.meta.url));
const fixture = (name: string): ByteSource => memoryFile(`${name}.parquet`, fixtureBytes(name));
const referencesIn = async (name: string, column: string, version?: 1): Promise<string[]> =>
  (await readFully(fixture(name), { mapping: { answers: [column] }, version })).rows.flatMap(({ answers }) => answers);

it.each([
  ['time_ms', '07:45:00'],
  ['time_ns', '23:05:01.25'],
  ['date', '1969-07-20'],
  ['naive', '1961-04-12T06:07:00.000005'],
  ['midnight', '2021-03-04'],
  ['utc', '2021-03-04T22:15:00Z'],
  ['kolkata', '2021-03-05T03:45:00+05:30'],
  ['offsets', '2021-03-04T18:45:00-03:30'],
  ['seconds', '26:00:03'],
  ['negative', '-00:00:01.5'],
  ['half', '0.3'],
  ['single', '1.2345678'],
  ['price', '-0.5'],
  ['exact', '12345678901234567890.123'],
  ['unsigned', '18446744073709551615'],
  ['flag', 'true'],
  ['uuid', '00000000-0000-0000-0000-0000000000ff'],
  ['category', 'Rash'],
])("reads pyarrow's %s as %s", async (column, reference) => {
  expect(await referencesIn('types', column)).toEqual([reference]);
});

it("reads Spark's timestamps and DuckDB's intervals, and takes no bytes for text", async () => {
  expect(await referencesIn('int96', 'naive')).toEqual(['1961-04-12T06:07:00.000005']);
  const element = { name: 'stay', type: 'FIXED_LEN_BYTE_ARRAY', converted_type: 'INTERVAL' } as const;
  const [interval] = leafReadings({} as FileMetaData, [{ element, path: ['stay'], children: [], count: 1 }]);
  expect(interval?.convert(new Uint8Array(Uint32Array.of(1, 3, 90_000).buffer))).toBe('1 month 3 days 00:01:30');
  await expect(allRows(fixture('types'), { mapping: { answers: ['binary'] } })).rejects.toThrow('holds a file');
});

it('gives class labels their names, at any depth, and an unlabelled row none', async () => {
  expect(await readFully(fixture('labels'))).toMatchObject({
    rows: [{ answers: ['Fracture'] }],
    bad: ['row 2: "answer" is empty.'],
  });
  expect(await referencesIn('labels', 'tags')).toEqual(['Fracture', 'Sprain', 'Sprain']);
  expect(await referencesIn('labels', 'note.label')).toEqual(['Sprain', 'Fracture']);
  expect(await referencesIn('labels', 'note.seen')).toEqual(['1', '0']);
});

it('keeps the values of a run that began under the first rules', async () => {
  expect(await referencesIn('labels', 'answer', 1)).toEqual(['1', '-1']);
  const references = await Promise.all(
    ['time_ms', 'kolkata', 'single'].map((column) => referencesIn('types', column, 1)),
  );
  expect(references.flat()).toEqual(['27900000', '2021-03-04T22:15:00.000Z', '1.234568']);
});

it('refuses a page whose checksum is wrong', async () => {
  const bytes = fixtureBytes('types');
  bytes.write('C', bytes.indexOf('Rash'));
  await expect(allRows(memoryFile('types.parquet', bytes))).rejects.toThrow("a page's checksum is wrong");
});

it('names the row that is bad, counting across row groups', async () => {
  const problems = PROBLEMS.map((problem, index) => (index === 6 ? null : problem));
  const file = parquet([{ name: 'problem', data: problems }, COLUMNS[1]], { rowGroupSize: 4 });
  await expect(allRows(file)).rejects.toThrow('cases.parquet, row 7: "problem" is empty.');
});

it('lists the columns of a file that has no answers', async () => {
  const file = parquet([COLUMNS[0], { name: 'label', data: PROBLEMS }]);
  await expect(allRows(file)).rejects.toThrow(/which column holds the right answers.*"Problem", "label"/);
});

it('refuses a file that is cut short', async () => {
  const whole = parquet(COLUMNS);
  await expect(allRows({ ...whole, size: whole.size - 9 })).rejects.toThrow(/^cases\.parquet: .*cut short/);
});
