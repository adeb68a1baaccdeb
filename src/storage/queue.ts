/** The runs that wait their turn. The queue is one record, which every tab shares. */
import type { Database } from './database.ts';
import type { Queue } from './records.ts';
import { announce, QUEUE_CHANNEL } from './tabs.ts';

const KEY = 'queue';
const EMPTY: Queue = { runs: [] };

export async function readQueue(database: Database): Promise<Queue> {
  return (await database.get('queue', KEY)) ?? EMPTY;
}

/** In one transaction, so that two tabs' changes both last. */
export async function changeQueue(database: Database, change: (queue: Queue) => Queue): Promise<void> {
  const { store, done } = database.transaction('queue', 'readwrite', { durability: 'strict' });
  const changing = store.get(KEY).then(async (stored = EMPTY) => {
    const queue = change(stored);
    await (queue.runs.length > 0 ? store.put(queue, KEY) : store.delete(KEY));
  });
  await Promise.all([changing, done]);
  announce(QUEUE_CHANNEL);
}
