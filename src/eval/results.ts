/** What an evaluation found, as plain data. Null stands where there was nothing to measure. */
import type { JudgeUsage } from '../rewards/judge/types.ts';
import type { StoredBin } from '../tasks/metrics/calibration.ts';
import type { MultiAnswerDetail } from '../tasks/tagged/evaluate.ts';
import type { ModelSetUp, Output } from './types.ts';

/** A value, and the 95% bootstrap interval over rows. */
export interface Estimate {
  readonly value: number | null;
  readonly low: number | null;
  readonly high: number | null;
}

/** By the keys of `metrics.json`. */
export type Estimates = Readonly<Record<string, Estimate>>;

/** What `k` answers achieve: whole samples first, then the top-ranked answers of one more. */
export interface AtK {
  readonly k: number;
  /** The mean number of different correct answers among them. */
  readonly coverage: number;
  /** The chance that any is correct. */
  readonly pass: number;
  /** The same for the `k` most frequent reference answers. */
  readonly baselineCoverage: number;
  readonly baselinePass: number;
}

/** An output answers if its top-ranked answer has at least `threshold` as its confidence. */
export interface Abstention {
  readonly threshold: number;
  /** A share of all outputs. An unparsable one never answers. */
  readonly answered: number;
  /** Of the top-ranked answer, among those that answered. */
  readonly accuracy: number | null;
}

/** Giving every row the same answers, the most frequent reference answers, each with its own hit rate as the confidence. */
interface Baseline {
  readonly answers: readonly string[];
  /** `top1_accuracy`, `hit_rate`, `coverage` and `candidate_brier`. */
  readonly metrics: Estimates;
}

export interface ModelScores {
  /** The metrics of training, with `accuracy` renamed `top1_accuracy`. */
  readonly sound: Estimates;
  /** The paper's plain names, such as `accuracy` and `ece`. `hasPaperValues` says what they carry. `summary.json` has this key. */
  readonly upstream: Estimates;
  /** This model minus the first that has scores, paired by row, for both kinds of key. Empty for that first one. */
  readonly versusFirst: Estimates;
  /** How many answers `coverage` and the baseline count in. */
  readonly setSize: number;
  readonly baseline: Baseline;
  /** Reliability bins and diversity histograms. */
  readonly detail: MultiAnswerDetail;
  /** From k = 1 to all the answers of a row. */
  readonly atK: readonly AtK[];
  /** For the thresholds 0, 0.01 .. 1. Empty under a pattern without confidences. */
  readonly abstention: readonly Abstention[];
}

/** What needs no format pattern: the rewards and, for replies of any form, the statistics of training's held-out rows. */
export interface TaskScores {
  /** What could not be measured has no key. */
  readonly metrics: Estimates;
  /** This model minus the first that has any, paired by row. Empty for that first one. */
  readonly versusFirst: Estimates;
  /** Set if its rewards are not those of that first model, and so are not compared. */
  readonly hasOtherRewards?: true;
  /** Of the answers' own probabilities, if there are any. */
  readonly reliability?: readonly StoredBin[];
}

export interface ModelResult {
  readonly setUp: ModelSetUp;
  /** Rows so far, of `setUp.rowCount`, with those that were too long. */
  readonly rows: number;
  /** Rows whose prompt was too long for the model. No metric counts them. */
  readonly tooLong: number;
  readonly outputs: number;
  /** Outputs that reached `maxTokens`. */
  readonly truncated: number;
  readonly tokens: number;
  /** Shares of the outputs, for the steps that were on: `ans_calls_needed` and the like. */
  readonly calls: Readonly<Record<string, number>>;
  readonly judgeUsage: JudgeUsage | null;
  /** The judge's replies that gave no verdict. They count as no. */
  readonly unclearVerdicts: number;
  /** Absent under a format pattern with no rewards, and until there is an output. */
  readonly taskScores?: TaskScores;
  /** Null without a format pattern and a `check_fn`, and until there is an output. */
  readonly scores: ModelScores | null;
}

interface CandidateView {
  readonly answer: string;
  readonly confidence: number | null;
  readonly correct: boolean;
}

export interface SampleView extends Pick<Output, 'rewards' | 'reward'> {
  readonly text: string;
  readonly appended: string;
  readonly tokens: number;
  readonly truncated: boolean;
  readonly parsable: boolean;
  /** As the sound metrics read them, best-ranked first. Empty if it is not parsable. */
  readonly candidates: readonly CandidateView[];
}

export interface RowView {
  readonly index: number;
  readonly id: number;
  readonly problem: string;
  /** As the first model that has reached it saw it. */
  readonly prompt: string;
  readonly images?: readonly string[];
  readonly answers: readonly string[];
  readonly extra?: Readonly<Record<string, string>>;
  /** Each model's samples: null if it has not reached the row, and empty if the prompt was too long for it. */
  readonly samples: readonly (readonly SampleView[] | null)[];
}

/** Whether `accuracy`, `ece` and the other plain names are computed as the multi-answer paper's code does. */
export function hasPaperValues({ strict, revision }: ModelSetUp): boolean {
  return !strict || revision === undefined;
}

/** What a reader of the table must know to trust it. */
export function caveatsOf(result: ModelResult): string[] {
  const { setUp, outputs, truncated, judgeUsage: usage, unclearVerdicts: unclear, scores, taskScores } = result;
  const silent = setUp.rewards?.each.filter(
    ({ logName }) => taskScores && !(`rewards/${logName}/mean` in taskScores.metrics),
  );
  return [
    truncated > 0 && `${truncated} of ${outputs} outputs were cut off at ${setUp.maxTokens} tokens.`,
    ...(silent ?? []).map(({ name }) => `The reward ${name} gave no value for any output.`),
    taskScores?.hasOtherRewards &&
      'Its rewards are not those of the first model. To compare them, write reward_funcs in the shared settings.',
    taskScores?.metrics.format_rate?.value === 0 && 'No answer was found in any output. Check answer_extractor.',
    scores?.sound.format_rate.value === 0 &&
      `No output is valid for ${setUp.pattern}. Check the prompt and the pattern, or set constrained_decoding to true.`,
    scores &&
      hasPaperValues(setUp) &&
      "accuracy, pass@k, ece and the other plain names follow the paper's code, faults included. An evaluation with strict_scoring true gives them sound values.",
    usage &&
      `The judge read ${usage.promptTokens} tokens and wrote ${usage.completionTokens}, in ${usage.requests} requests.`,
    unclear > 0 && `${unclear} of the judge's replies were neither yes nor no, and count as no.`,
  ].filter((line) => typeof line === 'string');
}
