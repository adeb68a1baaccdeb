/** What the page and its workers say about training runs. */
import type { MetricLog } from '../../base/metric-log.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import type { TrainingEvent } from '../../rl/events.ts';
import type { Round } from '../../rl/hooks.ts';
import type { ShownGroup } from '../../runs/folder/shown.ts';
import type { QueuedRun } from '../../storage/records.ts';
import type { Metrics } from '../../tasks/task.ts';
import type { Draft } from '../config/protocol.ts';
import type { ModelFolder } from '../models/protocol.ts';
import type { Activity, Origins } from '../protocol.ts';
import type { MayRunReward } from '../rewards/protocol.ts';

export { QUEUE_CHANNEL, RUNS_CHANNEL } from '../../storage/tabs.ts';

/** What a resume may change. The model and the data must be the same ones, under whatever name. */
export type ResumeChanges = Partial<TrainConfig>;

/** By address. They are held in memory, and sent in one header. */
export type JudgeKeys = Readonly<Record<string, string>>;

export interface Resume {
  readonly id: number;
  /** The checkpoint to go on from; whatever is later goes. By default the newest, or with none the very start. */
  readonly step?: number;
  readonly changes?: ResumeChanges;
}

export type RunSubject = { readonly draft: Draft } | { readonly queued: QueuedRun } | { readonly resume: Resume };

export type RunRequest = Origins & RunSubject & { readonly judgeKeys?: JudgeKeys };

/** As typed. */
export interface SweepForm {
  readonly grid: readonly { readonly key: string; readonly values: string }[];
  readonly seeds: string;
}

/** A run that has passed every check. */
export interface RunInfo {
  readonly title: string;
  /** Its folder's name, which no other run has. */
  readonly name: string;
  readonly config: TrainConfig;
  readonly totalSteps: number;
  readonly trainRows: number;
  readonly heldOutRows: number;
  /** Of a recorded example, which has no weights or rollouts: the back end that trained it. */
  readonly recordedWith?: string;
}

export interface Point {
  readonly step: number;
  readonly metrics: Metrics;
}

export interface HeldOutPoint extends Point {
  /** The method's own. Undefined in a run whose folder has only the numbers. */
  readonly detail: unknown;
}

export interface RoundPoint extends Pick<Round, 'files' | 'round'> {
  readonly step: number;
}

export interface StepGroups {
  readonly step: number;
  readonly groups: readonly ShownGroup[];
}

/** `training`: in this tab or another. `interrupted`: its tab or process ended while it trained. */
type StoredStatus = 'training' | 'interrupted' | 'stopped' | 'finished' | 'failed';

export interface CheckpointSummary {
  /** Its name as a model: `<folder>/checkpoint-N` or `<folder>/final`. */
  readonly model: string;
  readonly step: number;
  /** The final weights are those of the last checkpoint, without what a resume needs. */
  readonly isFinal: boolean;
  readonly isBest: boolean;
  /** The run's `bestMetric`, if the step was scored on held-out rows. */
  readonly score?: number;
  readonly bytes: number;
}

export interface RunSummary extends Pick<RunInfo, 'recordedWith'> {
  readonly id: number;
  readonly folder: string;
  readonly title: string;
  readonly config: TrainConfig;
  readonly status: StoredStatus;
  readonly error?: string;
  readonly step: number;
  readonly totalSteps: number;
  /** Milliseconds since 1970. */
  readonly createdAt: number;
  /** When this browser last began to train it. */
  readonly trainedAt?: number;
  /** Of its logs and weights together. */
  readonly bytes: number;
  readonly bestMetric: string;
  readonly queuedAs?: string;
  /** Oldest first, and `final` last. */
  readonly checkpoints: readonly CheckpointSummary[];
}

/** What a run has logged. */
export interface RunHistory {
  readonly notices: readonly string[];
  readonly warmUp: readonly Point[];
  readonly metrics: MetricLog;
  /** Steps that were scored on held-out rows. A long stored run gives an even selection; `metrics` has them all. */
  readonly heldOut: readonly HeldOutPoint[];
  readonly rounds: readonly RoundPoint[];
  readonly latestGroups?: StepGroups;
}

export interface LoadedRun extends RunHistory {
  /** Negative for a run that could not be stored. */
  readonly id: number;
  readonly info: RunInfo;
  /** Of a run that this tab has trained: what can be moved, as it was when the run was opened or last adjusted. */
  readonly settings?: Partial<TrainConfig>;
  readonly status: StoredStatus;
  readonly error?: string;
}

export type Steered = Pick<LoadedRun, 'info' | 'settings'>;

export interface StepUpdate extends Point {
  readonly type: 'step';
  /** Empty when the step drew no new rollouts. */
  readonly groups: readonly ShownGroup[];
  /** The method's own, on steps with held-out scores. */
  readonly evaluation?: unknown;
  readonly tokensPerSecond: number;
  /** NaN until a step has been timed. */
  readonly secondsLeft: number;
}

export type RunUpdate =
  | ({ readonly type: 'activity' } & Activity)
  | { readonly type: 'notice'; readonly text: string }
  | ({ readonly type: 'warm-up' } & Point)
  | StepUpdate
  /** At a `hold`, the run has paused itself. */
  | Extract<TrainingEvent, { type: 'hold' | 'round' }>
  /** After a lost device: the run is back at a checkpoint. */
  | { readonly type: 'rewound'; readonly history: RunHistory }
  | {
      readonly type: 'ended';
      readonly outcome: 'finished' | 'stopped' | 'failed';
      readonly error?: string;
      /** Whether the worker holds weights that are stored nowhere. */
      readonly unsaved: boolean;
    };

export interface ExportedZip {
  readonly fileName: string;
  readonly zip: Blob;
  /** What the user should know of it, such as how far rounding moved the weights. */
  readonly notes?: readonly string[];
}

/** What an import found. */
export type Imported =
  | { readonly kind: 'run'; readonly id: number; readonly leftOut: readonly string[] }
  | { readonly kind: 'model'; readonly folder: ModelFolder };

export interface RunWorker {
  /** Loads and checks config, data and model, and only then stores the run. It trains nothing. */
  prepare(request: RunRequest, onUpdate: (update: RunUpdate) => void, mayRun: MayRunReward): Promise<LoadedRun>;
  /** Resolves after the `ended` update. */
  train(): Promise<void>;
  pause(): void;
  resume(judgeKeys?: JudgeKeys): void;
  /** With a `fault`, the run counts as failed. */
  stop(fault?: string): void;
  /** Moves what the method lets be moved, from the next batch on, and saves it. */
  adjust(changes: Partial<TrainConfig>): Steered;
  /** The weights as they are now, stored or not. */
  export(format: string, onProgress: (bytes: number) => void, dtype?: string): Promise<ExportedZip>;
}
