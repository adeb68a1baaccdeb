/** The queue of runs, as every tab sees it. */
import { create } from 'zustand';
import type { Queue } from '../../storage/records.ts';
import { studio } from './studio.ts';

export const useQueue = create<Queue>(() => ({ runs: [] }));

export async function refreshQueue(): Promise<void> {
  useQueue.setState(await studio.call((api) => api.queue()), true);
}
