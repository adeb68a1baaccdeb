import { expect, test } from 'vitest';
import { DataSummariser } from '../tasks/tagged/data-summary.ts';
import { MIGRATIONS, openDatabase } from './database.ts';
import { openDataset, storeDataset } from './datasets.ts';
import { deleteEntry } from './entries.ts';
import { featureCache, findImage } from './images.ts';
import { installEmptyStorage, openNamed, storeRows, streamOf } from './testing.ts';

const BYTES = Uint8Array.of(1, 2, 3);

function storeWithImage(database, name) {
  async function* rows(keep) {
    await keep('abc', BYTES);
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
