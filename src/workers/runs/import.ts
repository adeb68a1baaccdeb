/** Stores a run from a zip or a folder, whole or not at all. The small files are checked before anything is written. */
import { blobSource, type ByteSource, type OutputFile } from '../../base/bytes.ts';
import { InputError } from '../../base/errors.ts';
import { isMethodName, METHOD_FILES } from '../../methods/registry.ts';
import { readText } from '../../model/file-contents.ts';
import { openSafetensors } from '../../model/safetensors.ts';
import type { ModelFiles } from '../../model/types.ts';
import { parseConfigYaml } from '../../runs/config/yaml.ts';
import { checkpointName, checkpointSteps, FINAL_FOLDER } from '../../runs/folder/checkpoint.ts';
import { BEFORE_THEIR_KEYS, CONFIG_FILE, LOG_FILES, type LogEntry, type LogFile } from '../../runs/folder/logs.ts';
import { readLogEntries } from '../../runs/folder/read-log.ts';
import { readRetention, type SavedCheckpoint } from '../../runs/folder/retention.ts';
import { readRunFile, RUN_FILE } from '../../runs/folder/run-file.ts';
import { readTrainedWith } from '../../runs/folder/trained-with.ts';
import type { Database } from '../../storage/database.ts';
import { storageFault } from '../../storage/entries.ts';
import { gathered, openFolder, storeFolder, watched } from '../../storage/files.ts';
import type { StoredCheckpoint, StoredRun } from '../../storage/records.ts';
import { appendLogs } from '../../storage/run-logs.ts';
import { addRun, changeRun, checkpointModel, deleteLockedRun, safeFileName, type NewRun } from '../../storage/runs.ts';
import type { ModelFolder } from '../models/protocol.ts';
import { contentsOf, type Contents } from './contents.ts';
import type { Imported } from './protocol.ts';
import { runConfig } from './stored.ts';
import { incomingFiles } from './zip.ts';

/** checkpoint.json holds a batch of rollouts, if the batch is reused. */
const MOST_SMALL_FILE_BYTES = 64 * 2 ** 20;
const CHARACTERS_PER_WRITE = 2 ** 21;
const LONGEST_TITLE = 200;

/** It may throw, to give up. */
type OnFraction = (fraction: number) => void;

async function smallFile({ name, files }: Contents, path: string): Promise<ByteSource | undefined> {
  const file = files.find((each) => each.path === path);
  if (file && file.size > MOST_SMALL_FILE_BYTES) {
    throw new InputError(`${name}/${path}: ${file.size} bytes is too large for a file of this kind.`);
  }
  return file && blobSource(`${name}/${path}`, await gathered(file.chunks()));
}

function smallFilesIn(contents: Contents, folder: string): ModelFiles {
  return { name: `${contents.name}/${folder}`, open: (path) => smallFile(contents, `${folder}/${path}`) };
}

async function describedRun(contents: Contents): Promise<NewRun> {
  const source = await smallFile(contents, RUN_FILE);
  const facts = source ? await readRunFile(source) : { working_directory: '.', data_sha256: '', notices: [] };
  const yaml = (await smallFile(contents, CONFIG_FILE))!;
  const config = runConfig(parseConfigYaml(await readText(yaml), yaml.name), [BEFORE_THEIR_KEYS]);
  const title = (facts.title ?? config.run_name ?? '').trim() || contents.name;
  return { title: title.slice(0, LONGEST_TITLE), config, facts, state: 'hidden' };
}

async function storeLog(database: Database, id: number, entries: AsyncIterable<LogEntry>): Promise<void> {
  let batch: LogEntry[] = [];
  let characters = 0;
  for await (const entry of entries) {
    batch.push(entry);
    if ((characters += entry.text.length) < CHARACTERS_PER_WRITE) continue;
    await appendLogs(database, id, batch);
    [batch, characters] = [[], 0];
  }
  await appendLogs(database, id, batch);
}

/** Gives its size. A header that disagrees with its file is found here, and not at a resume. */
async function storeWeights(
  database: Database,
  run: StoredRun,
  step: number | 'final',
  all: readonly OutputFile[],
): Promise<number> {
  const name = checkpointModel(run, step);
  const prefix = `${name.slice(run.folder.length + 1)}/`;
  const files = all
    .filter(({ path }) => path.startsWith(prefix))
    .map((file) => ({ ...file, path: file.path.slice(prefix.length) }));
  const tensorFiles = files.filter(({ path }) => path.endsWith('.safetensors'));
  if (tensorFiles.every(({ path }) => path === 'optimizer.safetensors')) {
    throw new InputError(`${name}: there are no weights in this folder.`);
  }
  const { length } = await storeFolder(database, name, files);
  const stored = (await openFolder(database, name))!;
  for (const { path } of tensorFiles) await openSafetensors((await stored.open(path))!);
  return length;
}

async function importRun(database: Database, contents: Contents, onProgress: OnFraction): Promise<Imported> {
  const { name } = contents;
  const described = await describedRun(contents);
  const paths = contents.files.map(({ path }) => path);
  const folders = [...new Set(paths.flatMap((path) => /^([^/]+)\//.exec(path)?.[1] ?? []))];
  const checkpoints: SavedCheckpoint[] = [];
  const isFinished = folders.includes(FINAL_FOLDER);
  for (const step of checkpointSteps(folders)) {
    checkpoints.push(await readRetention(smallFilesIn(contents, checkpointName(step)), step));
  }

  const weightFolders = new Set([FINAL_FOLDER, ...checkpoints.map(({ step }) => checkpointName(step))]);
  if (isMethodName(described.config.method)) {
    for (const folder of weightFolders) await readTrainedWith(smallFilesIn(contents, folder));
  }
  const isCopied = (path: string): boolean =>
    LOG_FILES.includes(path as LogFile) || weightFolders.has(/^([^/]+)\/[^/]+$/.exec(path)?.[1] ?? '');
  const copied = contents.files.filter(({ path }) => isCopied(path));
  const files = watched(copied, onProgress);

  // A folder called `starter` would read as part of the model of that name.
  const wanted = safeFileName(name);
  const { run, unlock } = await addRun(database, described, (id) => (wanted === 'starter' ? `starter-${id}` : wanted));
  try {
    for (const log of LOG_FILES) {
      const file = files.find(({ path }) => path === log);
      if (file) await storeLog(database, run.id, readLogEntries(log, file, `${name}/${log}`));
    }
    const stored: StoredCheckpoint[] = [];
    for (const checkpoint of checkpoints) {
      stored.push({ ...checkpoint, bytes: await storeWeights(database, run, checkpoint.step, files) });
    }
    const finalBytes = isFinished ? await storeWeights(database, run, 'final', files) : undefined;
    const error = isFinished ? undefined : described.facts.error;
    const state = isFinished || described.facts.recorded_with ? 'finished' : error === undefined ? 'stopped' : 'failed';
    await changeRun(database, run.id, () => ({ checkpoints: stored, finalBytes, state, error }));
  } catch (error) {
    await deleteLockedRun(database, run);
    const isStorage = error instanceof DOMException && error.name === 'QuotaExceededError';
    throw isStorage ? new InputError(`${name}: ${storageFault(error)}`) : error;
  } finally {
    await unlock();
  }
  const leftOut = paths.filter(
    (path) => !isCopied(path) && ![RUN_FILE, CONFIG_FILE, ...Object.keys(METHOD_FILES)].includes(path),
  );
  return { kind: 'run', id: run.id, leftOut };
}

/** A Hugging Face folder is flat, so subfolders such as `onnx` are passed over. */
async function unpackModel({ name, files }: Contents, onProgress: OnFraction): Promise<Imported> {
  const top = files.filter(({ path }) => !path.includes('/'));
  const blobs = new Map<string, Blob>();
  for (const file of watched(top, onProgress)) blobs.set(file.path, await gathered(file.chunks()));
  return { kind: 'model', folder: { name, files: blobs } };
}

export async function importFiles(
  database: Database,
  source: File | ModelFolder,
  onProgress: OnFraction,
): Promise<Imported> {
  const contents = contentsOf(source.name, await incomingFiles(source));
  return contents.kind === 'run' ? importRun(database, contents, onProgress) : unpackModel(contents, onProgress);
}
