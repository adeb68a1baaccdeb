/** Evaluations in IndexedDB. Whoever changes one holds its lock. */
import { InputError } from '../base/errors.ts';
import type { EvaluatedRow } from '../eval/types.ts';
import type { Database } from './database.ts';
import { EVALUATION_VERSION, type StoredEvaluation } from './records.ts';
import { announce, EVALUATIONS_CHANNEL } from './tabs.ts';

export const EVALUATION_LOCK = 'rollout-studio:evaluation:';

export type NewEvaluation = Pick<StoredEvaluation, 'rowsVersion' | 'title' | 'source' | 'json' | 'dataset' | 'setUps'>;

export function announceEvaluations(): void {
  announce(EVALUATIONS_CHANNEL);
}

export function addEvaluation(database: Database, evaluation: NewEvaluation): Promise<number> {
  const start = { version: EVALUATION_VERSION, createdAt: Date.now(), bytes: 0, rowCounts: {}, reusedRows: 0 };
  const record: Omit<StoredEvaluation, 'id'> = { ...evaluation, ...start };
  // The store supplies the id.
  return database.add('evaluations', record as StoredEvaluation);
}

export function isReadable({ version }: StoredEvaluation): boolean {
  return version <= EVALUATION_VERSION;
}

function readable(evaluation: StoredEvaluation | undefined): StoredEvaluation {
  if (!evaluation) throw new InputError('The evaluation has been deleted.');
  if (isReadable(evaluation)) return evaluation;
  throw new InputError(`${evaluation.title}: stored by a newer Rollout Studio. Reload the page.`);
}

export async function getEvaluation(database: Database, id: number): Promise<StoredEvaluation> {
  return readable(await database.get('evaluations', id));
}

export async function setEvaluationError(database: Database, id: number, error: string | undefined): Promise<void> {
  await database.put('evaluations', { ...(await getEvaluation(database, id)), error });
}

/** Adds the rows together with their count, or does nothing. */
export async function appendRows(
  database: Database,
  id: number,
  key: string,
  rows: readonly EvaluatedRow[],
  { reused = false } = {},
): Promise<void> {
  const before = await getEvaluation(database, id);
  const first = before.rowCounts[key] ?? 0;
  const transaction = database.transaction(['evaluations', 'evaluationLog'], 'readwrite');
  await Promise.all([
    transaction.objectStore('evaluationLog').put(rows, [id, key, first]),
    transaction.objectStore('evaluations').put({
      ...before,
      bytes: before.bytes + JSON.stringify(rows).length,
      rowCounts: { ...before.rowCounts, [key]: first + rows.length },
      reusedRows: before.reusedRows + (reused ? rows.length : 0),
    }),
    transaction.done,
  ]);
  announceEvaluations();
}

/** `from` is 0, or a count that `rowCounts` once had. */
export function readBatches(
  database: Database,
  id: number,
  key: string,
  from = 0,
): Promise<(readonly EvaluatedRow[])[]> {
  return database.getAll('evaluationLog', IDBKeyRange.bound([id, key, from], [id, key, Infinity]));
}

export async function deleteLockedEvaluation(database: Database, id: number): Promise<void> {
  const transaction = database.transaction(['evaluations', 'evaluationLog'], 'readwrite');
  await Promise.all([
    transaction.objectStore('evaluationLog').delete(IDBKeyRange.bound([id], [id + 1], false, true)),
    transaction.objectStore('evaluations').delete(id),
    transaction.done,
  ]);
  announceEvaluations();
}
