/** A reward that is not a task's own rule: it may need a model, a sandbox or a server. Any task can have it. */
import type { Conflict, Keys } from '../config/fields.ts';
import type { SharedConfig } from '../config/keys.ts';
import type { Splits } from '../data/dataset.ts';
import type { Gpu } from '../gpu/device.ts';
import type { Sequence, TokenScores } from '../model/policy.ts';
import type { Tokenizer } from '../model/types.ts';
import type { Group, Metrics, RunPosition, Task } from '../tasks/task.ts';
import type { JudgeAccess } from './judge/open.ts';

/** What a reward may ask of the run. Log-probabilities are at the rollout temperature, and carry no gradient. */
export interface RewardContext {
  /** Absent for held-out rows. */
  readonly position?: RunPosition;
  /** For a frozen model beside the policy. */
  requestGpu(): Promise<Gpu>;
  /** The longest sequence that can be scored. */
  readonly maxTokens: number;
  logprobs(sequences: readonly Sequence[]): Promise<TokenScores[]>;
  /** Under the weights that RL started from. See `RewardKind.needsReference`. */
  referenceLogprobs(sequences: readonly Sequence[]): Promise<TokenScores[]>;
  /** Call it between long stretches of work. It waits out a pause, and throws after a stop. */
  yield(): Promise<void>;
  /** Aborts at a stop, for work that waits on something else. */
  readonly signal?: AbortSignal;
  readonly report?: (phase: string, done: number, total: number) => void;
}

/** What a reward or a method carries from step to step. All of a run's are saved as one object, so their keys must differ. */
export interface Memory {
  /** Survives JSON.stringify and JSON.parse. */
  save(): object;
  /** Undefined goes back to the start of the run. Throws an InputError if the state is damaged. */
  restore(saved: unknown): void;
}

/** One token or, where a character takes several, those together with their mean probability. */
export interface ProbedPiece {
  readonly text: string;
  readonly probability: number;
}

export interface RewardValues {
  /** [group][rollout]. NaN leaves the reward out of that rollout's sum. */
  readonly values: readonly (readonly number[])[];
  /** [group][rollout]: text that the reward read the policy's probability of, for a person to see. */
  readonly probed?: readonly (readonly (readonly ProbedPiece[] | undefined)[])[];
  readonly metrics?: Metrics;
  readonly notices?: readonly string[];
}

export interface Reward {
  score(groups: readonly Group[], context: RewardContext): RewardValues | Promise<RewardValues>;
  /** Does some of `score`'s work for one group, while the policy still writes others. It must not use the device. */
  scoreEarly?(group: Group, context: RewardContext): Promise<void>;
  /** Where it is not logged as `NAME_reward`. */
  readonly logName?: string;
  /** Held-out rows are not shown to it, and then have no total reward. */
  readonly isForTrainingOnly?: boolean;
  /** How many tokens the sequences that it scores may add to a prompt and a rollout. */
  readonly scoredTokens?: number;
  readonly memory?: Memory;
  /** What the user should know before training. */
  readonly notices?: readonly string[];
}

/** Text that a run sends away from this machine. The user is told before it does. */
export interface Departure {
  readonly url: string;
  /** A sentence or two. */
  readonly text: string;
}

/** None for a model on this machine. */
export function departure(url: string | null | undefined, role: string, what: string): Departure[] {
  return url ? [{ url, text: `Text is sent to ${url} for the ${role}: ${what}.` }] : [];
}

export interface RewardInputs extends JudgeAccess {
  readonly task: Task;
  readonly data: Splits;
  readonly tokenizer: Tokenizer;
}

/** What a name in `reward_funcs` stands for, under any method. */
export interface RewardKind<Config extends SharedConfig = SharedConfig> {
  readonly keys?: Keys;
  conflicts?(config: Config): Conflict[];
  /** Whether the run must keep a copy of the weights that RL starts from. */
  needsReference?(config: Config): boolean;
  /** Whether every row must have reference answers. */
  readonly needsAnswers?: boolean;
  /** Whether it takes a forward pass of the policy. */
  readonly runsPolicy?: boolean;
  departures?(config: Config): Departure[];
  localJudges?(config: Config): readonly string[];
  create(config: Config, inputs: RewardInputs): Promise<Reward>;
}
