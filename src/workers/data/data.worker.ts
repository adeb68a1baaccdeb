/** Does one import, or measures one model's prompts. It is then closed, which gives its memory back. */
import type { Row } from '../../data/dataset.ts';
import type { ColumnMapping, HubListing } from '../../data/types.ts';
import type { TrainConfig } from '../../methods/registry.ts';
import { openDataset } from '../../storage/datasets.ts';
import { lazyDatabase } from '../database.ts';
import type { Activity, HubSettings, Origins } from '../protocol.ts';
import { serve } from '../serve.ts';
import { listingOf } from './hub-splits.ts';
import { Importer } from './importer.ts';
import type { PromptModel } from './prompts.ts';
import type {
  ImportListener,
  ImportOptions,
  ImportOutcome,
  ImportSource,
  PromptKeys,
  PromptLengths,
  PromptView,
  StoredRows,
} from './protocol.ts';

const database = lazyDatabase();
let importer: Importer | undefined;
let model: PromptModel | undefined;

const api = {
  listHub: (
    id: string,
    revision: string,
    hub: HubSettings,
    onActivity: (activity: Activity) => void,
  ): Promise<HubListing> => listingOf(id, revision, { hub, onActivity }),

  import(source: ImportSource, listener: ImportListener, options: ImportOptions): Promise<ImportOutcome> {
    importer = new Importer(listener, options);
    return importer.run(source);
  },
  preview: (mapping: ColumnMapping) => importer?.preview?.(mapping),
  cancel: () => importer?.cancel(),

  /** False when the tokenizer is on the Hub, and may not be fetched. */
  async openModel(keys: PromptKeys, origins: Origins, mayFetch: boolean): Promise<boolean> {
    const { openPromptModel } = await import('./prompts.ts');
    model = await openPromptModel(keys, { ...origins, database, cachedOnly: !mayFetch });
    return model !== undefined;
  },
  /** A row of a config's training split, if that is in this browser. */
  async trainingRow(config: TrainConfig, index: number): Promise<{ row: Row; rows: number } | undefined> {
    const { openStoredSplit } = await import('./sources.ts');
    const keys = { ...config, needsAnswers: false };
    const dataset = await openStoredSplit(config.dataset_name, config.dataset_train_split, database, keys);
    return dataset && { row: (await dataset.rows([index]))[0], rows: dataset.size };
  },
  async prompt(config: TrainConfig, row: Row): Promise<PromptView> {
    const { promptOf } = await import('./prompts.ts');
    return promptOf(config, model!, row);
  },
  async promptLengths(config: TrainConfig, dataset: StoredRows): Promise<PromptLengths> {
    const { promptLengths } = await import('./prompts.ts');
    return promptLengths(config, model!, openDataset(await database(), dataset));
  },
};

export type DataWorker = typeof api;

serve(api);
