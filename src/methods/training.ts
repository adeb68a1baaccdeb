/** The seam between a kind of run and all that is written once around it: pausing, stopping, saving and recovering. */
import type { ByteSource, OutputFile } from '../base/bytes.ts';
import type { SharedConfig } from '../config/keys.ts';
import type { DeviceChoice, Gpu } from '../gpu/device.ts';
import type { ModelFiles, ResolveModel } from '../model/types.ts';
import type { JudgeAccess } from '../rewards/judge/open.ts';
import type { Progress, TrainingEvent } from '../rl/events.ts';
import type { Gate } from '../rl/gate.ts';
import type { Hooks } from '../rl/hooks.ts';
import type { StartingPoint } from '../rl/state.ts';

/** What a host lends to any work. Nothing is opened until it is asked for. */
export interface Resources extends Pick<JudgeAccess, 'judgeKey'> {
  readonly resolveModel: ResolveModel;
  /** A file of rows, as the user gave it. */
  readonly openTable: (name: string) => Promise<ByteSource>;
  /** A new device, which the caller destroys. The choice is `auto` by default. */
  readonly requestGpu: (choice?: DeviceChoice) => Promise<Gpu>;
  /** transformers.js, set up for this host. */
  readonly transformers: () => Promise<typeof import('@huggingface/transformers')>;
  /** Sets `navigator.gpu`, for a library that looks there. Throws an InputError if there is no adapter, or with `onlyCard` no driver. */
  readonly exposeWebGpu?: (onlyCard: boolean) => Promise<void>;
  readonly onProgress: (progress: Progress) => void;
  /** Takes a line about what is being done, which is not kept with a run. */
  readonly log: (text: string) => void;
}

/** Here `requestGpu` gives the run's one device, which the run destroys. */
export interface TrainingInputs extends Resources, JudgeAccess {
  readonly gate: Gate;
  /** The one to go on from. */
  readonly checkpoint?: ModelFiles;
}

/** A run that has been checked and loaded, and has written nothing. */
export interface Training extends Pick<Hooks<SharedConfig>, 'adjust' | 'settings'> {
  readonly step: number;
  readonly totalSteps: number;
  readonly stepsPerEpoch: number;
  readonly isWarmingUp: boolean;
  readonly isComplete: boolean;
  /** Undefined for a new run. */
  readonly start?: StartingPoint;
  /** For `run.json`. */
  readonly facts: { readonly data_sha256: string; readonly train_rows: number; readonly held_out_rows: number };
  /** It passes the gate as it goes. An event that is abandoned leaves no trace in the files below. */
  events(): AsyncGenerator<TrainingEvent>;
  /** The model as it stands. Once read, the files no longer need the device. */
  modelFiles(): Promise<OutputFile[]>;
  /** Those, and all else that an exact resume needs. */
  checkpointFiles(): Promise<OutputFile[]>;
  dispose(): void;
}
