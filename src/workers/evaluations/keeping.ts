/** The evaluation of this worker in IndexedDB, under its lock. */
import { InputError } from '../../base/errors.ts';
import { EVAL_STORE_VERSION, type EvalConfig, type EvalStore, type ModelSetUp } from '../../eval/types.ts';
import type { Database } from '../../storage/database.ts';
import {
  addEvaluation,
  announceEvaluations,
  appendRows,
  EVALUATION_LOCK,
  getEvaluation,
  isReadable,
  readBatches,
  setEvaluationError,
} from '../../storage/evaluations.ts';
import { storageFault } from '../../storage/run-store.ts';
import { tryLock, type Unlock } from '../../storage/tabs.ts';
import type { EvalDraft } from './protocol.ts';

export class KeptEvaluation implements EvalStore {
  /** Set once there is a record. */
  id?: number;
  /** Set by `reopen`. */
  begunAs?: readonly ModelSetUp[];
  private unlock?: Unlock;

  constructor(private readonly database: Database) {}

  /** Takes up a stored evaluation, and gives its config. */
  async reopen(id: number): Promise<EvalDraft> {
    const { title, source, json, setUps } = await getEvaluation(this.database, id);
    this.begunAs = setUps;
    await this.lock(id, title);
    await setEvaluationError(this.database, id, undefined);
    announceEvaluations();
    return { name: source, json };
  }

  /** Refuses to add rows of other weights or data to those that are stored. */
  checkSame(setUps: readonly ModelSetUp[]): void {
    const changed = setUps.find(({ key }, index) => key !== this.begunAs?.[index].key);
    if (!changed) return;
    throw new InputError(`${changed.name}: the model or the data has changed since this began. Evaluate it afresh.`);
  }

  /** Adds the record. Unless the config says `fresh`, rows that an earlier evaluation has are copied from it. */
  async add(
    { name, json }: EvalDraft,
    { shared, models }: EvalConfig,
    dataset: string,
    setUps: readonly ModelSetUp[],
  ): Promise<void> {
    const { database } = this;
    const earlier = (await database.getAll('evaluations')).filter(isReadable);
    const title = name.replace(/\.json$/i, '');
    const facts = { title, source: name, json, dataset, setUps };
    const id = await addEvaluation(database, { ...facts, rowsVersion: EVAL_STORE_VERSION });
    await this.lock(id, title);
    announceEvaluations();

    const freshKeys = setUps.filter((_, index) => shared.fresh || models[index].fresh).map(({ key }) => key);
    for (const key of new Set(setUps.map((setUp) => setUp.key).filter((each) => !freshKeys.includes(each)))) {
      const furthest = earlier.toSorted((a, b) => (b.rowCounts[key] ?? 0) - (a.rowCounts[key] ?? 0)).at(0);
      for (const rows of furthest ? await readBatches(database, furthest.id, key) : []) {
        await appendRows(database, id, key, rows, { reused: true });
      }
    }
  }

  rows: EvalStore['rows'] = async (key) => (await readBatches(this.database, this.id!, key)).flat();

  append: EvalStore['append'] = (key, rows) =>
    appendRows(this.database, this.id!, key, rows).catch((error: unknown) => {
      throw new InputError(`${storageFault(error)} The rows so far are kept.`);
    });

  /** A new record has no rows to clear: `add` left out the fresh ones. */
  clear: EvalStore['clear'] = () => Promise.resolve();

  /** False if the error could not be stored. */
  async end(error: string | undefined): Promise<boolean> {
    if (this.id === undefined) return false;
    const isStored = await setEvaluationError(this.database, this.id, error).then(
      () => true,
      () => false,
    );
    await this.unlock?.();
    announceEvaluations();
    return isStored;
  }

  private async lock(id: number, title: string): Promise<void> {
    this.unlock = await tryLock(EVALUATION_LOCK, id);
    if (!this.unlock) throw new InputError(`${title}: another tab is running this evaluation.`);
    this.id = id;
  }
}
