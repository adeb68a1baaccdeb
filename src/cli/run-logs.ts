/** The logs in a run's folder: adding to them, reading them, and cutting them back to a checkpoint. */
import { createReadStream, existsSync, statSync } from 'node:fs';
import { open, readFile, rm, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { textFile, type ByteSource } from '../base/bytes.ts';
import { InputError } from '../base/errors.ts';
import type { LoggedStep } from '../base/metric-log.ts';
import { LOG_FILES, methodFilesIn, METRICS_FILE, ROUNDS_FILE, stepOfLine } from '../runs/folder/logs.ts';
import { readLogEntries } from '../runs/folder/read-log.ts';
import { statOf, writeFiles } from './folder.ts';
import { inputFile } from './input-file.ts';
import type { RunFolder } from './run-folder.ts';

/** Enough of a line to hold its step. */
const STEP_BYTES = 64;

/**
 * How many bytes of a log lead up to the last whole line of `step`. It splits bytes at LF, CRLF and CR, since Node's
 * readline also breaks at U+2028 and U+2029, which JSON leaves as they are.
 */
async function lengthThrough(path: string, step: number): Promise<number> {
  let [kept, position, start] = [0, 0, ''];
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
    const [bytes, lineEnd] = [chunk.toString('latin1'), /\r\n?|\n/g];
    for (let from = 0; from < chunk.length;) {
      const end = lineEnd.test(bytes) ? lineEnd.lastIndex : 0;
      if (start.length < STEP_BYTES)
        start += chunk.toString('utf8', from, Math.min(end || Infinity, from + STEP_BYTES));
      if (end === 0) break;
      const found = stepOfLine(start);
      if (found > step) return kept;
      // The second is the rest of a CRLF that two reads have parted.
      if (found <= step || (start === '\n' && kept > 0 && kept === position + from)) kept = position + end;
      // Another program has rewritten the log, and cutting it would lose all of it.
      else if (kept === 0 && /^\s*[[{]/.test(start))
        throw new InputError(`${path}: each line must start with its "step".`);
      [from, start] = [end, ''];
    }
    position += chunk.length;
  }
  return kept;
}

/** Refuses a log that could not be cut, or metrics that could not be read, while a resume has changed nothing yet. */
export async function checkLogs(folder: RunFolder): Promise<void> {
  for (const path of LOG_FILES.map((file) => join(folder.path, file)))
    if (await statOf(path)) await lengthThrough(path, -1);
  await loggedMetrics(folder, (await folder.checkpoints()).at(-1) ?? -1);
}

export async function cutLog(path: string, step: number): Promise<void> {
  if (await statOf(path)) await truncate(path, await lengthThrough(path, step));
}

/** Synced, so that no checkpoint is ever ahead of the logs. A write that fails leaves no half line. */
export async function appendText(path: string, text: string): Promise<void> {
  const handle = await open(path, 'a');
  try {
    const { size } = await handle.stat();
    await handle.appendFile(text).catch(async (error: unknown) => {
      await handle.truncate(size).catch(() => undefined);
      throw error;
    });
    await handle.datasync();
  } finally {
    await handle.close();
  }
}

export async function loggedMetrics(folder: RunFolder, lastStep = Infinity): Promise<LoggedStep[]> {
  const path = join(folder.path, METRICS_FILE);
  const length = (await statOf(path)) ? await lengthThrough(path, lastStep) : 0;
  const chunks = (): AsyncIterable<Buffer> | Buffer[] => (length ? createReadStream(path, { end: length - 1 }) : []);
  const steps: LoggedStep[] = [];
  for await (const { step, text } of readLogEntries(METRICS_FILE, { chunks }, path)) {
    steps.push({ step, metrics: JSON.parse(text) as LoggedStep['metrics'] });
  }
  return steps;
}

async function latestMethodFiles(folder: RunFolder): Promise<Map<string, string>> {
  const path = join(folder.path, ROUNDS_FILE);
  const line = (await readFile(path, 'utf8').catch(() => '')).split('\n').at(-2);
  try {
    return methodFilesIn(line ?? '');
  } catch {
    // There is no line, or a power cut tore it.
    return new Map();
  }
}

/** Takes the method's files back with their log. One that the user has edited stays. */
export async function cutRounds(folder: RunFolder, step: number): Promise<void> {
  const before = await latestMethodFiles(folder);
  await cutLog(join(folder.path, ROUNDS_FILE), step);
  const after = await latestMethodFiles(folder);
  for (const [name, written] of before) {
    const [path, kept] = [join(folder.path, name), after.get(name)];
    if (kept === written || (await readFile(path, 'utf8').catch(() => written)) !== written) continue;
    await (kept === undefined ? rm(path, { force: true }) : writeFiles(folder.path, [textFile(name, kept)]));
  }
}

/** One of a method's files, if the user has changed it, or put an earlier version back. */
export async function editedFile(folder: RunFolder, name: string): Promise<ByteSource | undefined> {
  const [path, log] = [name, ROUNDS_FILE].map((each) => join(folder.path, each));
  if (!existsSync(path) || !existsSync(log)) return undefined;
  const source = await inputFile(path);
  const text = new TextDecoder().decode(await source.read(0, source.size));
  const versions: (string | undefined)[] = [];
  for await (const entry of readLogEntries(ROUNDS_FILE, { chunks: () => createReadStream(log) }, log)) {
    versions.push(methodFilesIn(entry.text).get(name));
  }
  // A run that was killed between its log and the file leaves the version before, and that is no roll back.
  const lags = versions.at(-2) === text && statSync(path).mtimeMs < statSync(log).mtimeMs;
  return lags || versions.at(-1) === text ? undefined : source;
}
