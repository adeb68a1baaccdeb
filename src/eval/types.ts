/** An evaluation as plain data: its config, what it stores, and its progress. All of it survives JSON. */
import type { ConfigKey, TrainConfig } from '../methods/registry.ts';
import type { JudgeChoice, JudgeUsage } from '../rewards/judge/types.ts';
import type { FormatPattern } from '../tasks/tagged/config.ts';
import type { BindingTarget, EvalJson } from './eval-json.ts';

export type { EvalJson };

/** The `_short` names exist only in eval configs. The sound metrics read them as the patterns without the suffix. */
export type EvalPattern = FormatPattern | 'multi_answer_short' | 'multi_answer_rlvr_short';
export type CheckFn = 'confidence_verifier' | 'llm_confidence_verifier';
/** What is appended to an output, in the order in which it happens. */
export type FollowUp = 'ans_at_end' | 'confidence_prob' | 'confidence_at_end';

/** The keys of a training config that say how a data set is read. */
export type ReadingKey = Exclude<
  Extract<ConfigKey, `dataset_${string}`>,
  'dataset_name' | 'dataset_train_split' | 'dataset_test_split'
>;

/** The keys of a training config that a model's entry takes under the same name. */
export const INHERITED_KEYS = [
  'num_candidates',
  'sys_prompt_name',
  'system_prompt',
  'strict_scoring',
  'confidences_sum_to_less_than_1',
  'constrained_decoding',
  'answer_slot',
  'think_text',
  'analysis_text',
  'max_think_tokens',
  'max_answer_tokens',
  'load_in_4bit',
] as const satisfies readonly ConfigKey[];
export type InheritedKey = (typeof INHERITED_KEYS)[number];

/** Which rows a run set aside, for data without a test split: its `seed`, `eval_sample_size` and training split. */
export interface HeldOut {
  readonly seed: number;
  readonly size: number;
  readonly split: string;
  /** How many rows they were chosen from. Of any other number, the same seed would choose others. */
  readonly of_rows: number | null;
}

export interface SharedSettings extends Pick<TrainConfig, ReadingKey> {
  readonly dataset_name: string | null;
  readonly split: string;
  readonly held_out: HeldOut | null;
  readonly hash_key: string;
  readonly sample_size: number | null;
  readonly store_name: string | null;
  readonly log_path: string | null;
  readonly fresh: boolean;
  readonly gpu_memory_gib: number;
}

/** A key that is undefined was left unsaid, and is inherited from what the model was trained with. */
export interface ModelEntry extends Partial<Pick<TrainConfig, InheritedKey>> {
  readonly name: string;
  /** Empty when the file names none. */
  readonly model: string;
  readonly n: number;
  readonly temperature: number;
  readonly seed: number;
  /** Null: outputs only, and no metrics. */
  readonly check_fn: CheckFn | null;
  /** From `check_fn_args.judge_model` and `judge_base_url`, under `llm_confidence_verifier`. */
  readonly judge: JudgeChoice | null;
  readonly vllm_task: readonly FollowUp[];
  readonly pass_k_vals: readonly number[];
  readonly task_spec: string;
  readonly tokenize_key: string;
  readonly fresh: boolean;

  /** From `check_fn_args`. */
  readonly format_pattern?: EvalPattern;
  readonly max_tokens?: number;
}

export interface EvalConfig {
  /** What messages call it. */
  readonly source: string;
  readonly shared: SharedSettings;
  readonly models: readonly ModelEntry[];
  readonly notices: readonly string[];
}

/** What an entry came to, once its model and the data were known. */
export interface ModelSetUp {
  readonly name: string;
  readonly model: string;
  /** Names its rows in the store. It changes with the weights, the data and any setting that an output depends on. */
  readonly key: string;
  /** How many rows it has when it is finished. */
  readonly rowCount: number;
  readonly pattern: EvalPattern;
  readonly candidates: number;
  readonly strict: boolean;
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
  readonly checkFn: CheckFn | null;
  readonly judge: JudgeChoice | null;
  readonly passK: readonly number[];
  /** The keys that came from the checkpoint. */
  readonly inherited: readonly string[];
  readonly notices: readonly string[];
}

export interface Output {
  /** What the model generated. The sound metrics read this alone. */
  readonly text: string;
  /** What the `vllm_task` steps added. The plain names read it too, for a single answer. */
  readonly appended: string;
  readonly tokens: number;
  readonly truncated: boolean;
  /** The steps that had to ask the model, and `confidence_prob` if it fell back on 0.5. */
  readonly needed: readonly FollowUp[];
  /** What each of a program's rewards paid for `text`. NaN where one gave no value. They are never stored. */
  readonly rewards?: Readonly<Record<string, number>>;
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
