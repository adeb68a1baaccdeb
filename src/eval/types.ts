/** An evaluation as plain data: its config, what it stores, and its progress. All of it survives JSON. */
import type { ValuesOf } from '../config/fields.ts';
import type { TrainConfig } from '../methods/registry.ts';
import type { JudgeChoice, JudgeUsage } from '../rewards/judge/types.ts';
import type { Payment } from '../rewards/score.ts';
import type { FormatPattern } from '../tasks/tagged/config.ts';
import type { Description } from '../tasks/task.ts';
import type { Episode } from '../tasks/turns/episode.ts';
import type { BindingTarget, EvalJson } from './eval-json.ts';
import type { evalSharedKeys, FOLLOW_UPS, INHERITED_KEYS, ownKeys, setAsideKeys } from './keys.ts';

export type { EvalJson };

/** The `_short` names exist only in eval configs. The sound metrics read them as the patterns without the suffix. */
export type EvalPattern = FormatPattern | 'multi_answer_short' | 'multi_answer_rlvr_short';
export type FollowUp = (typeof FOLLOW_UPS)[number];

export interface SharedSettings extends Omit<ValuesOf<typeof evalSharedKeys>, 'held_out' | 'gpu_memory_utilization'> {
  readonly held_out: ValuesOf<typeof setAsideKeys> | null;
}

/** A training key that is undefined was left unsaid, and is inherited from what the model was trained with. */
export interface ModelEntry
  extends ValuesOf<typeof ownKeys>, Partial<Pick<TrainConfig, (typeof INHERITED_KEYS)[number]>> {
  /** From `check_fn_args.judge_model` and `judge_base_url`, under `llm_confidence_verifier`. */
  readonly judge: JudgeChoice | null;
  readonly vllm_task: readonly FollowUp[];
  /** From `check_fn_args`. */
  readonly format_pattern?: EvalPattern;
  /** Those of `TASK_KEYS` that it or the shared settings name. */
  readonly taskKeys: Partial<TrainConfig>;
}

export interface EvalConfig {
  /** What messages call it. */
  readonly source: string;
  readonly shared: SharedSettings;
  readonly models: readonly ModelEntry[];
  readonly notices: readonly string[];
}

/** The rewards that a model's outputs are scored with. */
export interface RewardsSetUp {
  /** `logName` is the NAME of `rewards/NAME/mean`, as in training. */
  readonly each: readonly { readonly name: string; readonly logName: string; readonly weight: number }[];
  /** False unless the weighted sum is all that training would pay. */
  readonly hasTotal: boolean;
  /** Two models' rewards are compared only if this is the same. */
  readonly digest: string;
}

/** What an entry came to, once its model and the data were known. */
export interface ModelSetUp {
  readonly name: string;
  readonly model: string;
  /** Names its rows in the store. It changes with the weights, the data and any setting that an output depends on. */
  readonly key: string;
  /** How many rows it has when it is finished. */
  readonly rowCount: number;
  /** These three are absent for replies of any form. See `TaggedSetUp`. */
  readonly pattern?: EvalPattern;
  readonly candidates?: number;
  readonly strict?: boolean;
  readonly rewards?: RewardsSetUp;
  /** `SCORING_REVISION`. A stored evaluation without one has the paper's values under the plain names, even if strict. */
  readonly revision?: number;
  readonly systemPrompt: string;
  /** What an answer slot allowed. Unless it is `off`, `format_rate` says nothing about the model. */
  readonly grammar: 'off' | 'free' | 'labels';
  readonly samples: number;
  readonly temperature: number;
  /** Below `max_tokens` if the model has too few positions. */
  readonly maxTokens: number;
  readonly seed: number;
  readonly followUps: readonly FollowUp[];
  readonly checkFn: ModelEntry['check_fn'];
  readonly judge: JudgeChoice | null;
  readonly passK: readonly number[];
  /** The keys that came from the checkpoint. */
  readonly inherited: readonly string[];
  readonly notices: readonly string[];
}

/** Of a model whose outputs are read by a format pattern. */
export type TaggedSetUp = ModelSetUp & Required<Pick<ModelSetUp, 'pattern' | 'candidates' | 'strict'>>;

export function isTagged(setUp: ModelSetUp): setUp is TaggedSetUp {
  return setUp.pattern !== undefined;
}

/** Its rewards are those of `text`. */
export interface Output extends Partial<Payment> {
  /** What the model generated. The sound metrics read this alone. */
  readonly text: string;
  /** What the `vllm_task` steps added. The plain names read it too, for a single answer. */
  readonly appended: string;
  readonly tokens: number;
  readonly truncated: boolean;
  /** The steps that had to ask the model, and `confidence_prob` if it fell back on 0.5. */
  readonly needed: readonly FollowUp[];
  /** With no format pattern, what the task made of it, and the model's probability of its answer. */
  readonly description?: Description;
  readonly confidence?: number;
  /** Of several turns. `text` is then the last. */
  readonly episode?: Episode;
}

export interface Verdict {
  readonly answer: string;
  readonly correct: boolean;
  /** Which reference answer the judge took it for, from 0, if it said. */
  readonly gold?: number;
  /** The reply gave no verdict, which counts as no. */
  readonly unclear?: true;
}

/** One model's work on one row. Results need nothing else, so they outlive the data set and the model. */
export interface EvaluatedRow {
  /** Its place in the split, from 0. */
  readonly index: number;
  /** The hash of its `hash_key` column. */
  readonly id: number;
  readonly problem: string;
  readonly answers: readonly string[];
  readonly aliases?: boolean;
  readonly source?: string;
  readonly posterior?: Readonly<Record<string, number>>;
  /** Their ids. The images stay with their data set. */
  readonly images?: readonly string[];
  /** The file's other columns. */
  readonly extra?: Readonly<Record<string, string>>;
  /** As the model saw it. */
  readonly prompt: string;
  /** Empty when the prompt was too long for the model. */
  readonly outputs: readonly Output[];
  /** A judge's word on each different answer in the outputs. */
  readonly verdicts?: readonly Verdict[];
  readonly judgeUsage?: JudgeUsage;
}

/** A model with its rows so far: always the first ones, in order. */
export interface ModelRun {
  readonly setUp: ModelSetUp;
  readonly rows: readonly EvaluatedRow[];
}

/** The version of `ModelSetUp` and `EvaluatedRow`, for whoever stores them. */
export const EVAL_STORE_VERSION = 1;

/** Of how replies and verdicts are scored. */
export const SCORING_REVISION = 2;

/** Where finished rows wait, under `ModelSetUp.key`, so that no row is generated twice. */
export interface EvalStore {
  /** All that were appended, in order. */
  rows(key: string): Promise<readonly EvaluatedRow[]>;
  /** Whole or not at all. */
  append(key: string, rows: readonly EvaluatedRow[]): Promise<void>;
  clear(key: string): Promise<void>;
}

/** Something that the config names and that cannot be had, so that the user must choose another. */
export type Unbound = BindingTarget & { readonly value: string; readonly reason: string };
