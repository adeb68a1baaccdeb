/** One import that the user watches: it can ask about columns, and be cancelled. */
import { fileNameOf } from '../../base/bytes.ts';
import { messageOf } from '../../base/errors.ts';
import { mappingOf } from '../../data/keys.ts';
import type { ColumnMapping, Inspection } from '../../data/types.ts';
import type { Database } from '../../storage/database.ts';
import { listDatasets, titleOf, updateDataset } from '../../storage/datasets.ts';
import { withDatabase } from '../database.ts';
import type { Activity } from '../protocol.ts';
import { throttled } from '../throttle.ts';
import { fileTables, pairsOf } from './file-tables.ts';
import { hubTable } from './hub-tables.ts';
import { withIncoming } from './incoming.ts';
import type {
  DroppedData,
  HubRequest,
  ImportListener,
  ImportOptions,
  ImportOutcome,
  ImportSource,
  StoredDataset,
} from './protocol.ts';
import { inspectTable, storeTable, type Reading, type Table } from './tables.ts';

const columnsOf = ({ columns }: Inspection): string => JSON.stringify(columns.map(({ path }) => path).sort());

export class Importer {
  private readonly cancelling = new AbortController();
  private readonly watch;
  private readonly errors: string[] = [];
  /** The user's choices by the columns that they were made for, so that a test file is not asked about again. */
  private readonly chosen = new Map<string, ColumnMapping>();
  /** Shows the file that is being asked about under another mapping. */
  preview?: (mapping: ColumnMapping) => Promise<Inspection>;

  constructor(
    private readonly listener: ImportListener,
    private readonly options: ImportOptions,
  ) {
    const onActivity = throttled<Activity>(
      (activity) => listener.onActivity(activity),
      ({ label }) => label,
    );
    this.watch = { signal: this.cancelling.signal, onActivity };
  }

  cancel(): void {
    this.cancelling.abort();
  }

  /** What was whole before a cancel or a failure stays. */
  run(source: ImportSource): Promise<ImportOutcome> {
    return withDatabase(async (database) => {
      const train = await ('files' in source ? this.addFiles(database, source) : this.addFromHub(database, source));
      return { train, errors: this.errors };
    });
  }

  private async addFiles(database: Database, { files, images }: DroppedData): Promise<StoredDataset | undefined> {
    if (files.length === 0)
      this.errors.push('The folder has no CSV, JSON Lines or Parquet file to say what its images are asked.');
    const earlier = await listDatasets(database);
    const added: StoredDataset[] = [];
    for (const table of await fileTables(files, images)) {
      const stored = await this.add(database, table);
      if (stored) added.push(stored);
    }
    const pairs = pairsOf(added, earlier);
    for (const [train, test] of pairs) await pair(database, train, test);
    return pairs.at(0)?.[0] ?? added.at(0);
  }

  private addFromHub(database: Database, request: HubRequest): Promise<StoredDataset | undefined> {
    return withIncoming(database, async (cache) => {
      const add = async (split: string): Promise<StoredDataset | undefined> => {
        const table = hubTable(request, split, cache, { ...this.watch, hub: request.hub });
        const title = titleOf(table.name, table.hub);
        return (await listDatasets(database)).find((stored) => stored.title === title) ?? this.add(database, table);
      };
      const train = await add(request.trainSplit);
      const test = train && request.testSplit !== undefined ? await add(request.testSplit) : undefined;
      if (train && test) await pair(database, train, test);
      return train;
    });
  }

  private async add(database: Database, given: Table): Promise<StoredDataset | undefined> {
    const { signal } = this.watch;
    const table = { ...given, needsAnswers: this.options.needsAnswers };
    try {
      const reading = signal.aborted ? undefined : await this.readingOf(table);
      return reading && (await storeTable(database, table, reading, this.watch));
    } catch (error) {
      if (!signal.aborted) this.errors.push(messageOf(error));
      return undefined;
    }
  }

  private async readingOf(table: Table): Promise<Reading | undefined> {
    const { name, hub } = table;
    const inspect = (mapping?: ColumnMapping): Promise<Inspection> => inspectTable(table, mapping, this.watch);
    const { asksAlways, config } = this.options;
    const isNamed = config && (hub ? config.dataset_name : fileNameOf(config.dataset_name)) === name;
    const plain = await inspect();
    let mapping = this.chosen.get(columnsOf(plain));
    if (!mapping) {
      mapping = isNamed ? mappingOf(config) : undefined;
      const inspection = mapping ? await inspect(mapping) : plain;
      this.preview = inspect;
      if (asksAlways || inspection.questions.length > 0) {
        mapping = await this.listener.askMapping({ name: titleOf(name, hub), inspection });
      } else if (!mapping) {
        return { inspection };
      }
    }
    if (!mapping) return undefined;
    this.chosen.set(columnsOf(plain), mapping);
    return { mapping, inspection: await inspect(mapping) };
  }
}

async function pair(database: Database, train: StoredDataset, test: StoredDataset): Promise<void> {
  await updateDataset(database, train.id, { testId: test.id });
  if (train.meaning) await updateDataset(database, test.id, { meaning: train.meaning });
}
