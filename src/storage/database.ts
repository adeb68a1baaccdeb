/**
 * The studio's IndexedDB database. Whatever is large is an *entry*, a small record that can be listed, and its
 * numbered *parts*, so nothing is ever whole in memory.
 */
import { openDB, type DBSchema, type IDBPDatabase, type IDBPTransaction, type StoreNames } from 'idb';
import { InputError } from '../base/errors.ts';
import type { EvaluatedRow } from '../eval/types.ts';
import type { LogFile } from '../runs/folder/logs.ts';
import type {
  DatasetDetails,
  DatasetReport,
  Queue,
  StoredEvaluation,
  StoredImage,
  StoredRow,
  StoredRun,
} from './records.ts';

/** A Blob, wherever the browser stores those. */
export type FilePiece = Blob | ArrayBuffer;

/** What a part of each kind of entry holds. */
export interface Parts {
  dataset: readonly StoredRow[];
  file: FilePiece;
  /** A stretch of one of the folder's files. */
  folder: { readonly path: string; readonly blob: FilePiece };
}

export type EntryKind = keyof Parts;

export interface Entry {
  readonly id: number;
  readonly kind: EntryKind;
  readonly name: string;
  /** Rows of a data set; bytes of a file or a folder. */
  readonly length: number;
  /** Milliseconds since 1970. */
  readonly addedAt: number;
  /** Set last. Without it the entry is still being written, or its tab was closed. */
  readonly complete: boolean;
  /** Every complete data set has them. */
  readonly details?: DatasetDetails;
}

interface Schema extends DBSchema {
  entries: { key: number; value: Entry; indexes: { kind: EntryKind } };
  parts: { key: [entry: number, position: number]; value: Parts[EntryKind] };
  /** By entry. Data sets from version 1 get theirs when they are first inspected. */
  datasetReports: { key: number; value: DatasetReport };
  runs: { key: number; value: StoredRun };
  /** A step's lines, as its file holds them. */
  runLog: { key: [run: number, file: LogFile, step: number]; value: string };
  queue: { key: string; value: Queue };
  evaluations: { key: number; value: StoredEvaluation };
  /** Which kernel variants were fastest, by adapter. */
  tunings: { key: string; value: string };
  evaluationLog: { key: [evaluation: number, setUpKey: string, firstRow: number]; value: readonly EvaluatedRow[] };
  images: { key: [entry: number, id: string]; value: StoredImage; indexes: { id: string } };
  imageFeatures: { key: [image: string, encoder: string]; value: Float32Array };
}

export type Database = IDBPDatabase<Schema>;

/** May await only requests of `transaction`: IndexedDB commits as soon as anything else is awaited. */
export type Migration = (
  database: Database,
  transaction: IDBPTransaction<Schema, StoreNames<Schema>[], 'versionchange'>,
) => void | Promise<void>;

/** Element n takes version n to version n + 1. Users' browsers have run these: append, never edit. */
export const MIGRATIONS: readonly Migration[] = [
  (database) => {
    database.createObjectStore('entries', { keyPath: 'id', autoIncrement: true }).createIndex('kind', 'kind');
    database.createObjectStore('parts');
  },
  (database) => {
    database.createObjectStore('runs', { keyPath: 'id', autoIncrement: true });
    database.createObjectStore('runLog');
    database.createObjectStore('evaluations', { keyPath: 'id', autoIncrement: true });
    database.createObjectStore('evaluationLog');
  },
  async (database, transaction) => {
    database.createObjectStore('datasetReports');
    const [entries, parts] = [transaction.objectStore('entries'), transaction.objectStore('parts')];
    for (const entry of await entries.index('kind').getAll('dataset')) {
      const details = { bytes: 0, badRowCount: 0, hasLists: false };
      for await (const { value } of parts.iterate(IDBKeyRange.bound([entry.id, 0], [entry.id, Infinity]))) {
        details.bytes += JSON.stringify(value).length;
        details.hasLists ||= (value as Parts['dataset']).some(({ answers }) => answers.length > 1);
      }
      await entries.put({ ...entry, details });
    }
  },
  (database) => void database.createObjectStore('tunings'),
  (database) => {
    database.createObjectStore('images').createIndex('id', 'id');
    database.createObjectStore('imageFeatures');
  },
  (database) => void database.createObjectStore('queue'),
];

export async function openDatabase(migrations: readonly Migration[] = MIGRATIONS): Promise<Database> {
  let failure: unknown;
  try {
    const database: Database = await openDB<Schema>('rollout-studio', migrations.length, {
      upgrade(upgrading, oldVersion, _newVersion, transaction) {
        const migrate = async (): Promise<void> => {
          for (const migration of migrations.slice(oldVersion)) await migration(upgrading, transaction);
          await transaction.done;
        };
        migrate().catch((error: unknown) => {
          failure = error;
          transaction.done.catch(() => undefined);
          if (!transaction.error) transaction.abort();
        });
      },
      // A tab with a newer studio wants to upgrade, and cannot until we let go.
      blocking: () => database.close(),
    });
    return database;
  } catch (error) {
    if (error instanceof DOMException && error.name === 'VersionError') {
      throw new InputError("This browser's stored data was written by a newer Rollout Studio. Reload the page.");
    }
    throw failure ?? error;
  }
}
