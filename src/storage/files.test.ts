import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { openDatabase } from './database.ts';
import { fileCache, openFolder, storeFolder } from './files.ts';
import { installEmptyStorage, streamOf } from './testing.ts';

const MIB = 2 ** 20;

beforeEach(() => installEmptyStorage());
afterEach(() => vi.restoreAllMocks());

test('a file of several parts is read back across their boundary', async () => {
  const database = await openDatabase();
  const chunks = [1, 2, 3].map((byte) => new Uint8Array(8 * MIB).fill(byte));
  await fileCache(database).put('weights', undefined, streamOf(chunks));
  const source = await fileCache(await openDatabase()).get('weights');
  expect(await database.count('parts')).toBe(2);
  expect(source?.size).toBe(24 * MIB);
  expect(await source?.read(16 * MIB - 1, 16 * MIB + 2)).toEqual(Uint8Array.of(2, 3, 3));
});

test('a file is replaced only by a whole one', async () => {
  const database = await openDatabase();
  const cache = fileCache(database);
  await cache.put('config', 1, streamOf([Uint8Array.of(1)]));
  await expect(cache.put('config', 2, streamOf([Uint8Array.of(2)], new Error('cut')))).rejects.toThrow('cut');
  expect(await (await cache.get('config'))?.read(0, 1)).toEqual(Uint8Array.of(1));
  await cache.put('config', 1, streamOf([Uint8Array.of(3)]));
  expect(await (await cache.get('config'))?.read(0, 1)).toEqual(Uint8Array.of(3));
  expect(await database.count('entries')).toBe(1);
});

/** IndexedDB throws `name` for each value that has a Blob in it. */
function refuseBlobs(name: string): void {
  const put = Reflect.get(IDBObjectStore.prototype, 'put');
  vi.spyOn(IDBObjectStore.prototype, 'put').mockImplementation(function (this: IDBObjectStore, value: object, key) {
    if ([value, ...Object.values<unknown>({ ...value })].some((each) => each instanceof Blob))
      throw new DOMException('No.', name);
    return put.call(this, value, key);
  });
}

test('whether a file fits is found by writing it, whatever the estimate', async () => {
  Object.assign(navigator, { storage: { estimate: () => Promise.resolve({ quota: 10 * MIB, usage: 0 }) } });
  const database = await openDatabase();
  const put = (key: string): Promise<unknown> => fileCache(database).put(key, 100 * MIB, streamOf([Uint8Array.of(1)]));
  await put('first');
  refuseBlobs('QuotaExceededError');
  await expect(put('second')).rejects.toThrow("second: this browser's storage is full, and this needs 100 MiB");
  expect(await database.count('entries')).toBe(1);
});

test.each(['UnknownError', 'DataCloneError'])('files and folders are stored where a Blob gives %s', async (name) => {
  refuseBlobs(name);
  const database = await openDatabase();
  const bytes = Uint8Array.of(4, 5, 6);
  await fileCache(database).put('file', 3, streamOf([bytes]));
  expect((await storeFolder(database, 'folder', [{ path: 'a', chunks: () => [bytes] }])).length).toBe(3);
  for (const source of [
    await fileCache(database).get('file'),
    await (await openFolder(database, 'folder'))?.open('a'),
  ]) {
    expect(await source?.read(1, 3)).toEqual(bytes.subarray(1));
  }
});
