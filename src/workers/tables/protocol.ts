/** What the page and its workers say about tables, and about the models that Verifiable RL makes of them. */
import type { TrainConfig } from '../../methods/registry.ts';
import type {
  ModelSummary,
  NextStep,
  StepThrough,
  TableProfile,
  TableSlot,
} from '../../methods/verifiable-rl/types.ts';
import type { ModelFolder } from '../models/protocol.ts';
import type { Activity, Origins } from '../protocol.ts';

export type { StoredTable } from '../../storage/tables.ts';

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
