/** Where a run happens. There is one host for a browser, in workers/, and one for Node, in cli/. */
import type { ByteSource, OutputFile } from '../base/bytes.ts';
import type { Dataset } from '../data/dataset.ts';
import type { DataKeys, DataRules } from '../data/keys.ts';
import type { DataConfig, DataHost } from '../data/resolve.ts';
import type { TrainConfig } from '../methods/registry.ts';
import type { Resources } from '../methods/training.ts';
import type { OpenPolicy } from '../model/policy.ts';
import type { ModelFiles } from '../model/types.ts';
import type { SightAids } from '../model/vision/sight.ts';
import type { StartReward } from '../rewards/sandbox/contract.ts';
import type { LogEnds, LogEntry } from './folder/logs.ts';
import type { SavedCheckpoint } from './folder/retention.ts';
import type { RunFacts } from './folder/run-file.ts';

export interface Host extends Resources {
  /** Opens the splits that one config names. */
  openData(config: DataConfig, rules: DataRules): DataHost;
  /** One split by itself, as an evaluation names it. No row after `limit` is used. Throws a MissingSplitError. */
  openSplit(name: string, split: string, keys: Partial<DataKeys>, limit?: number): Promise<Dataset>;
  /** Reads a file that a config names. A browser has no paths. */
  readonly openPath?: (path: string) => Promise<ByteSource>;
  /** The place called `output`. With `resume`, the run that is there, if any, is locked and read. */
  openStore(output: string, resume: boolean): Promise<RunStore>;
  /** Asks for the user's consent to some JavaScript, and only then runs it. */
  readonly startReward: StartReward;
  readonly sightAids: SightAids;
  /** Another back end, in place of the engine. */
  readonly openPolicy?: OpenPolicy;
  /** The files of python/cluster. */
  clusterProgram(): Promise<OutputFile[]>;
}

export interface SavedRun {
  readonly config: TrainConfig;
  /** Absent from a folder that the studio did not write. */
  readonly facts?: RunFacts;
}

export type Outcome = 'finished' | 'stopped' | 'failed';

/** A folder on disk, or IndexedDB. Weights appear and go whole or not at all, and are never ahead of the logs. */
export interface RunStore {
  /** What messages call it. */
  readonly name: string;
  /** The run that it holds, if it was opened for a resume. */
  readonly saved?: SavedRun & { readonly isFinished: boolean };
  /** Whether the warmed-up, best and last checkpoints are kept even under `save_strategy: no`. */
  readonly keepsCheckpoints?: boolean;
  /** Where a config's relative paths start. */
  readonly workingDirectory: string;
  /** The config to keep, and the same with its paths as they can be opened from here. */
  locate?(config: TrainConfig): { config: TrainConfig; paths: TrainConfig };
  /** One of the method's files, if the user has changed it since the run wrote it. */
  editedFile?(name: string): Promise<ByteSource | undefined>;
  /** How to do without a checkpoint that is damaged, as a sentence. */
  wayBack(step: number): Promise<string>;
  /** The name by which the host opens some of the run's weights as a model. */
  modelName(step: number | 'final'): string;

  /** Called once every check has passed. Until then nothing stored changes. */
  claim(config: TrainConfig, facts: RunFacts): Promise<void>;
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
  /** Lets others have the run. It has no outcome if it never began. */
  release(outcome?: Outcome, error?: string): Promise<void>;
}
