/** How a run is stored: one small record, its logs a step at a time, and a stored folder for each set of weights. */
import type { TrainConfig } from '../config/keys.ts';
import type { LogFile } from '../runs/folder/logs.ts';
import type { SavedCheckpoint } from '../runs/folder/retention.ts';
import type { RunFacts } from '../runs/folder/run-file.ts';

export const STORED_RUN_VERSION = 1;

export interface StoredCheckpoint extends SavedCheckpoint {
  readonly bytes: number;
}

export interface StoredRun {
  readonly id: number;
  readonly version: number;
  /** Its weights are the stored folders `<folder>/checkpoint-N` and `<folder>/final`. It never changes. */
  readonly folder: string;
  readonly title: string;
  readonly config: TrainConfig;
  readonly facts: RunFacts;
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
}

export type RunLogKey = [run: number, file: LogFile, step: number];
/** The step's lines, as its file holds them. */
export type RunLogItem = string;
