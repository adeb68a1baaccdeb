/** What the page and its workers say about users' own rewards. */
import type { RewardInput, RewardOutput, SandboxInput } from '../../rewards/sandbox/contract.ts';
import type { EditedReward, Review, View } from '../../runs/debugger/debugger.ts';
import type { Pair } from '../../runs/folder/run-file.ts';
import type { Draft } from '../config/protocol.ts';
import type { Activity, Origins } from '../protocol.ts';

/** Asks the user, unless they have already agreed to this very code. */
export type MayRunReward = (name: string, code: string) => Promise<boolean>;

export interface SandboxWorker {
  load(name: string, code: string): Promise<void>;
  call(input: SandboxInput): RewardOutput;
}

/** A rollout to try a reward on. */
export interface TrialRollout {
  readonly label: string;
  readonly input: RewardInput;
}

export interface SamplesWorker {
  /** A few real rollouts of the form's model, on its first training rows. */
  draw(
    draft: Draft,
    origins: Origins,
    onActivity: (activity: Activity) => void,
    mayRun: MayRunReward,
  ): Promise<TrialRollout[]>;
}

export type Trial = RewardOutput | { readonly error: string };

export interface DebuggerWorker {
  open(runId: number, origins: Origins): Promise<void>;
  /** Any code in `rewards` is run, so the user must have written it or agreed to it. */
  review(rewards: readonly EditedReward[], view: View, onActivity: (activity: Activity) => void): Promise<Review>;
  csv(rewards: readonly EditedReward[]): Promise<string>;
  markPair(pair: Pair, isKept: boolean): Promise<void>;
}
