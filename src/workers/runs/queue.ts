/** The studio worker's calls about sweeps, and the queue that they wait in. */
import { changeQueue, readQueue } from '../../storage/queue.ts';
import type { Queue, QueuedRun } from '../../storage/records.ts';
import { resolveDraft } from '../config/draft.ts';
import { layersOf, settled, sourceLayer } from '../config/edits.ts';
import type { Draft } from '../config/protocol.ts';
import { withDatabase } from '../database.ts';
import type { SweepForm } from './protocol.ts';

async function planSweep(draft: Draft, { grid, seeds }: SweepForm): Promise<QueuedRun[]> {
  const sweep = await import('../../runs/sweep.ts');
  const { name: stem } = resolveDraft(draft);
  const swept = grid.filter(({ key }) => key.trim()).map(({ key, values }) => sweep.parseSweptKey(key.trim(), values));
  // The form's layers, and not its config, so that a default which follows a swept key goes on following it.
  const runs = sweep.planSweep(layersOf(sourceLayer(draft), settled(draft).edits), swept, Number(seeds));
  return runs.map(({ name, title, config }) => ({ id: crypto.randomUUID(), name: `${stem}-${name}`, title, config }));
}

function change(changes: (queue: Queue) => Partial<Queue>): Promise<void> {
  return withDatabase((database) => changeQueue(database, (queue) => ({ ...queue, ...changes(queue) })));
}

export const queueApi = {
  planSweep,
  queue: () => withDatabase(readQueue),
  enqueue: (added: readonly QueuedRun[]) => change(({ runs }) => ({ runs: [...runs, ...added] })),
  dequeue: (ids: readonly string[]) => change(({ runs }) => ({ runs: runs.filter(({ id }) => !ids.includes(id)) })),
  /** Undefined lets it go on. */
  holdQueue: (hold: string | undefined) => change(() => ({ hold })),
  noteQueued: (id: string, changes: Partial<QueuedRun>) =>
    change(({ runs }) => ({ runs: runs.map((run) => (run.id === id ? { ...run, ...changes } : run)) })),
};
