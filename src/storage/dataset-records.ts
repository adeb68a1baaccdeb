/** What is stored about a data set, beside its rows. */
import type { Row } from '../data/dataset.ts';
import type { BadRow, ColumnMapping, DataSummary, LayoutName, MeaningSettings } from '../data/types.ts';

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
