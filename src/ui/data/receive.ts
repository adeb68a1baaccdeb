import type { DroppedData, StoredDataset } from '../../workers/data/protocol.ts';
import { useLibrary } from '../state/library.ts';
import { goTo } from '../state/screen.ts';
import { importData } from './importing.ts';
import { adoptData } from './train-data.ts';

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
