/** The data sets that this browser holds, and the import under way. */
import { create } from 'zustand';
import { messageOf } from '../../base/errors.ts';
import type { StoredTable } from '../../storage/tables.ts';
import type { StoredDataset } from '../../workers/data/protocol.ts';
import type { Activity } from '../../workers/protocol.ts';
import { goTo } from './screen.ts';
import { studio } from './studio.ts';

interface LibraryState {
  /** Oldest first. Undefined until they have been listed. */
  readonly datasets?: readonly StoredDataset[];
  /** Files that are kept whole, for a method that predicts from their columns. */
  readonly tables: readonly StoredTable[];
  readonly importing?: Activity;
  readonly error?: string;
  /** The data set that the Library shows in place of its lists. */
  readonly inspectedId?: number;
  /** The one that the user has just come back from. */
  readonly leftId?: number;
  /** Asks about columns even where they are recognised. */
  readonly asksAlways: boolean;
}

export const useLibrary = create<LibraryState>(() => ({ tables: [], asksAlways: false }));

export function reportLibraryError(error: unknown): void {
  useLibrary.setState({ error: messageOf(error) });
}

export async function refreshLibrary(): Promise<void> {
  const before = useLibrary.getState().datasets;
  try {
    const [datasets, tables] = await studio.call((api) => Promise.all([api.datasets(), api.tables()]));
    // An equal list would start every measurement again.
    if (JSON.stringify(datasets) !== JSON.stringify(before)) useLibrary.setState({ datasets });
    if (JSON.stringify(tables) !== JSON.stringify(useLibrary.getState().tables)) useLibrary.setState({ tables });
  } catch (error) {
    useLibrary.setState({ datasets: before ?? [], error: messageOf(error) });
  }
}

// Another tab may have added or deleted some.
addEventListener('focus', () => void refreshLibrary());

export function inspect({ id }: StoredDataset): void {
  useLibrary.setState({ inspectedId: id });
  goTo('library');
}

/** Asks the browser not to evict what we store. Only a page may ask, and a refusal changes nothing. */
export function askToKeepStorage(): void {
  navigator.storage?.persist?.().catch(() => undefined);
}
