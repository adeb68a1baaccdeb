/** How an evaluation is stored: one small record, and its rows in batches. */
import type { EvalJson, EvaluatedRow, ModelSetUp } from '../eval/types.ts';

export const EVALUATION_VERSION = 1;

/** Every version keeps `id`, `version`, `title`, `createdAt` and `bytes`, so an older studio can list and delete it. */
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

export type EvaluationLogKey = [evaluation: number, setUpKey: string, firstRow: number];
export type EvaluationLogItem = readonly EvaluatedRow[];
