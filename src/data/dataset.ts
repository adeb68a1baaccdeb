import type { ChatMessage, ToolSchema } from '../base/chat.ts';
import { InputError } from '../base/errors.ts';
import { isEmpty, plainName, TEXT_COLUMNS } from './paths.ts';

/** A folder or a Hub data set lacks the split that was asked for. */
export class MissingSplitError extends InputError {}

/** Wordings of one answer. */
export interface Cluster {
  readonly answers: readonly string[];
  /** Above 0, on any scale. */
  readonly weight: number;
}

/** One prompt, whatever file or generator it came from. */
export interface Row {
  readonly problem: string;
  /** Every accepted answer. Empty only where the data was read without `needsAnswers`. */
  readonly answers: readonly string[];
  /** Set when the answers are names for one answer, so that a row has one hit to give at most. */
  readonly aliases?: boolean;
  /** The answers by meaning, heaviest first, where the data says how much each meaning weighs. */
  readonly clusters?: readonly Cluster[];
  readonly source?: string;
  /** Ids for `Dataset.image`. That of a file is its SHA-256. */
  readonly images?: readonly string[];
  /** Set when the text came from a `prompt` column, which the user message labels differently. */
  readonly isWritingPrompt?: boolean;
  /** A target for the supervised warm-up. */
  readonly completion?: string;
  /** Each label's exact probability of being right. Only generated rows know it. */
  readonly posterior?: Readonly<Record<string, number>>;
  /** The user's whole record as JSON values, less the bytes of images. Generated rows have none: see `recordOf`. */
  readonly columns?: Readonly<Record<string, unknown>>;
  /** The names of the `columns` that `problem` and `answers` stand for. */
  readonly mappedColumns?: readonly string[];
  /** The prompt's text to the letter, where `problem` has been tidied. */
  readonly verbatim?: string;
  /** Set for a run that began under data rules 1 or 2, whose chats were sent as the text in `problem`. */
  readonly isFlattened?: boolean;
  /** The chat that `problem` came from. A last turn of the assistant's is the start of the reply. */
  readonly messages?: readonly ChatMessage[];
  /** The tools that the model is shown. */
  readonly tools?: readonly ToolSchema[];
  /** In data with tools: the turns that answer the prompt, from the assistant's first to its last. */
  readonly replies?: readonly ChatMessage[];
}

/** Rows by position. They may live in memory, in IndexedDB or in a generator. */
export interface Dataset {
  /** What messages call it. */
  readonly name: string;
  readonly size: number;
  rows(indices: readonly number[]): Promise<Row[]>;
  /** A JPEG or a PNG. Only a data set whose rows have images has it. */
  readonly image?: (id: string) => Promise<Uint8Array>;
}

export interface Splits {
  readonly train: Dataset;
  /** Empty when the run has no held-out evaluation. */
  readonly heldOut: Dataset;
}

export type GeneratedSplit = 'train' | 'held-out';

export function datasetOf(name: string, rows: readonly Row[], images?: ReadonlyMap<string, Uint8Array>): Dataset {
  return {
    name,
    size: rows.length,
    rows: (indices) => Promise.resolve(indices.map((index) => rows[index])),
    ...(images?.size && { image: (id: string) => Promise.resolve(images.get(id)!) }),
  };
}

const SCAN_BATCH = 512;

/** Every row in order, a batch at a time, in constant memory. */
export async function* scan(dataset: Dataset): AsyncGenerator<Row> {
  for (let first = 0; first < dataset.size; first += SCAN_BATCH) {
    const length = Math.min(SCAN_BATCH, dataset.size - first);
    yield* await dataset.rows(Array.from({ length }, (_, i) => first + i));
  }
}

/** The same rows, each with `fields` set. */
export function withFields(dataset: Dataset, fields: Partial<Row>): Dataset {
  return {
    name: dataset.name,
    size: dataset.size,
    image: dataset.image,
    rows: async (indices) => (await dataset.rows(indices)).map((row) => ({ ...row, ...fields })),
  };
}

/** The same rows, with each one's answers taken as names for one answer. */
export function asAliases(dataset: Dataset): Dataset {
  return withFields(dataset, { aliases: true });
}

/** What a user's reward or environment is given as `row`. */
export function recordOf({ columns, problem, answers }: Row): Record<string, unknown> {
  return columns ? { ...columns } : { problem, answers };
}

/** A longer cell is no id or label, and would swell every line of an evaluation's files. */
const LONGEST_SHORT_CELL = 200;

/** The filled cells that are neither mapped nor nested, as text. */
function otherCells({ columns = {}, mappedColumns = [] }: Row): [name: string, text: string][] {
  return Object.entries(columns)
    .filter(([name, value]) => typeof value !== 'object' && !isEmpty(value) && !mappedColumns.includes(name))
    .map(([name, value]) => [name.trim(), String(value)]);
}

/** The cells that describe a row, such as an id. Undefined if it has none. */
export function shortCellsOf(row: Row): Record<string, string> | undefined {
  const cells = otherCells(row).filter(([, text]) => text.length <= LONGEST_SHORT_CELL);
  return cells.length > 0 ? Object.fromEntries(cells) : undefined;
}

/** A cell by its column's name, in any letter case. The prompt's text answers to its usual names, unless a short cell has one. */
export function cellOf(row: Row, column: string): string | undefined {
  const name = plainName(column);
  const text = otherCells(row).find(([key]) => plainName(key) === name)?.[1];
  return TEXT_COLUMNS.includes(name) && (text === undefined || text.length > LONGEST_SHORT_CELL) ? row.problem : text;
}
