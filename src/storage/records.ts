/** What the database holds of data sets, runs and evaluations. Users' browsers have these shapes: add fields, never change one. */
import type { Row } from '../data/dataset.ts';
import type { BadRow, ColumnMapping, DataSummary, LayoutName, MeaningSettings } from '../data/types.ts';
import type { EvalJson, ModelSetUp } from '../eval/types.ts';
import type { TrainConfig } from '../methods/registry.ts';
import type { SavedCheckpoint } from '../runs/folder/retention.ts';
import type { Pair, RunFacts } from '../runs/folder/run-file.ts';

/**
 * A row in a part. Inside `columns` and `messages`, `undefined`, which no JSON value is, stands for a text that is the same
 * as `problem`, so that it is stored once.
 */
export interface StoredRow extends Omit<Row, 'columns' | 'messages'> {
  readonly columns?: unknown;
  readonly messages?: unknown;
  /** What a row that was stored without `columns` has of them: the short cells that were not mapped. */
  readonly extra?: Readonly<Record<string, string>>;
}

export interface StoredImage {
  readonly id: string;
  readonly bytes: Uint8Array;
}

/** Each split of a Hub data set is stored on its own, under the Hub id. */
export interface HubOrigin {
  readonly revision: string;
  readonly config: string;
  readonly isDefaultConfig: boolean;
  readonly split: string;
  /** Every split that the config has on the Hub, stored or not. */
  readonly splits: readonly string[];
  /** Set when the Hub had only the start of the split. */
  readonly isPartial?: boolean;
}

/** Small enough to be listed. */
export interface DatasetDetails {
  /** Of the rows as JSON, and of their images. The browser may compress them. */
  readonly bytes: number;
  readonly badRowCount: number;
  /** How many different ones. Absent if there are none. */
  readonly images?: number;
  /** How many rows have no reference answers. Absent if all have some. */
  readonly unanswered?: number;
  /** Whether any row has several answers. */
  readonly hasLists: boolean;
  /** Absent for data that was stored before columns could be mapped. */
  readonly mapping?: ColumnMapping;
  /** Set when the columns were recognised rather than chosen. */
  readonly layout?: LayoutName;
  readonly hub?: HubOrigin;
  /** What the user said that a list of answers means, with the settings that suit it. */
  readonly meaning?: MeaningSettings;
  /** The entry that holds its test rows. */
  readonly testId?: number;
  /** What the rows that had its name before were called instead, and whether these are a correction of them. */
  readonly replaces?: { readonly name: string; readonly isCorrection: boolean };
}

/** Read only when the data set is inspected. */
export interface DatasetReport {
  readonly summary: DataSummary;
  /** Such as `CSV, separated by semicolons`. */
  readonly description?: string;
  readonly notices: readonly string[];
  /** The first of them. */
  readonly badRows: readonly BadRow[];
}

export const STORED_RUN_VERSION = 1;

export interface StoredCheckpoint extends SavedCheckpoint {
  readonly bytes: number;
}

/** A run is this small record, its logs a step at a time, and a stored folder for each set of weights. */
export interface StoredRun {
  readonly id: number;
  readonly version: number;
  /** Its weights are the stored folders `<folder>/checkpoint-N` and `<folder>/final`. It never changes. */
  readonly folder: string;
  readonly title: string;
  readonly config: TrainConfig;
  readonly facts: RunFacts;
  /** In place of those in `facts`, which a run that is training writes again. */
  readonly pairs?: readonly Pair[];
  /**
   * `training` with no tab holding the run's lock means that it was cut off.
   * `hidden` is a run that is being imported or deleted.
   */
  readonly state: 'training' | 'stopped' | 'finished' | 'failed' | 'hidden';
  readonly error?: string;
  /** The last that was logged. */
  readonly step: number;
  /** Milliseconds since 1970. */
  readonly createdAt: number;
  /** When this browser last began to train it. */
  readonly trainedAt?: number;
  readonly logBytes: number;
  /** Oldest first. A folder is listed here only once it is whole, and is unlisted before it is deleted. */
  readonly checkpoints: readonly StoredCheckpoint[];
  /** Set when there is a `final` folder. */
  readonly finalBytes?: number;
  /** The id that it had in the queue. */
  readonly queuedAs?: string;
}

export interface QueuedRun {
  readonly id: string;
  /** What its folder's name starts with. */
  readonly name: string;
  readonly title: string;
  readonly config: TrainConfig;
  /** How often it has been started from the step that it last reached. */
  readonly tries?: { readonly step: number; readonly count: number };
  /** Set once it has finished: how long it took, or 0 if it did not train in one go. */
  readonly seconds?: number;
  /** Set once it has failed. */
  readonly error?: string;
}

export interface Queue {
  readonly runs: readonly QueuedRun[];
  /** Why it waits for the user, as a sentence. */
  readonly hold?: string;
}

export const EVALUATION_VERSION = 1;

/**
 * An evaluation is this small record, and its rows in batches. Every version keeps `id`, `version`, `title`, `createdAt` and
 * `bytes`, so an older studio can list and delete it.
 */
export interface StoredEvaluation {
  readonly id: number;
  readonly version: number;
  /** The runner's version of `setUps` and the rows. */
  readonly rowsVersion: number;
  readonly title: string;
  /** Milliseconds since 1970. */
  readonly createdAt: number;
  /** About what its rows take up. */
  readonly bytes: number;
  /** The name of the config's file. */
  readonly source: string;
  readonly json: EvalJson;
  readonly dataset: string;
  readonly setUps: readonly ModelSetUp[];
  /** How many rows are stored under each set-up's key. */
  readonly rowCounts: Readonly<Record<string, number>>;
  /** How many of them were copied from an earlier evaluation. */
  readonly reusedRows: number;
  /** Why it last stopped, unless it finished or was cancelled. */
  readonly error?: string;
}
