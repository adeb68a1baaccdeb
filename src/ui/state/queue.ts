/** The queue of runs, as every tab sees it. What trains them is loaded only once there are any. */
import { create } from 'zustand';
import type { Queue } from '../../storage/records.ts';
import { QUEUE_CHANNEL } from '../../workers/runs/protocol.ts';
import { studio } from './studio.ts';

export const useQueue = create<Queue>(() => ({ runs: [] }));

export async function refreshQueue(): Promise<void> {
  useQueue.setState(await studio.call((api) => api.queue()), true);
}

export function watchQueue(): void {
  const takeUp = async (): Promise<void> => {
    await refreshQueue();
    if (useQueue.getState().runs.length > 0) (await import('../sweep/drive.ts')).driveQueue();
  };
  // The Runs screen says why there is no storage.
  const look = (): void => void takeUp().catch(() => undefined);
  new BroadcastChannel(QUEUE_CHANNEL).addEventListener('message', look);
  look();
}
