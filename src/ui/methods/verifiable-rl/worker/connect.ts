/** What the panel and its two workers say about tables, and about the models that are made of them. */
import type { TrainConfig } from '../../../../methods/registry.ts';
import type {
  ModelSummary,
  NextStep,
  StepThrough,
  TableProfile,
  TableSlot,
} from '../../../../methods/verifiable-rl/types.ts';
import { connect, type Connection } from '../../../../workers/connect.ts';
import type { ModelFolder } from '../../../../workers/models/protocol.ts';
import type { Activity, Origins } from '../../../../workers/protocol.ts';

/** What a dropped file's first rows could be. */
export interface TableSniff {
  /** Its columns are the usual ones of questions and answers. */
  readonly isQuestions: boolean;
  /** It has a likely label, and several columns to tell it from. */
  readonly isTable: boolean;
  readonly columns: readonly string[];
}

export type TableChoice = Pick<TrainConfig, 'dataset_name' | 'vrl_label' | 'vrl_positive' | 'vrl_slots'>;

/** The Train form's table, as a run would take it. */
export interface TableView extends TableProfile {
  readonly slots: readonly TableSlot[];
  /** The slots' columns that the table lacks. */
  readonly strays: readonly string[];
}

/** Looks at tables before a run. */
export interface TableWorker {
  /** A file that cannot be read is neither, and its import says why. */
  sniffTable(file: File): Promise<TableSniff>;
  /** Gives its name. Nothing is stored of a file that cannot be read to its end. */
  addTable(file: File): Promise<string>;
  readSlots(file: File): Promise<TableSlot[]>;
  viewTable(config: TableChoice): Promise<TableView>;
}

export interface ScoredFile {
  readonly csv: string;
  readonly rows: number;
  readonly positives: number;
  readonly meanCost: number;
  readonly notices: readonly string[];
}

export interface TableModelWorker {
  /** A checkpoint by its name, or a folder that was dropped. */
  open(model: string | ModelFolder, origins: Origins, onActivity: (activity: Activity) => void): Promise<ModelSummary>;
  next(answers: Readonly<Record<string, string>>): Promise<NextStep>;
  score(file: File): Promise<ScoredFile>;
  /** A row of the file that was scored last, from 0. */
  stepThrough(row: number): Promise<StepThrough>;
}

export function connectTableModel(): Connection<TableModelWorker> {
  const worker = new Worker(new URL('./model.worker.ts', import.meta.url), { type: 'module', name: 'table model' });
  return connect(worker);
}

let tables: Connection<TableWorker> | undefined;

/** It lives as long as the page, once it is needed. */
export function tableWorker(): Connection<TableWorker> {
  return (tables ??= connect(
    new Worker(new URL('./table.worker.ts', import.meta.url), { type: 'module', name: 'table' }),
  ));
}
