/** What the page and its workers say about evaluations. */
import type { ModelResult, RowView } from '../../eval/results.ts';
import type { EvalJson, Unbound } from '../../eval/types.ts';
import type { SamplingJob } from '../config/protocol.ts';
import type { Activity, Origins } from '../protocol.ts';
import type { MayRunReward } from '../rewards/protocol.ts';

export { EVALUATIONS_CHANNEL } from '../../storage/tabs.ts';

/** An eval config as it is written, under its file's name. */
export interface EvalDraft {
  readonly name: string;
  readonly json: EvalJson;
}

/** How one of its models would be scored. */
export interface EntryScoring {
  /** Whether its replies are read by a format pattern. */
  readonly hasTags: boolean;
  readonly rewards: readonly { readonly name: string; readonly weight: number }[];
}

/** What can be said of a draft without asking the Hub. */
export interface EvalReview {
  /** Its faults, a line each. */
  readonly error?: string;
  readonly notices: readonly string[];
  readonly unbound: readonly Unbound[];
  /** Set if the data would have to come from the Hub. */
  readonly hubDataset?: string;
  /** Where prompts and answers would be sent. */
  readonly judgeAddresses: readonly string[];
  /** For each model. Absent if the config has a fault. */
  readonly scoring?: readonly EntryScoring[];
  /** For the estimate. */
  readonly jobs: readonly SamplingJob[];
}

export interface EvaluationSummary {
  readonly id: number;
  readonly title: string;
  /** Milliseconds since 1970. */
  readonly createdAt: number;
  readonly bytes: number;
  /** `running`: in this tab or another. `stopped`: cancelled, or its tab was closed. */
  readonly status: 'running' | 'stopped' | 'failed' | 'finished';
  readonly error?: string;
  readonly draft?: EvalDraft;
  readonly dataset: string;
  readonly models: readonly string[];
  /** Rows, over all models. */
  readonly done: number;
  readonly total: number;
  readonly reusedRows: number;
}

export type EvaluationRequest = Origins & {
  /** By the endpoint's address. They are never stored. */
  readonly judgeKeys: Readonly<Record<string, string>>;
} & ({ readonly draft: EvalDraft } | { readonly resume: number });

export interface EvaluationProgress extends Activity {
  /** Absent until its models and data have been opened. */
  readonly id?: number;
  readonly secondsLeft?: number;
}

export interface EvaluationWorker {
  /** Rejects only if nothing could be stored about the failure. */
  run(
    request: EvaluationRequest,
    onProgress: (progress: EvaluationProgress) => void,
    mayRun: MayRunReward,
  ): Promise<void>;
  cancel(): void;
}

/** By each sample's top-ranked answer, or by the last model's mean total reward against the first's. */
export type RowOutcome = 'all' | 'right' | 'wrong' | 'disagree' | 'unparsable' | 'higher' | 'lower' | 'truncated';

export interface RowQuery {
  readonly text: string;
  readonly outcome: RowOutcome;
  readonly first: number;
  readonly count: number;
}

export interface RowPage {
  readonly matching: number;
  readonly rows: readonly RowView[];
}

export type ResultFile = 'metrics.json' | 'summary.json' | 'rows.jsonl' | 'rows.csv';

/** Scoring thousands of rows takes seconds, so it has a worker of its own. */
export interface ResultsWorker {
  results(id: number, withIntervals: boolean): Promise<ModelResult[]>;
  rows(id: number, query: RowQuery): Promise<RowPage>;
  file(id: number, name: ResultFile): Promise<Blob>;
}
