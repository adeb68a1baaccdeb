/** Takes up the queue, whichever tab filled it. What trains its runs is loaded only once there are any. */
import { QUEUE_CHANNEL } from '../../workers/runs/protocol.ts';
import { refreshQueue, useQueue } from '../state/queue.ts';

export function watchQueue(): void {
  const takeUp = async (): Promise<void> => {
    await refreshQueue();
    if (useQueue.getState().runs.length > 0) (await import('./drive.ts')).driveQueue();
  };
  // The Runs screen says why there is no storage.
  const look = (): void => void takeUp().catch(() => undefined);
  new BroadcastChannel(QUEUE_CHANNEL).addEventListener('message', look);
  look();
}
