/** What the page and the studio worker say about training configs. */
import type { ConfigKey, TrainConfig } from '../../methods/registry.ts';
import type { KeyReport } from '../../runs/config/report.ts';
import type { MemoryVerdict } from '../../runs/estimate/memory.ts';
import type { Speed } from '../../runs/estimate/speed.ts';
import type { ModelSwitch } from '../../runs/estimate/switch.ts';
import type { Origins } from '../protocol.ts';

type KeyHolding<Value> = { [Key in ConfigKey]: TrainConfig[Key] extends Value | null ? Key : never }[ConfigKey];

/** The last two are the form's own, and set TRL's batch keys between them. */
export type NumberField = KeyHolding<number> | 'cases_per_step' | 'rollouts_per_prompt';
export type TextField = KeyHolding<string>;
/** With commas between its entries. */
export type ListField = KeyHolding<readonly number[]>;
export type FlagField = KeyHolding<boolean>;

/** A mapping, as JSON or YAML. */
type MappingField = KeyHolding<Readonly<Record<string, unknown>>>;
/** `yaml` is the box for any other key. */
export type FormField = NumberField | TextField | ListField | MappingField | 'stop' | 'yaml';

/** The user's data, and what its answers mean. */
export const ABOUT_DATA = /^((eval_)?dataset_\w+|more_than_one_correctness_point|confidences_sum_to_less_than_1)$/;

/** Values by config key, as a YAML file would give them. They are checked when the draft is resolved. */
export type ConfigValues = Readonly<Record<string, unknown>>;

/** A training YAML, or a stored run's config. */
export interface BaseFile {
  readonly name: string;
  readonly text: string;
  /** Tells one opening from the next, since a mended file comes under the same name. */
  readonly openedAt?: number;
}

/** What the Train form starts from. */
export interface Source {
  readonly preset: string;
  /** Takes only the preset's model and how it is trained, and none of its data, prompt or rewards. */
  readonly isOwnTask?: boolean;
  /** Takes the preset's place. */
  readonly base?: BaseFile;
}

/** With neither text nor a value, it takes its key back to the source's value. So does a blank, unless the key can be turned off. */
export interface Edit {
  /** A config key, or a `FormField`. */
  readonly key: string;
  readonly typed?: string;
  readonly value?: unknown;
  /** It came with a switch to a model that fits. */
  readonly isSwitch?: boolean;
  /** Marks a change of preset: the earlier edits were made to this source. */
  readonly replaced?: Source;
}

/** The Train form. */
export interface Draft extends Source {
  /** Oldest first. */
  readonly edits: readonly Edit[];
}

export interface ResolvedDraft {
  readonly config: TrainConfig;
  readonly notices: readonly string[];
  readonly promptsPerStep: number;
  /** The system prompt that is in force: the config's own text with its {K}, or a named one written out. */
  readonly prompt: string;
  /** What to call the run: `run_name`, or else the file's name or the preset's title. */
  readonly title: string;
  /** The same for files: `run_name`, or else the file's stem or the preset's name. */
  readonly name: string;
}

/** What the form shows. A draft with faults still resolves, without them, where it can. */
export interface DraftReview {
  /** The same form, without the edits that later ones have overridden. */
  readonly settled: Draft;
  readonly resolved?: ResolvedDraft;
  readonly error?: string;
  /** On the keys of `base`. */
  readonly report?: KeyReport;
}

/** A probe's result, and what real runs have added to it. */
export interface AdapterSpeed extends Speed {
  /** Real time over estimated time, by the `shape` of a model. */
  readonly corrections: Readonly<Record<string, number>>;
}

export interface ForecastOptions extends Origins {
  /** Absent until it has been measured. */
  readonly speed?: AdapterSpeed;
  /** Without it, no request leaves the browser. With it, still no weights are fetched. */
  readonly askHub: boolean;
}

/** What some work will cost. */
export interface Forecast {
  /** Of the models that could be sized. */
  readonly downloadBytes: number;
  /** Neither well known nor in this browser, so nothing is known of their sizes. */
  readonly unknownModels: readonly string[];
  /** Not in this browser, so their size and the lengths of their rows are unknown. */
  readonly unknownData: readonly string[];
  /** What a run's memory plan comes to. */
  readonly gpuBytes?: number;
  /** The two differ where the model decides how long its replies are. */
  readonly seconds?: readonly [least: number, most: number];
  /** Whether a local judge needs time and memory besides. */
  readonly leavesOutJudge?: boolean;
}

export interface RunForecast extends Forecast {
  readonly config: TrainConfig;
  readonly verdict?: MemoryVerdict;
  /** Why it would be slow, and what mends that. */
  readonly notice?: string;
  /** Empty if the model fits. */
  readonly switches: readonly ModelSwitch[];
  /** For comparing with a real run: a step with its share of held-out scoring, and the model's dimensions. */
  readonly pace?: { readonly shape: string; readonly stepSeconds: number };
}

/** Sampling from one model, with no training. */
export interface SamplingJob {
  readonly model: string;
  /** Read for its prompts' lengths, if it is in this browser. */
  readonly dataset: string;
  readonly split?: string;
  /** The most rows that will be used. Absent for all of them. */
  readonly prompts?: number;
  /** For each row. */
  readonly samples: number;
  readonly maxTokens: number;
  /** Any keys that shape the prompt and the reply, such as `format_pattern` and `constrained_decoding`. */
  readonly settings?: Partial<TrainConfig>;
}
