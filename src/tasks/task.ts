/** What the model is asked, and what a good reply is. */
import type { Random } from '../base/random.ts';
import type { SharedConfig } from '../config/keys.ts';
import type { Row, Splits } from '../data/dataset.ts';
import type { ChatMessage, GrammarPart, ImageFeatures, Tokenizer } from '../model/types.ts';
import type { Episode, Turns } from './turns/episode.ts';

/** Numbers by name. NaN means that there was nothing to measure; files hold it as null and charts as a gap. */
export type Metrics = Record<string, number>;

export interface Rollout {
  /** Forced tokens and the stop id included. */
  readonly completionIds: readonly number[];
  /** 1 for each of them that the loss counts. A token that the model did not choose has 0. */
  readonly lossMask: readonly number[];
  /** Under the temperature and the grammar, but no sampling filter. A forced token has 0. */
  readonly logprobs: readonly number[];
  /** The mean entropy, in nats, of the distributions that its free tokens were drawn from. */
  readonly meanEntropy: number;
  readonly truncated: boolean;
  /** Of several turns, the last. */
  readonly text: string;
  readonly episode?: Episode;
}

/** A rollout, or text that no model wrote. */
export type Reply = Pick<Rollout, 'text'> & Partial<Rollout>;

/** The rollouts of one prompt. */
export interface Group {
  readonly row: Row;
  readonly promptIds: readonly number[];
  /** What an episode opened with, which may not be the row's own prompt. */
  readonly messages?: readonly ChatMessage[];
  /** Those of the row, if the model sees images. */
  readonly images?: readonly ImageFeatures[];
  readonly rollouts: readonly Rollout[];
}

export interface RunPosition {
  /** Updates finished so far. */
  readonly step: number;
  readonly totalSteps: number;
  /** How many times the filter has sent this step back for more groups. */
  readonly refill?: number;
}

/** A row's reference answers, how they are compared, and the chat that a reply goes on from. */
export type References = Pick<Row, 'answers' | 'aliases' | 'source' | 'messages' | 'isFlattened'>;

export interface StatedAnswer {
  readonly text: string;
  /** Absent when it states none. */
  readonly confidence?: number;
}

export interface MarkedAnswer extends StatedAnswer {
  /** Whether it earned credit. */
  readonly correct: boolean;
  /** The index of the reference answer that it matches. A repeat can match one and earn nothing. */
  readonly gold?: number;
  /** It says again what a higher-ranked answer said. */
  readonly repeats?: boolean;
}

/** What a task makes of one reply. It is stored as JSON. */
export interface Description {
  /** Whether it has the format asked for. If not, it has no answers. */
  readonly valid: boolean;
  /** In the order in which they were written. */
  readonly answers: readonly MarkedAnswer[];
}

export type Describe = (reply: string, references: References) => Description;

export interface Evaluation<Detail = unknown> {
  /** Without the `eval_` prefix. */
  readonly metrics: Metrics;
  /** Scores that `metrics.jsonl` holds as lists, likewise without the prefix. No chart draws them. */
  readonly lists?: Readonly<Record<string, readonly number[]>>;
  /** Plain data for the method's own panel. */
  readonly detail?: Detail;
}

/** What held-out scoring knows besides the rollouts. */
export interface HeldOutAids {
  readonly tokenizer: Pick<Tokenizer, 'decode'>;
  /** [group][rollout]: each reward, and their weighted sum. */
  readonly scores: readonly (readonly { readonly rewards: Readonly<Metrics>; readonly reward: number }[])[];
}

/** What a task works out from its config and data. It is saved with the weights, so that they can be used without them. */
export interface PromptSpec {
  /** With its placeholders filled. Empty for none. */
  readonly systemPrompt: string;
  /** What the grammar's label slots choose from. Empty if it has none. */
  readonly labels: readonly string[];
}

/** What some weights were trained with. Older checkpoints have only the config. */
export type SavedPrompt<Config = SharedConfig> = Partial<PromptSpec> & { readonly config: Config };

/** A piece of a reply, which is tokenised alone, and the weight of each of its tokens in the warm-up's loss. */
export interface WeightedText {
  readonly text: string;
  readonly weight: number;
}

/** Counts that go from one step of self-teaching to the next, and into checkpoints. */
export type Tallies = readonly (readonly [number, number, number, number])[];

export interface Lesson {
  readonly target: readonly WeightedText[];
  readonly samples: readonly (readonly WeightedText[])[];
}

/** The log-probability of each `next` piece, after a group's prompt and the pieces `before` it. */
export type Teacher = (
  questions: readonly {
    readonly group: number;
    readonly before: readonly string[];
    readonly next: readonly string[];
  }[],
) => Promise<number[][]>;

/**
 * For a warm-up whose last steps also learn from the model's own samples. `targets` has the ordinary target of each
 * group's row, and each group gets a lesson.
 */
export interface SelfTeaching {
  readonly steps: number;
  /** The last of `steps`, whose teacher is the model as it was before them. */
  readonly distillingSteps: number;
  teach(
    groups: readonly Group[],
    targets: readonly string[],
    earlier: Tallies,
  ): { lessons: Lesson[]; tallies: Tallies };
  distil(groups: readonly Group[], targets: readonly string[], teacher: Teacher): Promise<Lesson[]>;
}

/** It is made from a config alone. Spread `plainTask` to change only a part. */
export interface Task extends PromptSpec {
  messages(row: Omit<Row, 'answers'>): ChatMessage[];
  readonly describe: Describe;
  /** The task's own rewards, by name. `position` is absent outside training. */
  score(reply: Reply, references: References, position?: RunPosition): Metrics;
  /** Guides every rollout, if there is one. The sampler adds the stop token. */
  grammar(tokenizer: Pick<Tokenizer, 'encode'>): GrammarPart[] | undefined;
  /** In pieces that are tokenised one by one, as a grammar's are. The warm-up adds the stop token. */
  warmUpTarget(row: Row, random: Random): string[];
  readonly selfTeaching?: SelfTeaching;
  /** Of a training batch. */
  metrics(groups: readonly Group[], position: RunPosition): Metrics;
  /** Of the held-out rows. */
  evaluate(groups: readonly Group[], aids: HeldOutAids): Evaluation;

  /** Answers the model, in a rollout of several turns. */
  readonly turns?: Turns;
  /** The task, with what training needs to know of the rows. Throws an InputError if nothing could be learned. */
  prepare?(data: Splits, tokenizer: Pick<Tokenizer, 'size'>): Promise<Task>;
  /** What the user should know before training. */
  readonly notices?: readonly string[];
  /** In place of `reward_weights`, where they follow a schedule. */
  weights?(position?: RunPosition): readonly number[];
  /** For rewards that are not logged as `NAME_reward`. */
  readonly logNames?: Readonly<Record<string, string>>;

  /** A well-formed reply that gives `answers`, for trying a reward on. */
  exampleReply(answers: readonly string[], others: readonly Row[]): string;
  /** The answers in a reply that is unfinished, or not valid. */
  answersSoFar(text: string): StatedAnswer[];
  /** Says whether a grammar is on, and what it holds the answers to. */
  readonly grammarNote: string;
  /** The config key that chooses the form of a reply, if one does. */
  readonly formatKey?: string;
  /** How an evaluation reads its replies by a format pattern. With neither this nor `format_pattern`, it asks `describe`. */
  readonly asPattern?: {
    readonly values: Readonly<Record<string, unknown>>;
    /** Says what no pattern can read. */
    readonly notice?: string;
  };
}

/** Whether its replies are answers between tags, as opposed to text of any form. */
export function hasTags({ asPattern, formatKey }: Task): boolean {
  return asPattern !== undefined || formatKey === 'format_pattern';
}
