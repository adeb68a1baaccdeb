/** A split as Parquet, in TRL's conversational layout. */
import { parquetWriteBuffer, type ParquetWriteOptions } from 'hyparquet-writer';
import type { OutputFile } from '../../base/bytes.ts';
import { recordOf, scan, type Cluster, type Dataset, type Row } from '../../data/dataset.ts';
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

const TEXT = { type: 'BYTE_ARRAY', converted_type: 'UTF8' } as const;
const text = leaf(TEXT);

const listOf =
  (element: Field): Field =>
  (name) => [
    { name, repetition_type: 'REQUIRED', converted_type: 'LIST', num_children: 1 },
    { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
    ...element('element'),
  ];

const structOf =
  (fields: Readonly<Record<string, Field>>): Field =>
  (name) => [
    { name, repetition_type: 'REQUIRED', num_children: Object.keys(fields).length },
    ...Object.entries(fields).flatMap(([key, field]) => field(key)),
  ];

const chat = listOf(structOf({ role: text, content: text }));

const COLUMNS = {
  problem: text,
  answers: listOf(text),
  aliases: leaf({ type: 'BOOLEAN' }),
  source: text,
  /** The row's own chat, which a judge is shown. */
  turns: chat,
  /** As JSON. Columns alone would lose a cell whose name is taken, and could not tell a missing one from a null. */
  record: text,
  prompt: chat,
  warm_up: text,
  targets: listOf(structOf({ answers: listOf(text), weight: leaf({ type: 'DOUBLE' }) })),
};

/** For a column of the user's. One that is nested, or of mixed types, is held as JSON. */
function fieldFor(cells: readonly unknown[]): Field {
  const areAll = (holds: (cell: unknown) => boolean): boolean => cells.every((cell) => cell === null || holds(cell));
  const optional = (type: Omit<SchemaElement, 'name'>): Field => leaf({ ...type, repetition_type: 'OPTIONAL' });
  if (areAll((cell) => typeof cell === 'string')) return optional(TEXT);
  if (areAll((cell) => typeof cell === 'boolean')) return optional({ type: 'BOOLEAN' });
  if (areAll((cell) => typeof cell === 'number' && cell === (cell | 0))) return optional({ type: 'INT32' });
  if (areAll((cell) => typeof cell === 'number')) return optional({ type: 'DOUBLE' });
  return optional({ type: 'BYTE_ARRAY', converted_type: 'JSON' });
}

export function parquetFile(path: string, dataset: Dataset, pose: (row: Row) => Posed): OutputFile {
  async function* chunks(): AsyncGenerator<Uint8Array> {
    const lines: Map<string, unknown>[] = [];
    const names = new Set(Object.keys(COLUMNS));
    for await (const row of scan(dataset)) {
      const { problem, answers, aliases = false, source = '', messages: turns = [], columns = {} } = row;
      const own = { problem, answers, aliases, source, turns, record: JSON.stringify(recordOf(row)), ...pose(row) };
      const others = Object.entries(columns).filter(([name]) => !row.mappedColumns?.includes(name));
      lines.push(new Map([...others, ...Object.entries(own)]));
      for (const [name] of others) names.add(name);
    }
    const columnData = [...names].map((name) => ({ name, data: lines.map((line) => line.get(name) ?? null) }));
    const fields = { ...Object.fromEntries(columnData.map(({ name, data }) => [name, fieldFor(data)])), ...COLUMNS };
    // The writer takes columns in the schema's order, where names that are numbers come first.
    const ordered = Object.keys(fields).flatMap((key) => columnData.filter(({ name }) => name === key));
    yield new Uint8Array(
      parquetWriteBuffer({ columnData: ordered, schema: structOf(fields)('root'), rowGroupSize: 1000 }),
    );
  }
  return { path, chunks };
}
