/** What the page and the studio worker say about models. */
import type { TrainedWith } from '../../runs/open-model.ts';
import type { Architecture, LoraConfig } from '../../model/types.ts';

export interface ModelFolder {
  readonly name: string;
  /** By path within the folder. */
  readonly files: ReadonlyMap<string, Blob>;
}

export interface AddedModel {
  readonly name: string;
  readonly bytes: number;
}

export type AddOutcome =
  /** `name` may differ from the folder's, if that was taken. */
  | { readonly kind: 'added'; readonly name: string; readonly base?: string; readonly wasThere: boolean }
  /** An adapter whose base is not in this browser, or does not fit it. Nothing has been stored. */
  | { readonly kind: 'needs-base'; readonly declared: string; readonly suggested: string; readonly fault?: string }
  | { readonly kind: 'cancelled' };

/** What the Train form needs in order to start from an adapter. */
export interface AdapterSetUp {
  readonly base: string;
  readonly lora: LoraConfig;
  readonly inFourBits?: boolean;
}

/** What can be known of a model without its weights. */
export interface ModelSummary {
  /** An adapter has its base's. */
  readonly architecture: Architecture;
  readonly parameters: number;
  /** The weights that opening it would fetch from the Hub: 0 once they are in this browser. */
  readonly downloadBytes: number;
  /** Only an adapter has one. */
  readonly base?: string;
  readonly trainedWith?: TrainedWith;
}
