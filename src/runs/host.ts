/** Where a run is kept: a folder on disk, or IndexedDB. */
import type { OutputFile } from '../base/bytes.ts';
import type { TrainConfig } from '../config/keys.ts';
import type { ModelFiles } from '../model/types.ts';
import type { LogEnds, LogEntry } from './folder/logs.ts';
import type { SavedCheckpoint } from './folder/retention.ts';
import type { RunFacts } from './folder/run-file.ts';

/** Weights appear and go whole or not at all, and are never ahead of the logs. */
export interface RunStore {
  describe(config: TrainConfig, facts: RunFacts): Promise<void>;
  append(entries: readonly LogEntry[]): Promise<void>;
  /** Drops the later steps of each log, and whatever an interruption left half-written. */
  cutLogs(ends: LogEnds): Promise<void>;
  /** Oldest first. */
  checkpoints(): Promise<readonly SavedCheckpoint[]>;
  openCheckpoint(step: number): Promise<ModelFiles>;
  /** In place of any of the same step. */
  saveCheckpoint(checkpoint: SavedCheckpoint, files: readonly OutputFile[]): Promise<void>;
  removeCheckpoint(step: number): Promise<void>;
  saveFinal(files: readonly OutputFile[]): Promise<void>;
  removeFinal(): Promise<void>;
  /** Why a write failed, as a sentence. */
  explain(error: unknown): string;
}
