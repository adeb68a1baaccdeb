/** The studio worker's calls about evaluations. */
import { InputError } from '../../base/errors.ts';
import { sum } from '../../base/statistics.ts';
import type { Database } from '../../storage/database.ts';
import { deleteLockedEvaluation, EVALUATION_LOCK, isReadable } from '../../storage/evaluations.ts';
import type { StoredEvaluation } from '../../storage/records.ts';
import { tryLock, withLockedIds } from '../../storage/tabs.ts';
import { withDatabase } from '../database.ts';
import type { Origins } from '../protocol.ts';
import type { EvalDraft, EvaluationSummary } from './protocol.ts';

function summaryOf(stored: StoredEvaluation, isLocked: boolean): EvaluationSummary {
  const { id, title, createdAt, bytes } = stored;
  if (!isReadable(stored)) {
    const unknown = { dataset: '', models: [], done: 0, total: 0, reusedRows: 0 };
    return { id, title, createdAt, bytes, ...unknown, status: 'failed', error: 'Stored by a newer Rollout Studio.' };
  }
  const { source, json, dataset, setUps, rowCounts, reusedRows, error } = stored;
  const done = sum(setUps.map(({ key }) => rowCounts[key] ?? 0));
  const total = sum(setUps.map(({ rowCount }) => rowCount));
  return {
    ...{ id, title, createdAt, bytes, dataset, done, total, reusedRows, error },
    draft: { name: source, json },
    models: setUps.map(({ model }) => model),
    status: done >= total ? 'finished' : isLocked ? 'running' : error ? 'failed' : 'stopped',
  };
}

/** Newest first. */
async function listEvaluations(database: Database): Promise<EvaluationSummary[]> {
  const [all, locked] = await withLockedIds(EVALUATION_LOCK, () => database.getAll('evaluations'));
  return all.map((stored) => summaryOf(stored, locked.has(stored.id))).reverse();
}

async function deleteEvaluation(database: Database, id: number): Promise<void> {
  const unlock = await tryLock(EVALUATION_LOCK, id);
  if (!unlock) throw new InputError('This evaluation is running. Cancel it first.');
  await deleteLockedEvaluation(database, id).finally(unlock);
}

export const evaluationsApi = {
  listEvaluations: () => withDatabase(listEvaluations),
  deleteEvaluation: (id: number) => withDatabase((database) => deleteEvaluation(database, id)),
  readEvalConfig: async (file: File) => (await import('./drafts.ts')).readDraft(file),
  reviewEvalConfig: async (draft: EvalDraft, origins: Origins) =>
    (await import('./drafts.ts')).reviewDraft(draft, origins),
  checkpointEvalConfig: async (model: string, origins: Origins) =>
    (await import('./drafts.ts')).checkpointDraft(model, origins),
};
