/** The names of stored data sets and tables. A name stands for the file that was last added under it, as on a disk. */
import { fileNameOf } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import { isStarterData, STARTER_DATA } from '../base/starters.ts';
import { methodOf, type TrainConfig } from '../methods/registry.ts';
import type { Database, Entry } from './database.ts';
import { listEntries } from './entries.ts';
import { announce, EVALUATIONS_CHANNEL, QUEUE_CHANNEL, RUNS_CHANNEL } from './tabs.ts';

/** Held from choosing a name until the entry is complete, so that two tabs cannot choose the same one. */
export const NAMING_LOCK = 'rollout-studio:naming-dataset';
export const TABLE_PREFIX = 'tables/v1/';

const EXTENSION = /(\.[^.]*(\.gz)?)?$/i;
const LONGEST_NAME = 200;

function prefixOf({ kind }: Pick<Entry, 'kind'>): string {
  return kind === 'file' ? TABLE_PREFIX : '';
}

/** `train.jsonl`, then `train (2).jsonl`, and so on. */
function unusedName(wanted: string, taken: ReadonlySet<string>): string {
  let name = wanted;
  for (let copy = 2; taken.has(name); copy++) name = wanted.replace(EXTENSION, ` (${copy})$&`);
  return name;
}

/** A file called "starter" must not hide behind the generated cases. */
export function storedName(fileName: string): string {
  return unusedName(fileName, new Set(Object.keys(STARTER_DATA)));
}

async function namesBeside(database: Database, entry: Entry): Promise<Set<string>> {
  const prefix = prefixOf(entry);
  const others = (await listEntries(database, entry.kind)).filter(({ id }) => id !== entry.id);
  return new Set(others.flatMap(({ name }) => (name.startsWith(prefix) ? name.slice(prefix.length) : [])));
}

/** The runs and evaluations that read it, and the runs that wait in the queue, follow it to its new name. */
async function rename(database: Database, entry: Entry, to: string): Promise<void> {
  const isTable = entry.kind === 'file';
  const isOld = (name: unknown): boolean =>
    typeof name === 'string' && prefixOf(entry) + fileNameOf(name) === entry.name;
  const moved = <Holder extends { readonly config: TrainConfig }>(holder: Holder): Holder => {
    const { config } = holder;
    const keys = (['dataset_name', 'eval_dataset_name'] as const).filter((key) => isOld(config[key]));
    if (keys.length === 0 || Boolean(methodOf(config).kind) !== isTable) return holder;
    return { ...holder, config: { ...config, ...Object.fromEntries(keys.map((key) => [key, to])) } };
  };

  const transaction = database.transaction(['entries', 'runs', 'queue', 'evaluations'], 'readwrite');
  const renaming = async (): Promise<void> => {
    await transaction.objectStore('entries').put({ ...entry, name: prefixOf(entry) + to });
    for await (const cursor of transaction.objectStore('runs')) {
      // One that was only imported may have meant another file.
      if (cursor.value.trainedAt !== undefined) await cursor.update(moved(cursor.value));
    }
    for await (const cursor of transaction.objectStore('queue')) {
      await cursor.update({ ...cursor.value, runs: cursor.value.runs.map(moved) });
    }
    for await (const cursor of transaction.objectStore('evaluations')) {
      const { json } = cursor.value;
      if (isTable || !isOld(json?.[0].dataset_name)) continue;
      await cursor.update({ ...cursor.value, dataset: to, json: json.with(0, { ...json[0], dataset_name: to }) });
    }
  };
  await Promise.all([renaming(), transaction.done]);
  [RUNS_CHANNEL, QUEUE_CHANNEL, EVALUATIONS_CHANNEL].forEach(announce);
}

/** Frees an entry's name for a newer file, and gives the name that it has from now on. The caller holds `NAMING_LOCK`. */
export async function setAside(database: Database, entry: Entry): Promise<string> {
  const wanted = entry.name.slice(prefixOf(entry).length).replace(EXTENSION, ' (old)$&');
  const name = unusedName(wanted, await namesBeside(database, entry));
  await rename(database, entry, name);
  return name;
}

/** For a file's data set, or a table. */
export function renameData(database: Database, id: number, name: string): Promise<void> {
  return navigator.locks.request(NAMING_LOCK, async () => {
    const entry = await database.get('entries', id);
    if (!entry) throw new InputError('It has been deleted.');
    const [extension] = EXTENSION.exec(entry.name)!;
    if (name === '' || name.length > LONGEST_NAME || /[/\\\p{Cc}]/u.test(name)) {
      throw new InputError(`A name has 1 to ${LONGEST_NAME} characters, and no slash.`);
    }
    if (entry.kind === 'file' && !name.endsWith(extension)) {
      throw new InputError(`A table is read by its name's ending, so that must stay ${extension}.`);
    }
    if (isStarterData(name) || (await namesBeside(database, entry)).has(name)) {
      throw new InputError(`The name ${name} is taken.`);
    }
    await rename(database, entry, name);
  });
}
