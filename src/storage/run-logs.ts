/** Runs' logs in IndexedDB, a record for each step of each file. */
import { sum } from '../base/statistics.ts';
import { LOG_FILES, type LogEnds, type LogEntry, type LogFile } from '../runs/folder/logs.ts';
import type { Database } from './database.ts';

/** About how much text one read brings into memory. */
const CHARACTERS_PER_READ = 2 ** 22;

const charactersIn = (texts: readonly string[]): number => sum(texts.map(({ length }) => length));

function stepsAfter(id: number, file: LogFile, step = -1): IDBKeyRange {
  return IDBKeyRange.bound([id, file, step], [id, file, Infinity], true);
}

/** Adds `entries`, together with the record's step and size, or does nothing. */
export async function appendLogs(database: Database, id: number, entries: readonly LogEntry[]): Promise<void> {
  const transaction = database.transaction(['runs', 'runLog'], 'readwrite');
  const [runs, log] = [transaction.objectStore('runs'), transaction.objectStore('runLog')];
  const size = sum(entries.map(({ text }) => text.length));
  const last = entries.findLast(({ file }) => file === 'metrics.jsonl')?.step;
  await Promise.all([
    ...entries.map(({ file, step, text }) => log.put(text, [id, file, step])),
    runs.get(id).then(async (run) => {
      if (!run) return transaction.abort();
      await runs.put({ ...run, step: last ?? run.step, logBytes: run.logBytes + size });
    }),
    transaction.done,
  ]);
}

/** The steps after `step`, in order and some at a time. */
export async function* readLog(database: Database, id: number, file: LogFile, step = -1): AsyncGenerator<string[]> {
  for (let count = 1; ;) {
    const { store } = database.transaction('runLog');
    const range = stepsAfter(id, file, step);
    const [keys, texts] = await Promise.all([store.getAllKeys(range, count), store.getAll(range, count)]);
    if (keys.length === 0) return;
    yield texts;
    step = keys[keys.length - 1][2];
    count = Math.min(16 * count, Math.ceil((CHARACTERS_PER_READ * texts.length) / charactersIn(texts)));
  }
}

/** For a log that is short. */
export function wholeLog(database: Database, id: number, file: LogFile): Promise<string[]> {
  return database.getAll('runLog', stepsAfter(id, file));
}

export async function loggedSteps(database: Database, id: number, file: LogFile): Promise<number[]> {
  return (await database.getAllKeys('runLog', stepsAfter(id, file))).map(([, , step]) => step);
}

/** Undefined for a step that the log does not have. */
export function readSteps(
  database: Database,
  id: number,
  file: LogFile,
  steps: readonly number[],
): Promise<(string | undefined)[]> {
  const { store } = database.transaction('runLog');
  return Promise.all(steps.map((step) => store.get([id, file, step])));
}

/** Gives how much text went. */
export async function cutLogs(database: Database, id: number, ends: LogEnds): Promise<number> {
  let cut = 0;
  for (const file of LOG_FILES) {
    for await (const texts of readLog(database, id, file, ends[file])) cut += charactersIn(texts);
    await database.delete('runLog', stepsAfter(id, file, ends[file]));
  }
  return cut;
}
