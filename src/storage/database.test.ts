import { beforeEach, expect, test } from 'vitest';
import { MIGRATIONS, openDatabase, type Migration } from './database.ts';
import { listDatasets } from './datasets.ts';
import { fileCache } from './files.ts';
import { installEmptyStorage, openNamed, storeRows, streamOf } from './testing.ts';

const ROW = { problem: 'cough', answers: ['Croup'] };

const renameAll: Migration = async (_, transaction) => {
  const entries = transaction.objectStore('entries');
  for (const entry of await entries.getAll()) await entries.put({ ...entry, name: `old/${entry.name}` });
};

beforeEach(async () => {
  installEmptyStorage();
  // Left open, as another tab's would be.
  await storeRows(await openDatabase(), 'a.jsonl', streamOf([ROW]));
});

test('a later version runs only its own migrations, once, over the stored data', async () => {
  await openDatabase([...MIGRATIONS, renameAll]);
  const dataset = await openNamed(await openDatabase([...MIGRATIONS, renameAll]), 'old/a.jsonl');
  expect(await dataset?.rows([0])).toEqual([ROW]);
});

test('a migration that fails changes nothing, and its error is the one reported', async () => {
  const broken: Migration = () => Promise.reject(new Error('bad migration'));
  await expect(openDatabase([...MIGRATIONS, renameAll, broken])).rejects.toThrow('bad migration');
  expect((await openNamed(await openDatabase(), 'a.jsonl'))?.size).toBe(1);
});

test('data from a newer studio is refused in plain words', async () => {
  await openDatabase([...MIGRATIONS, renameAll]);
  await expect(openDatabase()).rejects.toThrow('written by a newer Rollout Studio');
});

test.each([
  [3, 'tunings'],
  [5, 'queue'],
] as const)('version %d gains a place for its %s, and keeps its data', async (version, store) => {
  installEmptyStorage();
  await storeRows(await openDatabase(MIGRATIONS.slice(0, version)), 'a.jsonl', streamOf([ROW]));
  const database = await openDatabase();
  expect(await database.count(store)).toBe(0);
  expect(await (await openNamed(database, 'a.jsonl'))?.rows([0])).toEqual([ROW]);
});

test('data stored under version 1 opens whole', async () => {
  installEmptyStorage();
  const rows = Array.from({ length: 300 }, (_, i) => ({
    problem: `prompt ${i}`,
    answers: i === 299 ? ['a', 'b'] : ['a'],
  }));
  const old = await openDatabase(MIGRATIONS.slice(0, 1));
  await old.put('entries', { id: 1, kind: 'dataset', name: 'old.jsonl', length: 300, addedAt: 0, complete: true });
  for (const part of [0, 1, 2]) await old.put('parts', rows.slice(part * 128, part * 128 + 128), [1, part]);
  await old.put('entries', { id: 2, kind: 'file', name: 'weights', length: 3, addedAt: 0, complete: true });
  await old.put('parts', new Blob(['abc']), [2, 0]);

  const database = await openDatabase();
  expect(await (await openNamed(database, 'old.jsonl'))?.rows([...rows.keys()])).toEqual(rows);
  const [listed] = await listDatasets(database);
  expect(listed).toMatchObject({ title: 'old.jsonl', rows: 300, hasLists: true, badRowCount: 0 });
  expect(listed.bytes / JSON.stringify(rows).length).toBeCloseTo(1);
  expect((await fileCache(database).get('weights'))?.size).toBe(3);
});
