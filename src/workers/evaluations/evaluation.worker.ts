/** Runs one eval config, and stores its rows as they are finished. */
import { InputError, messageOf } from '../../base/errors.ts';
import { parseEvalConfig } from '../../eval/config.ts';
import { evaluate } from '../../eval/evaluate.ts';
import { EVAL_STORE_VERSION, type EvalConfig, type EvalStore, type ModelSetUp } from '../../eval/types.ts';
import type { Database } from '../../storage/database.ts';
import { storageFault } from '../../storage/entries.ts';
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
import { tryLock, type Unlock } from '../../storage/tabs.ts';
import { lazyDatabase, type LazyDatabase } from '../database.ts';
import { browserHost } from '../host.ts';
import type { Activity } from '../protocol.ts';
import type { MayRunReward } from '../rewards/protocol.ts';
import { serve } from '../serve.ts';
import type { EvalDraft, EvaluationProgress, EvaluationRequest, EvaluationWorker } from './protocol.ts';

/** This worker's evaluation in IndexedDB, under its lock. */
class EvaluationRecord implements EvalStore {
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

/** Gives the seconds left from the share done, at the pace since the first share that it was told of. */
function countdown(): (share: number) => number | undefined {
  let first: { share: number; at: number } | undefined;
  return (share) => {
    const at = performance.now() / 1000;
    first ??= { share, at };
    return share > first.share ? ((at - first.at) * (1 - share)) / (share - first.share) : undefined;
  };
}

const controller = new AbortController();
const { signal } = controller;

async function work(
  request: EvaluationRequest,
  record: EvaluationRecord,
  database: LazyDatabase,
  report: (progress: EvaluationProgress) => void,
  mayRun: MayRunReward,
): Promise<void> {
  const { hub, appUrl, judgeKeys } = request;
  const resuming = 'resume' in request;
  const draft = resuming ? await record.reopen(request.resume) : request.draft;
  const config = parseEvalConfig(draft.json, draft.name);
  const judgeKey = (address: string): string | undefined => judgeKeys[address] || undefined;
  // The first batch pays for the shaders, so the pace is taken from its end.
  let secondsLeft: ReturnType<typeof countdown> | undefined;
  const onActivity = ({ label, fraction }: Activity): void =>
    report({
      id: record.id,
      label,
      fraction,
      secondsLeft: fraction === undefined ? undefined : secondsLeft?.(fraction),
    });
  await evaluate(browserHost({ hub, appUrl, database, signal, judgeKey, onActivity, mayRun }), {
    ...{ config: draft.json, file: config, store: record, begunAs: record.begunAs, resuming, signal },
    onSetUp: (setUps, dataset) => (resuming ? record.checkSame(setUps) : record.add(draft, config, dataset, setUps)),
    onRows: () => void (secondsLeft ??= countdown()),
    onJudgeWait: (label) => onActivity({ label }),
  });
}

serve<EvaluationWorker>({
  async run(request, onProgress, mayRun) {
    const database = lazyDatabase();
    const record = new EvaluationRecord(await database());
    try {
      await work(request, record, database, onProgress, mayRun);
      await record.end(undefined);
    } catch (error) {
      const isStored = await record.end(signal.aborted ? undefined : messageOf(error));
      if (!isStored && !signal.aborted) throw error;
    }
  },
  cancel: () => controller.abort(),
});
