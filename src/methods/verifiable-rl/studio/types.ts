/** What a run of the studio logs of Verifiable RL, for its panel. Plain data. */
import type { Comparison, ModelSummary, StepThrough, TableEvaluation } from '../types.ts';

/** A held-out row that took one of the commonest paths. */
export interface ExampleCase extends StepThrough {
  readonly place: string;
  readonly label: string;
}

/** A line of `held-out.jsonl`. */
export interface TableDetail extends Omit<TableEvaluation, 'metrics'> {
  readonly summary: ModelSummary;
  /** One for each of the first of `flow.paths`. */
  readonly examples: readonly ExampleCase[];
}

/** What `comparison.json` holds. */
export interface ComparisonFile extends Comparison {
  readonly version: number;
}
