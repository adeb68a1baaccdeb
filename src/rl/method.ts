/** The seam between the loop and a method. The loop knows no method by name. */
import type { Random } from '../base/random.ts';
import type { TrainConfig } from '../config/keys.ts';
import type { Row } from '../data/dataset.ts';
import type { Gpu } from '../gpu/device.ts';
import type { Sequence, TokenScores } from '../model/policy.ts';
import type { Phase } from './events.ts';
import type { ChatMessage, GrammarPart, ImageFeatures } from '../model/types.ts';

/** Numbers by name. NaN means that there was nothing to measure; files hold it as null and charts as a gap. */
export type Metrics = Record<string, number>;

export interface Rollout {
  /** Forced tokens and the stop id included. */
  readonly completionIds: readonly number[];
  /** Under the temperature and the grammar, but no sampling filter. A forced token has 0. */
  readonly logprobs: readonly number[];
  /** The mean entropy, in nats, of the distributions that its free tokens were drawn from. */
  readonly meanEntropy: number;
  readonly truncated: boolean;
  readonly text: string;
  /** The values of the user's own rewards, filled in before a method scores or evaluates. */
  readonly customRewards?: Readonly<Record<string, number>>;
}

/** The rollouts of one prompt. */
export interface Group {
  readonly row: Row;
  readonly promptIds: readonly number[];
  /** Those of the row, if the model sees images. */
  readonly images?: readonly ImageFeatures[];
  readonly rollouts: readonly Rollout[];
}

/** One token or, where a character takes several, those together with their mean probability. */
export interface ProbedPiece {
  readonly text: string;
  readonly probability: number;
}

export interface Score {
  /** Unweighted, by the name in `reward_funcs`. */
  readonly rewards: Readonly<Record<string, number>>;
  /** The weighted sum. NaN leaves the rollout out of its group's statistics. */
  readonly reward: number;
  /** Text that the reward read the policy's probability of, in pieces, for a person to see. */
  readonly probed?: readonly ProbedPiece[];
}

export interface Scores {
  /** [group][rollout] */
  readonly scores: readonly (readonly Score[])[];
  /** The method's own metrics, each reward's `rewards/<log name>/mean` and `/std` among them. */
  readonly metrics: Metrics;
  /** [group][rollout]. They replace the group-mean baseline, and go to the loss as they are. */
  readonly advantages?: readonly (readonly number[])[];
  readonly notices?: readonly string[];
}

export interface Evaluation<Detail = unknown> {
  /** Without the `eval_` prefix. */
  readonly metrics: Metrics;
  /** Scores that `metrics.jsonl` holds as lists, likewise without the prefix. No chart draws them. */
  readonly lists?: Readonly<Record<string, readonly number[]>>;
  /** Plain data for the method's own panel. */
  readonly detail: Detail;
}

export interface RunPosition {
  /** Updates finished so far. */
  readonly step: number;
  readonly totalSteps: number;
  /** From 0. Only a filter's refill has more than one. */
  readonly round?: number;
}

/** What a reward may ask of the GPU. Log-probabilities are at the rollout temperature, and carry no gradient. */
export interface Scoring {
  /** For models of the method's own. After a lost device it is another. */
  readonly gpu: Gpu;
  /** The longest sequence that can be scored. */
  readonly maxTokens: number;
  logprobs(sequences: readonly Sequence[]): Promise<TokenScores[]>;
  /** Under the weights that RL started from. Only if the config keeps them: see `keepsReference`. */
  startingLogprobs(sequences: readonly Sequence[]): Promise<TokenScores[]>;
  /** Call it between long stretches of work. It waits out a pause, and throws after a stop. */
  breathe(): Promise<void>;
  /** Aborts at a stop, for work that waits on something else. */
  readonly signal?: AbortSignal;
  readonly report?: (phase: Phase, done: number, total: number) => void;
}

/** What a method carries from step to step. */
export interface Memory {
  /** Survives JSON.stringify and JSON.parse. */
  save(): unknown;
  /** Undefined goes back to the start of the run. Throws an InputError if the state is damaged. */
  restore(saved: unknown): void;
}

export type MethodFile = 'principles.json' | 'judge.json' | 'comparison.json';

/** What a method did between two steps. */
export interface Interlude {
  /** Plain data, as it now stands. The run's folder holds the latest, and its log all of them. */
  readonly files: Readonly<Partial<Record<MethodFile, unknown>>>;
  /** The round that has just ended, from 1, if one has. */
  readonly round?: number;
  readonly notices: readonly string[];
  /** If set, the run waits for the user. */
  readonly question?: string;
}

/** For a method that divides a run into rounds, and works between them. What it keeps belongs in its `memory`. */
export interface Rounds {
  /** The update of the batch that was scored last has been applied. A step that is abandoned must leave no trace. */
  commit(): void;
  /** Held-out rows are scored at a round's end. */
  endsAt(position: RunPosition): boolean;
  /** Asked before the first step, and after each. */
  isDue(position: RunPosition): boolean;
  between(position: RunPosition, scoring: Scoring): Promise<Interlude>;
}

/** What a method worked out from its config and data, and a trained model needs in order to be used without them. */
export interface Briefing {
  /** With its placeholders filled. Empty for none. */
  readonly systemPrompt: string;
  /** What the grammar's label slots choose from. Empty if it has none. */
  readonly labels: readonly string[];
}

export interface Method {
  /** Saved with the weights. */
  readonly briefing?: Briefing;
  /** What the user should know of this set-up before it runs. */
  readonly notices?: readonly string[];
  messages(row: Row): ChatMessage[];
  /** Guides every rollout, when present. The loop adds the stop token. */
  readonly grammar?: readonly GrammarPart[];
  /** Whether a reply has the format asked for. */
  readonly isWellFormed?: (text: string) => boolean;
  /** A warm-up target, in pieces that are tokenised one by one, as a grammar's are. The loop adds the stop token. */
  warmUpTarget(row: Row, random: Random): string[];
  /** How many tokens the sequences that it scores may add to a prompt and a rollout. */
  readonly scoredTokens?: number;
  score(groups: readonly Group[], position: RunPosition, scoring: Scoring): Scores | Promise<Scores>;
  evaluate(groups: readonly Group[], scoring: Scoring): Evaluation | Promise<Evaluation>;
  /** Saved with every checkpoint. */
  readonly memory?: Memory;
  readonly rounds?: Rounds;
  /** Changes some of its keys from the next batch on. Throws an InputError for values that it cannot take. */
  adjust?(changes: Partial<TrainConfig>): void;
  /** The keys that `adjust` takes, as they will be for the next batch. */
  settings?(): Partial<TrainConfig>;
}
