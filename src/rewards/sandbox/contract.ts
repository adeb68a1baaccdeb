/** What a user's reward function is given, and how the app and the CLI run it. */
import type { ChatMessage, ToolCall } from '../../base/chat.ts';
import { InputError } from '../../base/errors.ts';
import { SCRIPT_TITLES } from '../../config/turns.ts';

export interface RewardInput<Columns = Readonly<Record<string, unknown>>> {
  readonly completion: string;
  readonly problem: string;
  /** The right answers. */
  readonly answers: readonly string[];
  /** Whether the completion has the format that was asked for. */
  readonly valid: boolean;
  /** The answers that were read from it, in their order. Null where no confidence was given. */
  readonly candidates: readonly {
    readonly answer: string;
    readonly confidence: number | null;
    readonly correct: boolean;
  }[];
  readonly truncated: boolean;
  /** Null for a completion that came from no model. */
  readonly tokens: number | null;
  /** The user's record, whole. */
  readonly row: Columns;
  /** The conversation, which ends with the completion. */
  readonly messages: readonly ChatMessage[];
  /** The completions of the same prompt, this one among them. */
  readonly group: readonly string[];
}

export interface RewardOutput {
  /** NaN when the function returned null, which leaves it out of the sum. */
  readonly value: number;
  /** What it wrote to `console`. */
  readonly log: string;
  /** What a `ScriptCall` gave. */
  readonly json?: string;
}

/** One call of a user's tools or environment. */
export interface ScriptCall {
  readonly call: 'list' | 'run' | 'reset' | 'step';
  readonly seed: number;
  readonly row?: RewardInput['row'];
  readonly state?: unknown;
  /** Of `run`. */
  readonly name?: string;
  readonly args?: unknown;
  /** Of `step`. */
  readonly reply?: string;
  readonly calls?: readonly ToolCall['function'][];
}

export type SandboxInput = RewardInput | ScriptCall;

/** In characters of JSON, for all that one `ScriptCall` gives. */
export const LONGEST_RESULT = 200_000;

export function isScript(name: string): boolean {
  return Object.values<string>(SCRIPT_TITLES).includes(name);
}

/** What a message calls the code that was started under this name. */
export function titleOf(name: string): string {
  return isScript(name) ? name : `Reward ${name}`;
}

/** Rejects with an InputError if the function fails, or passes a limit. */
export type SandboxedReward = (input: SandboxInput) => Promise<RewardOutput>;

/** Gets the user's agreement to the code, or rejects, and only then puts it in a sandbox. `name` is a reward's, or one of `SCRIPT_TITLES`. */
export type StartReward = (name: string, code: string) => Promise<SandboxedReward>;

export const MEMORY_MIB = 64;

/** For each call. The caller enforces it from outside, since the interpreter cannot be interrupted within a built-in. */
export const TIME_LIMIT_MILLISECONDS = 2000;

export function tooSlow(name: string): InputError {
  return new InputError(
    `${titleOf(name)}: it ran for over ${TIME_LIMIT_MILLISECONDS / 1000} s on one ${isScript(name) ? 'call' : 'completion'}, and was stopped.`,
  );
}
