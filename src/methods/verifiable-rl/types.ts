/** What Verifiable RL takes and gives. All of it is plain data, so it crosses a worker's boundary as it is. */
import type { Bin } from '../../tasks/metrics/calibration.ts';
import type { Metrics } from '../../tasks/task.ts';

export type Backend = 'cpu' | 'webgpu';

/** `auto` is whichever trains networks of the size at hand faster, and the CPU where there is no adapter. */
export type { DeviceChoice } from '../../gpu/device.ts';

export interface QueryResult {
  readonly probability: number;
  readonly prediction: 0 | 1;
  /** Distinct, in the order of their first query. */
  readonly slotsUsed: readonly string[];
  /** Every query, and then `stop`, unless the steps ran out first. */
  readonly decisionPath: readonly string[];
  /** Of the slots used. */
  readonly cost: number;
}

export interface CaseTable {
  /** What messages call it. */
  readonly name: string;
  readonly columns: readonly string[];
  /** Numbers have a decimal point and no thousands separator. */
  readonly rows: readonly (readonly string[])[];
  /** The same rows as the file spelled them, for writing them back. */
  readonly written?: readonly (readonly string[])[];
  /** Whether the file's format leaves room for `1,5`. */
  readonly mayHaveDecimalCommas?: boolean;
  /** By column, a sentence on numbers that could be read in two ways. A trained model may settle it. */
  readonly doubts?: ReadonlyMap<string, string>;
  /** The order in which the file had the columns, for the same purpose. */
  readonly header?: readonly string[];
  /** Such as `line 12`, for each row. */
  readonly places?: readonly string[];
}

export type ColumnKind = 'numeric' | 'category' | 'text';

export interface ColumnProfile {
  readonly name: string;
  readonly kind: ColumnKind;
  readonly missing: number;
  readonly distinct: number;
  /** Up to ten, the commonest first. */
  readonly values: readonly { readonly value: string; readonly count: number }[];
  /** Why it should be in no slot. `reason` is a sentence. */
  readonly flag?: { readonly kind: 'id' | 'leak' | 'constant'; readonly reason: string };
}

export interface TableProfile {
  readonly rows: number;
  readonly columns: readonly ColumnProfile[];
  /** The column that was asked for, or else the likeliest. Absent if none could be a label. */
  readonly label?: string;
  readonly positive?: string;
}

/** Columns that are revealed together: an entry of a `*.slots.json`. */
export interface TableSlot {
  readonly name: string;
  readonly columns: readonly string[];
  readonly cost: number;
}

export interface Label {
  readonly column: string;
  readonly positive: string;
  /** The other value or, if there are several, `not` and the positive one. */
  readonly negative: string;
}

/** What a form needs to ask for a cell. An empty answer means that it is not known. */
export interface CellQuestion {
  readonly column: string;
  readonly kind: ColumnKind;
  /** The values of a category, or of a number that has only two. */
  readonly choices?: readonly string[];
  /** The least and the greatest number among the training rows. */
  readonly range?: readonly [number, number];
}

export interface ModelSummary {
  readonly label: Label;
  readonly slots: readonly TableSlot[];
  readonly threshold: number;
  readonly falsePositiveCost: number;
  readonly falseNegativeCost: number;
}

export interface Reveal {
  readonly slot: string;
  readonly cells: readonly { readonly column: string; readonly value: string }[];
  /** After this reveal. */
  readonly probability: number;
  readonly costSoFar: number;
}

export interface StepThrough extends QueryResult {
  /** With nothing revealed. */
  readonly prior: number;
  readonly reveals: readonly Reveal[];
}

export interface NextStep {
  /** Given what was answered so far. */
  readonly probability: number;
  readonly prediction: 0 | 1;
  readonly cost: number;
  /** Absent when the policy stops. */
  readonly ask?: { readonly slot: string; readonly cost: number; readonly questions: readonly CellQuestion[] };
}

export interface FlowNode {
  /** `other` gathers a step's rarer slots. */
  readonly kind: 'start' | 'slot' | 'other' | 'positive' | 'negative';
  readonly name: string;
  /** 0 for the start, the query's number for a slot, and one more than the last for an outcome. */
  readonly step: number;
  readonly count: number;
}

export interface FlowLink {
  /** Indices of nodes. */
  readonly source: number;
  readonly target: number;
  readonly count: number;
}

export interface PathCount {
  readonly slots: readonly string[];
  readonly count: number;
  readonly cost: number;
  readonly predictedPositive: number;
  /** Present for labelled rows. */
  readonly correct?: number;
  /** The first row that took it. */
  readonly example: number;
}

/** A graph with no cycle, as a Sankey diagram takes it. */
export interface Flow {
  readonly nodes: readonly FlowNode[];
  readonly links: readonly FlowLink[];
  /** The commonest, first. */
  readonly paths: readonly PathCount[];
}

export interface Quality {
  readonly f05: number;
  readonly precision: number;
  readonly recall: number;
  readonly accuracy: number;
  /** The cost of its errors, for each row. */
  readonly errorCost: number;
  readonly counts: Readonly<Record<'tp' | 'fp' | 'tn' | 'fn', number>>;
}

export interface TableEvaluation {
  /** Under the names that a run logs, less `eval_`. */
  readonly metrics: Metrics;
  readonly counts: Quality['counts'];
  readonly bins: readonly Bin[];
  readonly flow: Flow;
  /** The share of rows that used each slot. */
  readonly slotUse: readonly { readonly slot: string; readonly share: number }[];
}

export interface CostPoint extends Quality {
  readonly meanCost: number;
  readonly meanSlots: number;
  /** For a fixed set. */
  readonly slots?: readonly string[];
}

export type Comparison = Readonly<Record<'policy' | 'allSlots' | 'random' | 'bestFixed', CostPoint>>;

export type TableRunEvent =
  | { readonly type: 'pretraining'; readonly epoch: number; readonly epochs: number; readonly loss: number }
  | {
      readonly type: 'step';
      /** From 1. Step 0 has held-out scores only. */
      readonly step: number;
      /** The step's line of `metrics.jsonl`, less `step`. It holds no timings. */
      readonly metrics: Metrics;
      readonly evaluation?: TableEvaluation;
      /** Without the evaluation. */
      readonly seconds: number;
    };
