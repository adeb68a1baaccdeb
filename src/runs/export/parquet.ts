/** A split as Parquet, in TRL's conversational layout. */
import { parquetWriteBuffer, type ParquetWriteOptions } from 'hyparquet-writer';
import type { OutputFile } from '../../base/bytes.ts';
import { scan, type Cluster, type Dataset, type Row } from '../../data/dataset.ts';
import type { ChatMessage } from '../../model/types.ts';

/** What the method makes of a row. */
export interface Posed {
  readonly prompt: readonly ChatMessage[];
  /** For a model that starts afresh. */
  readonly warm_up: string;
  /** What each of the method's rewards accepts, where the row decides that. */
  readonly targets: readonly Cluster[];
}

type SchemaElement = NonNullable<ParquetWriteOptions['schema']>[number];
type Field = (name: string) => SchemaElement[];

const leaf =
  (type: Omit<SchemaElement, 'name'>): Field =>
  (name) => [{ name, repetition_type: 'REQUIRED', ...type }];

const text = leaf({ type: 'BYTE_ARRAY', converted_type: 'UTF8' });

const listOf =
  (element: Field): Field =>
  (name) => [
    { name, repetition_type: 'REQUIRED', converted_type: 'LIST', num_children: 1 },
    { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
    ...element('element'),
  ];

const recordOf =
  (fields: Readonly<Record<string, Field>>): Field =>
  (name) => [
    { name, repetition_type: 'REQUIRED', num_children: Object.keys(fields).length },
    ...Object.entries(fields).flatMap(([key, field]) => field(key)),
  ];

const COLUMNS = {
  problem: text,
  answers: listOf(text),
  aliases: leaf({ type: 'BOOLEAN' }),
  source: text,
  prompt: listOf(recordOf({ role: text, content: text })),
  warm_up: text,
  targets: listOf(recordOf({ answers: listOf(text), weight: leaf({ type: 'DOUBLE' }) })),
};

export function parquetFile(path: string, dataset: Dataset, pose: (row: Row) => Posed): OutputFile {
  async function* chunks(): AsyncGenerator<Uint8Array> {
    const records: Record<string, unknown>[] = [];
    for await (const row of scan(dataset)) {
      const { problem, answers, aliases = false, source = '' } = row;
      records.push({ problem, answers, aliases, source, ...pose(row) });
    }
    const columnData = Object.keys(COLUMNS).map((name) => ({ name, data: records.map((record) => record[name]) }));
    yield new Uint8Array(parquetWriteBuffer({ columnData, schema: recordOf(COLUMNS)('root'), rowGroupSize: 1000 }));
  }
  return { path, chunks };
}
