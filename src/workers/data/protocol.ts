/** What the page and its workers say about data sets, and about all that this browser holds. */
import type { DataKeys } from '../../data/keys.ts';
import type { ColumnMapping, HubListing, Inspection } from '../../data/types.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import type { TemplateKeys } from '../../model/own-template.ts';
import type { StoredDataset } from '../../storage/datasets.ts';
import type { LazyDatabase } from '../database.ts';
import type { Activity, HubSettings } from '../protocol.ts';

export type { DatasetReport } from '../../storage/records.ts';
export type { StoredDataset, StoredRows } from '../../storage/datasets.ts';

export interface DataAccess {
  readonly database: LazyDatabase;
  readonly hub: HubSettings;
  /** Hears of a Hub data set's import. */
  readonly onActivity?: (activity: Activity) => void;
  readonly signal?: AbortSignal;
}

/** Any of a config's `dataset_*` keys. */
export type SplitKeys = Partial<Omit<TrainConfig, 'dataset_name'> & DataKeys>;

/** Where a config's rows would come from, as far as can be told without the network. */
export interface DataPlan {
  /** Absent for generated cases, and for data that is not in this browser. */
  readonly train?: StoredDataset;
  readonly test?: StoredDataset;
  /** A name in the config that is not in this browser. */
  readonly missing?: { readonly name: string; readonly isHubId: boolean };
  /** How many of `train`'s rows are set aside for want of a test split. */
  readonly heldOutRows?: number;
  /** Why the stored rows are not those that the config describes. */
  readonly conflict?: string;
  /** What needs right answers that the rows lack, and the ways out. */
  readonly unanswered?: string;
}

export interface HubRequest {
  readonly listing: HubListing;
  readonly revision: string;
  readonly config: string;
  readonly trainSplit: string;
  readonly testSplit?: string;
  readonly hub: HubSettings;
}

export interface DroppedData {
  readonly files: readonly File[];
  /** Those that came with them, by path. */
  readonly images?: ReadonlyMap<string, Blob>;
}

export type ImportSource = DroppedData | HubRequest;

export interface ImportOptions {
  /** Asks about columns even where they are recognised. */
  readonly asksAlways: boolean;
  /** The Train form's. Its choice of columns holds for the data that it names. */
  readonly config?: TrainConfig;
}

export interface MappingQuestion {
  readonly name: string;
  readonly inspection: Inspection;
}

export interface ImportListener {
  onActivity(activity: Activity): void;
  /** Undefined leaves the file out. */
  askMapping(question: MappingQuestion): Promise<ColumnMapping | undefined>;
}

export interface ImportOutcome {
  /** The one to train on, of those that were stored. */
  readonly train?: StoredDataset;
  readonly errors: readonly string[];
}

export interface PromptLengths {
  /** How many rows were measured, evenly spaced. */
  readonly sampled: number;
  readonly median: number;
  readonly longest: number;
  /** Training drops longer prompts. */
  readonly limit: number;
  /** Set when the model's context leaves less room than `max_prompt_length` allows. */
  readonly isModelsLimit: boolean;
  readonly overLimit: number;
  /** Bin n counts lengths from n times `binWidth`. */
  readonly histogram: {
    readonly binWidth: number;
    readonly within: readonly number[];
    readonly over: readonly number[];
  };
}

/** What decides a run's tokenizer and chat template. */
export type PromptKeys = TemplateKeys &
  Pick<TrainConfig, 'model_name_or_path' | 'model_revision' | 'init_weights_from'>;

export interface PromptView {
  /** With the chat template's special tokens. */
  readonly text: string;
  readonly ids: readonly number[];
}

export interface HeldModel {
  readonly name: string;
  readonly kind: 'model' | 'adapter' | 'hub';
  readonly bytes: number;
  readonly files: number;
  /** False for a Hub model of which only small files, such as the tokenizer, were fetched. */
  readonly hasWeights: boolean;
  /** The model that an adapter needs. */
  readonly base?: string;
  /** That model has been deleted, and is not one that can be downloaded. */
  readonly lacksBase?: boolean;
  /** What deleting it deletes. */
  readonly entries: readonly number[];
}
