/** A browser's storage for tests on Node: IndexedDB, and as much of Web Locks as this folder uses. */
import 'fake-indexeddb/auto';
import { IDBFactory } from 'fake-indexeddb';
import { vi } from 'vitest';
import type { Dataset, Row } from '../data/dataset.ts';
import { DataSummariser } from '../tasks/tagged/data-summary.ts';
import type { Database } from './database.ts';
import { listDatasets, openDataset, storeDataset, type StoredDataset } from './datasets.ts';

type LockCallback = (lock: object | null) => Promise<unknown>;

/** A shared lock is never waited for. */
function lockManager(): object {
  const holders = new Map<string, number>();
  const turns = new Map<string, Promise<unknown>>();
  async function hold(name: string, callback: LockCallback): Promise<unknown> {
    holders.set(name, (holders.get(name) ?? 0) + 1);
    try {
      return await callback({ name });
    } finally {
      holders.set(name, holders.get(name)! - 1);
    }
  }
  return {
    query: () => Promise.resolve({ held: [...holders].flatMap(([name, count]) => (count > 0 ? { name } : [])) }),
    request(name: string, ...rest: [LockCallback] | [LockOptions, LockCallback]) {
      const [options, callback] = rest.length === 1 ? [{}, rest[0]] : rest;
      if (options.ifAvailable && holders.get(name)) return callback(null);
      if (options.mode === 'shared') return hold(name, callback);
      const before = turns.get(name);
      const held = options.ifAvailable || !before ? hold(name, callback) : before.then(() => hold(name, callback));
      turns.set(name, Promise.allSettled([before, held]));
      return held;
    },
  };
}

export function installEmptyStorage(): void {
  vi.stubGlobal('indexedDB', new IDBFactory());
  vi.stubGlobal('navigator', {
    locks: lockManager(),
  });
}

/** Yields `items`, and then throws `failure` if there is one. */
export async function* streamOf<Item>(items: readonly Item[], failure?: Error): AsyncGenerator<Item> {
  for (const item of items) yield await Promise.resolve(item);
  if (failure) throw failure;
}

/** With an empty summary. */
export function storeRows(database: Database, name: string, rows: AsyncIterable<Row>): Promise<StoredDataset> {
  const report = { summary: new DataSummariser().result(), notices: [], badRows: [], badRowCount: 0 };
  return storeDataset(database, { name, rows: () => rows, describe: () => report });
}

export async function openNamed(database: Database, name: string): Promise<Dataset | undefined> {
  const stored = (await listDatasets(database)).find((dataset) => dataset.name === name);
  return stored && openDataset(database, stored);
}
