/** What one method adds to the screens. Every slot may be left out: the screens then show what any language model has. */
import type { ComponentType } from 'react';
import type { ConfigKey, TrainConfig } from '../../methods/registry.ts';
import type { Metrics } from '../../tasks/task.ts';
import type { ModelFolder } from '../../workers/models/protocol.ts';
import type { ResumeChanges } from '../../workers/runs/protocol.ts';
import { formatPercent } from '../format.ts';
import type { RunRecord } from '../state/run-record.ts';
import type { Stage } from './stages.ts';

export interface ConfigProps {
  readonly config: TrainConfig;
}

export interface PanelProps {
  readonly run: RunRecord;
  /** The start and then, unless it is the start, the evaluation in view. */
  readonly stages: readonly Stage[];
  /** The step that is being replayed. Undefined while the latest is in view. */
  readonly at: number | undefined;
}

/** A held-out score, for the row above the charts. */
export type Figure = readonly [
  key: string,
  label: string,
  better: 'higher' | 'lower' | 'neither',
  format: (value: number | undefined) => string,
  meaning: string,
];

/** For a method whose replies have a format. Under a grammar, only the unaided rate says anything. */
export function formatRate({ constrained_decoding: isGuided }: TrainConfig): Figure {
  const meaning = `Completions that could be parsed${isGuided ? ' with the grammar off' : ''}.`;
  return isGuided
    ? ['eval_unaided_format_rate', 'Format, unaided', 'higher', formatPercent, meaning]
    : ['eval_format_rate', 'Format rate', 'higher', formatPercent, meaning];
}

/** A dropped file, as far as its name and first bytes tell. */
export interface Glimpse {
  readonly name: string;
  /** Whether it has any of these JSON keys, with `|` between them. */
  readonly hasKey: (names: string) => boolean;
  /** Whether it looks like data, a config or something else that every method takes. */
  readonly isKnown: boolean;
}

/** A kind of file that only this method reads. */
interface OwnFile {
  /** Completes "Drop one ... at a time". */
  readonly what: string;
  claims(file: Glimpse): boolean;
  /** Without it, any number of them go to `takesData`. */
  receive?(file: File): Promise<void>;
}

/** What the studio offers for a run, unless its panel says no. */
export interface Offers {
  /** Of time and memory, beside the Train button. */
  readonly hasEstimate: boolean;
  /** Charts of the rewards, the filter and the optimiser, under TRL's names. */
  readonly hasLoopCharts: boolean;
  readonly hasRollouts: boolean;
  /** Whether a resume may name another model, data set or memory budget. */
  readonly canMove: boolean;
}

export interface MethodPanel extends Partial<Offers> {
  // The Train screen.
  /** What it does, in a line, for its card in the gallery. The card opens its first preset. */
  readonly summary?: string;
  /** In the open, in place of the fold of rewards. */
  readonly Rewards?: ComponentType<ConfigProps>;
  /** In a fold under the method's title. */
  readonly Fields?: ComponentType;
  /** Those that `Fields` sets besides the method's own. */
  readonly sharedKeys?: readonly ConfigKey[];
  /** Whether "More settings" has the number of answers, and the rules for their confidences. */
  readonly hasCandidates?: boolean;
  /** In place of everything under the preset. */
  readonly Form?: ComponentType<ConfigProps>;

  // A run.
  /** Those that the run has not measured are left out, as is any chart with nothing to draw. */
  figures?(config: TrainConfig): readonly Figure[];
  /** The first evaluation's scores as they compare with a later one's, where what is measured can move. */
  readonly startAgainst?: (first: Stage, latest: Stage) => Metrics;
  /** A card between the figures and the charts. */
  readonly Lead?: ComponentType<Pick<PanelProps, 'stages'>>;
  /** Chart cards, placed after the rewards. */
  readonly Charts?: ComponentType<PanelProps>;
  /** What its metrics are called on a chart, and how to read each. */
  readonly metrics?: Readonly<Record<string, readonly [title: string, hint: string]>>;
  /** How to read the charts that every method has. */
  readonly hints?: { readonly rewards?: string; readonly warmUp?: string };
  /** How a rollout's reward comes about, given the weighted sum in words. */
  rewardNote?(config: TrainConfig, sum: string): string;
  /** For replies of no fixed form: what to say of one in which no answer was found. */
  readonly noAnswerNote?: (config: TrainConfig) => string;
  /** What is trained, in place of the model's name. */
  readonly trains?: string;
  /** The answers to a question that has paused a run. */
  readonly Question?: ComponentType<{ readonly run: RunRecord }>;
  /** Chart cards that compare one evaluation from each of several runs. */
  readonly Stages?: ComponentType<{ readonly stages: readonly Stage[] }>;
  /** The metrics by which runs are first compared. */
  readonly compared?: readonly string[];

  // A checkpoint.
  /** In place of the buttons that fork, try and evaluate it. */
  readonly UseButton?: ComponentType<{ readonly model: string; readonly look?: 'quiet' }>;
  /** The words for its own export formats. */
  readonly formats?: Readonly<Record<string, { readonly title: string; readonly text: string }>>;
  /** A box to untick before a resume, and what that changes. */
  readonly resumeOption?: (config: TrainConfig) => { label: string; otherwise: ResumeChanges } | undefined;

  // Any screen, whatever the form's method.
  readonly file?: OwnFile;
  /** Has first refusal of dropped data files, which come with any of its own. */
  takesData?(data: readonly File[], own: readonly File[]): Promise<boolean>;
  /** Likewise for a folder of weights. */
  takesFolder?(folder: ModelFolder): boolean;
  /** The stored tables that a run reads, in place of data sets. */
  tablesOf?(config: TrainConfig): readonly string[];
  /** Always mounted. */
  readonly Dialogs?: ComponentType;
  /** Something to evaluate besides models. */
  readonly check?: { readonly label: string; readonly Form: ComponentType; readonly Report: ComponentType };
}
