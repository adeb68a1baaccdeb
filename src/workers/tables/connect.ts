import { connect, type Connection } from '../connect.ts';
import type { TableModelWorker } from './protocol.ts';

/** A crash rejects the call that is under way, which is where it is shown. */
export function connectTableModel(): Connection<TableModelWorker> {
  const worker = new Worker(new URL('./model.worker.ts', import.meta.url), { type: 'module', name: 'table model' });
  return connect(worker, () => undefined);
}
