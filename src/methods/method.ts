/** What one paper adds to the studio. Only `name` and `title` are needed. */
import type { z } from 'zod';
import type { ByteSource, OutputFile } from '../base/bytes.ts';
import type { Conflict, Keys } from '../config/fields.ts';
import type { SharedConfig } from '../config/keys.ts';
import type { Cluster, Dataset, Row } from '../data/dataset.ts';
import type { ModelFiles } from '../model/types.ts';
import type { Departure, RewardInputs, RewardKind } from '../rewards/reward.ts';
import type { RoundEvent } from '../rl/events.ts';
import type { Hooks } from '../rl/hooks.ts';
import type { Metrics, SavedPrompt, Task } from '../tasks/task.ts';
import type { Resources, Training, TrainingInputs } from './training.ts';

/** A ready-made config. It lists only what differs from the defaults. */
export interface Preset<Config = SharedConfig> {
  readonly title: string;
  readonly description: string;
  /** Said before a run starts, if it may not learn. */
  readonly caveat?: string;
  readonly values: Partial<Config>;
}

/** Why a config's run would not read one of its keys. */
export interface Unread {
  readonly reason: string;
  readonly advice: string;
  /** Another key does its work, so even its default value says something that is not so. */
  readonly isReplaced?: boolean;
}

/** A JSON file that the round hook writes into the run's folder. */
export interface MethodFile {
  /** Checks the copies in an imported run's log. */
  readonly schema?: z.ZodType;
  /** If the user edits the file, a resume reads it as this one of `fileKeys`, and gives that to `Hooks.adjust`. */
  readonly key?: string;
}

/** How a run goes on in TRL, with the Python in python/cluster. */
interface TrlCompatibility<Config> {
  /** Why it cannot. */
  obstacle?(config: Config): string | undefined;
  /** What is lost on the way, as sentences. */
  omissions?(config: Config): string[];
  /** What each of its rewards accepts, where the row decides that. */
  targets?(config: Config, train: Dataset): Promise<(row: Row) => readonly Cluster[]>;
}

export interface TableRequest<Config> {
  /** A table's name, or its rows. */
  readonly dataset: string | readonly object[];
  /** What the model was trained with, if it says. */
  readonly config?: Config;
}

export interface TableResult {
  /** Empty if the rows have no labels. */
  readonly metrics: Metrics;
  /** The chief ones, as a line for a terminal. */
  readonly headline?: string;
  /** The table, with what the model made of each row. */
  readonly csv: string;
  readonly notices: readonly string[];
}

/** For a method that trains something other than a language model. */
export interface RunKind<Config> {
  /** What its weights are called as an export. They are whole, so `merged` means the same. */
  readonly format: string;
  /** Completes "NAME has ...", for a command that needs a language model. */
  readonly lacks: string;
  /** How many events of type `warm-up` come before step 0. */
  warmUpSteps(config: Config): number;
  open(config: Config, inputs: TrainingInputs): Promise<Training>;
  /** The file that marks a folder as one of its models, unless the folder holds a language model. */
  readonly modelMark: string;
  evaluate(folder: ModelFiles, request: TableRequest<Config>, host: Resources): Promise<TableResult>;
  /** The files of a checkpoint or of `final/` that may be shared. */
  exportFiles(folder: ModelFiles): Promise<OutputFile[]>;
  /** In Markdown. `origin` completes "It was ...". */
  modelCard(origin: string): string;
}

export interface Method<Config extends SharedConfig = SharedConfig> {
  /** The value of the key `method`. */
  readonly name: string;
  readonly title: string;
  readonly presets?: Readonly<Record<string, Preset<Config>>>;

  // Its part of the config.
  readonly keys?: Keys;
  /** What its keys start with, such as `name_`. */
  readonly keyPrefix?: string;
  /** Whether a config that names no method, and has these keys, means this one. */
  isImplied?(given: Readonly<Record<string, unknown>>): boolean;
  /** In place of the usual defaults, given the keys that were set. */
  defaults?(given: Readonly<Record<string, unknown>>): Readonly<Record<string, unknown>>;
  /** Of each reward, where `reward_weights` is null. By default the weights add up to 1. */
  readonly rewardWeight?: number;
  conflicts?(config: Config): Conflict[];
  /** What the user has yet to bring before a new run can start. Unlike a conflict, it keeps no stored run from opening. */
  lack?(config: Config): string | undefined;
  unread?(config: Config, key: string): Unread | undefined;
  /** Keys that may name a file. Before a run starts, what the reader gives takes the path's place. */
  readonly fileKeys?: Readonly<Record<string, (file: ByteSource) => Promise<unknown>>>;
  /** Keys that a resume may change, and those of them that set the run's length. */
  readonly freeKeys?: readonly string[];
  readonly lengthKeys?: readonly string[];
  /** For a key that a resume may change only in some ways. */
  mayChange?(key: string, saved: Config, config: Config): boolean;
  /** Its keys that have an entry for each of `reward_funcs`. */
  perRewardKeys?(config: Config): readonly string[];

  // Its part of a run.
  /** The plain task, by default. */
  task?(config: Config, saved?: SavedPrompt<Config>): Task;
  /** Whether it can do without its task: with `tools` or an `environment`, the task is the plain one. */
  readonly playsEpisodes?: boolean;
  /** Whether its task can do without reference answers. */
  readonly answersAreOptional?: boolean;
  /** The names that its task and its hooks answer to in `reward_funcs`. */
  readonly rewardNames?: readonly string[];
  /** Rewards that any method may list. */
  readonly rewards?: Readonly<Record<string, RewardKind<Config>>>;
  /** If it does not pay `reward_funcs`, the setting that says so, such as "KEY is VALUE". */
  whyUnpaid?(config: Config): string | undefined;
  /** The keys that then have it pay them. */
  readonly toPayRewards?: Partial<Config>;
  /** The preset whose model and rates a user's own prompts start with. Its method leads the app's gallery. */
  readonly ownTaskPreset?: string;
  hooks?(config: Config, inputs: RewardInputs): Hooks<Config> | Promise<Hooks<Config>>;
  readonly files?: Readonly<Record<string, MethodFile>>;
  readonly kind?: RunKind<Config>;

  // What the user is told.
  departures?(config: Config): Departure[];
  localJudges?(config: Config): readonly string[];
  /** Held-out metrics, without `eval_`, that a terminal shows after the usual ones. */
  readonly headlineMetrics?: readonly string[];
  /** A terminal's lines about a round. */
  describeRound?(event: RoundEvent): string[];
  /** Set if it pays for free reasoning in think tags: the preset that a small real model learns with. */
  readonly reasoningPreset?: string;
  /** Whether a reply's length is what is paid, so that no advice may shorten it. */
  paysForLength?(config: Config): boolean;
  /** Absent if TRL cannot go on with its runs. */
  readonly trl?: TrlCompatibility<Config>;
}
