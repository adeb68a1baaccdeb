/** What the readers are told and what they report. All of it is plain data, which can cross to the page. */
import type { Row } from './dataset.ts';
import type { DataFormat } from './table.ts';

/**
 * Which columns make a Row. A column is a name, or a path such as `reward_model.ground_truth`, `choices.0` or
 * `clusters.*.answers`. What is left out is found from the file.
 */
export interface ColumnMapping {
  /** Several columns become lines of `name: value`. */
  readonly problem?: readonly string[];
  /** Several columns are joined into one list. With none, the rows have no answers. */
  readonly answers?: readonly string[];
  /** What parts the answers within one text, or `none`. */
  readonly separator?: string;
  readonly source?: string;
  readonly completion?: string;
  readonly image?: string;
}

export type LayoutName = 'problem/answers' | 'question/answer' | 'prompt' | 'chat' | 'verl' | 'DDXPlus' | 'ProtoQA';

export interface BadRow {
  readonly file: string;
  /** `line 12`, or `row 7` in a file that has no lines to go by. */
  readonly place: string;
  readonly cause: string;
}

export interface ColumnPreview {
  /** As a ColumnMapping names it. */
  readonly path: string;
  readonly kind: 'text' | 'number' | 'list' | 'chat' | 'other';
  /** One for each of `Inspection.places`, shortened. */
  readonly cells: readonly string[];
}

/** What stops a file from being read until the user says more. */
export interface OpenQuestion {
  readonly about: 'problem' | 'answers' | 'separator';
  readonly text: string;
}

/** What the start of a file shows. */
export interface Inspection {
  readonly format: DataFormat;
  /** Such as `CSV, separated by semicolons, UTF-16, header on line 3`. */
  readonly description: string;
  /** The line or row of each previewed record. */
  readonly places: readonly string[];
  readonly columns: readonly ColumnPreview[];
  /** Set when the columns were recognised rather than given. */
  readonly layout?: LayoutName;
  /** What was given, completed by what was found, or by a guess wherever there is a question. */
  readonly mapping: ColumnMapping;
  /** While there are any, reading is refused. Passing `mapping` back answers them with the guess. */
  readonly questions: readonly OpenQuestion[];
  /** What was assumed or passed over, for the user to see. */
  readonly notices: readonly string[];
  /** The previewed records under `mapping`. */
  readonly rows: readonly Row[];
  readonly badRows: readonly BadRow[];
  /** The images of the first few of `rows`, by id. */
  readonly images: ReadonlyMap<string, Uint8Array>;
}

export type AnswerMeaning = 'different' | 'aliases';

/** The config keys that depend on what a list of answers means. */
export interface MeaningSettings {
  readonly dataset_answers_are: AnswerMeaning;
  readonly more_than_one_correctness_point: boolean;
  readonly confidences_sum_to_less_than_1: boolean;
}

/** What always giving the same answers scores. */
export interface ConstantBaseline {
  readonly answers: readonly string[];
  /** The mean number of them that are right, where a row's answers are different answers. */
  readonly coverage: number;
  /** The share of rows where any is right. It is also the coverage, where answers are names for one answer. */
  readonly hitRate: number;
}

export interface DataSummary {
  readonly rows: number;
  /** The commonest answers, at most 1,000, with the number of rows that have each. */
  readonly labels: readonly { readonly text: string; readonly count: number }[];
  readonly distinctLabels: number;
  /** False when answers were too varied to count in full: `distinctLabels` and the counts are then lower bounds. */
  readonly isExact: boolean;
  /** Entry n of `histogram` is the number of rows with n different answers. */
  readonly answersPerRow: { readonly mean: number; readonly most: number; readonly histogram: readonly number[] };
  /** Entry k - 1 is for the k commonest answers. */
  readonly baselines: readonly ConstantBaseline[];
  /** False when the hit rates come from a sample of the rows. */
  readonly areHitRatesExact: boolean;
  /** Some rows' answers, to show beside the question of what a list means. Empty when no row has two. */
  readonly listExamples: readonly (readonly string[])[];
  readonly settings: Readonly<Record<AnswerMeaning, MeaningSettings>>;
}

export interface HubDataFile {
  readonly path: string;
  readonly size: number;
}

export interface HubSplit {
  readonly name: string;
  readonly files: readonly HubDataFile[];
  /** Set when the files are the Hub's copy of only the start of the split. */
  readonly isPartial?: boolean;
}

/** A data set on the Hub, at one commit. */
export interface HubListing {
  readonly id: string;
  readonly commit: string;
  /** The default one, if there is one, is named by `defaultConfig`. */
  readonly configs: readonly { readonly name: string; readonly splits: readonly HubSplit[] }[];
  readonly defaultConfig?: string;
  /** DDXPlus's release_evidences.json, if it has one. */
  readonly evidences?: HubDataFile;
}
