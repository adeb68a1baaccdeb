import { beforeEach, expect, test } from 'vitest';
import { recordOf, shortCellsOf, type Row } from '../data/dataset.ts';
import type { ImageAccess } from '../data/images.ts';
import { DataSummariser } from '../tasks/tagged/data-summary.ts';
import { MIGRATIONS, openDatabase, type Database } from './database.ts';
import {
  featureCache,
  findImage,
  listDatasets,
  openDataset,
  storeDataset,
  updateDataset,
  type StoredDataset,
} from './datasets.ts';
import { deleteAbandonedEntries, deleteEntry, listEntries } from './entries.ts';
import { installEmptyStorage, openNamed, storeRows, streamOf } from './testing.ts';

const NAME = 'rows.jsonl';
const rowsOf = (count: number): Row[] =>
  Array.from({ length: count }, (_, i) => ({ problem: `p${i}`, answers: ['a'] }));

let database: Database;
const records = async (): Promise<number> =>
  (await database.count('entries')) + (await database.count('parts')) + (await database.count('datasetReports'));

beforeEach(async () => {
  installEmptyStorage();
  database = await openDatabase();
});

test.each([1, 127, 128, 129, 300])('%i rows come back by position, in any order', async (count) => {
  const rows = rowsOf(count);
  await storeRows(database, NAME, streamOf(rows));
  const dataset = await openNamed(database, NAME);
  const indices = [...rows.keys(), 0].reverse();
  expect(dataset?.size).toBe(count);
  expect(await dataset?.rows(indices)).toEqual(indices.map((index) => rows[index]));
});

test('a name goes to the last file that was added under it, and the same file is not kept twice', async () => {
  for (const count of [1, 2, 2, 3]) await storeRows(database, NAME, streamOf(rowsOf(count)));
  expect((await listEntries(database, 'dataset')).map(({ name, length }) => [name, length])).toEqual([
    ['rows (old).jsonl', 1],
    ['rows (old) (2).jsonl', 2],
    ['rows.jsonl', 3],
  ]);
});

test.each([
  [streamOf(rowsOf(400), new Error('line 401 is bad')), 'line 401 is bad'],
  [streamOf(rowsOf(400), new DOMException('', 'QuotaExceededError')), "rows.jsonl: this browser's storage is full"],
  [streamOf<Row>([]), 'rows.jsonl: the file has no rows'],
])('a failed import leaves nothing behind (%#)', async (rows, message) => {
  await expect(storeRows(database, NAME, rows)).rejects.toThrow(message);
  expect(await records()).toBe(0);
});

test('an import under way is neither listed nor swept up', async () => {
  async function* rows(): AsyncGenerator<Row> {
    yield* rowsOf(200);
    await deleteAbandonedEntries(database);
    expect(await listEntries(database, 'dataset')).toEqual([]);
    yield* rowsOf(1);
  }
  await storeRows(database, NAME, rows());
  expect(await (await openNamed(database, NAME))?.rows([5])).toEqual([rowsOf(6)[5]]);
});

test("a closed tab's half-written entry is swept up, and nothing else", async () => {
  await storeRows(database, NAME, streamOf(rowsOf(200)));
  const before = await records();
  const { id } = await storeRows(database, 'other.jsonl', streamOf(rowsOf(200)));
  await database.put('entries', { ...(await database.get('entries', id))!, complete: false });
  await deleteAbandonedEntries(database);
  expect(await records()).toBe(before);
  expect((await openNamed(database, NAME))?.size).toBe(200);
});

test('reading a data set that another tab has deleted says so', async () => {
  const { id } = await storeRows(database, NAME, streamOf(rowsOf(3)));
  const dataset = await openNamed(database, NAME);
  await deleteEntry(database, id);
  await expect(dataset?.rows([0])).rejects.toThrow('rows.jsonl: the data set was deleted');
  expect(await records()).toBe(0);
});

test('a pairing goes with its test rows', async () => {
  const train = await storeRows(database, 'train.csv', streamOf(rowsOf(3)));
  const { id } = await storeRows(database, 'test.csv', streamOf(rowsOf(2)));
  await updateDataset(database, train.id, { testId: id });
  expect((await listDatasets(database)).map(({ testId }) => testId)).toEqual([id, undefined]);
  await deleteEntry(database, id);
  expect((await listDatasets(database)).map(({ testId }) => testId)).toEqual([undefined]);
});

test("a row's columns and chat come back whole, and its text is stored once", async () => {
  const problem = 'A long text. '.repeat(100);
  const messages = [{ role: 'user', content: problem }] as const;
  const row = {
    problem,
    answers: [],
    messages,
    columns: { prompt: messages, words: 12, note: null, copies: [problem] },
  };
  const { bytes, unanswered } = await storeRows(database, NAME, streamOf([row]));
  expect(await (await openNamed(database, NAME))?.rows([0])).toStrictEqual([row]);
  expect(bytes).toBeLessThan(1.2 * problem.length);
  expect(unanswered).toBe(1);
});

test('rows that were stored with only their short cells have those as columns', async () => {
  const { id } = await storeRows(database, NAME, streamOf(rowsOf(2)));
  const messages = [{ role: 'user', content: 'q' }];
  const plain = { problem: 'q', answers: ['a'] };
  await database.put('parts', [{ ...plain, extra: { id: '7' }, messages }, plain], [id, 0]);
  const rows = await (await openNamed(database, NAME))!.rows([0, 1]);
  expect(rows.map(recordOf)).toEqual([{ ...plain, id: '7' }, plain]);
  expect(rows.map(shortCellsOf)).toEqual([{ id: '7' }, undefined]);
  expect(rows[0].messages).toEqual(messages);
});

const BYTES = Uint8Array.of(1, 2, 3);

function storeWithImage(database: Database, name: string): Promise<StoredDataset> {
  async function* rows(keep: ImageAccess['keep']): AsyncGenerator<Row> {
    await keep?.('abc', BYTES);
    yield { problem: 'q', answers: ['a'], images: ['abc'] };
  }
  return storeDataset(database, {
    name,
    rows,
    describe: () => ({ summary: new DataSummariser().result(), notices: [], badRows: [], badRowCount: 0 }),
  });
}

test('version 4 keeps its data, and an image and its features stay until the last data set that has it goes', async () => {
  installEmptyStorage();
  const old = { problem: 'cough', answers: ['Croup'] };
  await storeRows(await openDatabase(MIGRATIONS.slice(0, 4)), 'old.jsonl', streamOf([old]));
  const database = await openDatabase();
  expect(await (await openNamed(database, 'old.jsonl')).rows([0])).toEqual([old]);

  const [first, second] = [await storeWithImage(database, 'a.csv'), await storeWithImage(database, 'b.csv')];
  const cache = featureCache(async () => database);
  await cache.put('abc', 'encoder', Float32Array.of(0.5));
  await deleteEntry(database, first.id);
  expect([...(await openDataset(database, second).image('abc'))]).toEqual([...BYTES]);
  expect([...(await cache.get('abc', 'encoder'))]).toEqual([0.5]);
  await deleteEntry(database, second.id);
  expect([await findImage(database, 'abc'), await cache.get('abc', 'encoder')]).toEqual([undefined, undefined]);
});
