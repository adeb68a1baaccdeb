/** Imports, one after another, each in a worker of its own. */
import { proxy } from 'comlink';
import { create } from 'zustand';
import { messageOf } from '../../base/errors.ts';
import type { ColumnMapping, Inspection } from '../../data/types.ts';
import type { HubKeys } from '../../workers/data/names.ts';
import type {
  DroppedData,
  ImportListener,
  ImportOutcome,
  ImportSource,
  MappingQuestion,
  StoredDataset,
} from '../../workers/data/protocol.ts';
import { connectData, type DataConnection } from '../../workers/studio/connect.ts';
import { useDraft } from '../state/draft.ts';
import { askToKeepStorage, refreshLibrary, reportLibraryError, useLibrary } from '../state/library.ts';
import { goTo, showResults, useScreen } from '../state/screen.ts';
import { studio } from '../state/studio.ts';
import { adoptData } from './train-data.ts';

export const DATA_EXTENSIONS = ['.jsonl', '.ndjson', '.json', '.csv', '.tsv', '.txt', '.parquet', '.gz'];

export type OnAdded = (dataset: StoredDataset) => unknown;

export interface ColumnsQuestion extends MappingQuestion {
  readonly preview: (mapping: ColumnMapping) => Promise<Inspection>;
  readonly answer: (mapping: ColumnMapping | undefined) => void;
}

/** What the Hub dialog starts from. */
export interface HubQuestion extends HubKeys {
  readonly dataset_name?: string;
  readonly dataset_train_split?: string;
  readonly dataset_test_split?: string;
  readonly onAdded: OnAdded;
}

export const useDataQuestions = create<{ readonly columns?: ColumnsQuestion; readonly hub?: HubQuestion }>(() => ({}));

export function askForHubData(hub: HubQuestion | undefined): void {
  useDataQuestions.setState({ hub });
}

function listenerOf(worker: DataConnection): ImportListener {
  return {
    // A report may arrive after the import's own answer.
    onActivity: (activity) => useLibrary.setState(({ importing }) => ({ importing: importing && activity })),
    askMapping: (question) =>
      new Promise((resolve) => {
        const answer: ColumnsQuestion['answer'] = (mapping) => {
          useDataQuestions.setState({ columns: undefined });
          resolve(mapping);
        };
        const preview: ColumnsQuestion['preview'] = (mapping) =>
          worker.call(async (api) => (await api.preview(mapping))!);
        useDataQuestions.setState({ columns: { ...question, preview, answer } });
      }),
  };
}

let current: DataConnection | undefined;
let queue = Promise.resolve();

async function runImport(source: ImportSource, onAdded: OnAdded): Promise<void> {
  const worker = (current = connectData());
  useLibrary.setState({ importing: { label: 'opening the data' } });
  const resolved = await studio.call((api) => api.resolve(useDraft.getState().draft)).catch(() => undefined);
  const options = { asksAlways: useLibrary.getState().asksAlways, config: resolved?.config };
  const { train, errors } = await worker
    .call((api) => api.import(source, proxy(listenerOf(worker)), options))
    .catch((error: unknown): ImportOutcome => ({ errors: [messageOf(error)] }));
  worker.close();
  useDataQuestions.setState({ columns: undefined });
  await refreshLibrary();
  const added = useLibrary.getState().datasets?.find(({ id }) => id === train?.id);
  try {
    if (added) await onAdded(added);
  } finally {
    useLibrary.setState(({ error }) => ({
      importing: undefined,
      error: [error ?? [], errors].flat().join('\n') || undefined,
    }));
    if (useScreen.getState() === 'library') showResults();
  }
}

/** `onAdded` gets the data set to train on, of those that were stored. */
export function importData(source: ImportSource, onAdded: OnAdded): void {
  useLibrary.setState({ error: undefined });
  askToKeepStorage();
  queue = queue.then(() => runImport(source, onAdded)).catch(reportLibraryError);
}

export function cancelImport(): void {
  // The worker may have finished meanwhile.
  current?.call((api) => api.cancel()).catch(() => undefined);
}

/** Chooses it in the Train form, and has the Library show it. Whoever has left for another screen stays there. */
export async function welcomeData(dataset: StoredDataset): Promise<void> {
  await adoptData(dataset);
  useLibrary.setState({ inspectedId: dataset.id });
}

export function receiveData(dropped: DroppedData): void {
  useLibrary.setState({ inspectedId: undefined });
  goTo('library');
  importData(dropped, welcomeData);
}
