/** Writes a run into its folder. */
import { createReadStream } from 'node:fs';
import { open, readdir, readFile, rm, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { textFile } from '../base/bytes.ts';
import { InputError, messageOf } from '../base/errors.ts';
import type { LoggedStep } from '../base/metric-log.ts';
import { configToYaml } from '../runs/config/yaml.ts';
import {
  CONFIG_FILE,
  LOG_FILES,
  methodFilesIn,
  METRICS_FILE,
  ROLLOUTS_FILE,
  ROUNDS_FILE,
  stepOfLine,
} from '../runs/folder/logs.ts';
import { readLogEntries } from '../runs/folder/read-log.ts';
import { readRetention } from '../runs/folder/retention.ts';
import { runFile } from '../runs/folder/run-file.ts';
import type { RunStore } from '../runs/host.ts';
import { systemFault } from './failure.ts';
import { folderFiles, isDraftName, removeFolder, statOf, writeFiles, writeFolder } from './folder.ts';
import type { RunFolder } from './run-folder.ts';

/** Enough of a line to hold its step. */
const STEP_BYTES = 64;

const LACK_OF_ROOM: Readonly<Record<string, string>> = {
  ENOSPC: 'The disk is full',
  EDQUOT: 'The disk quota is used up',
  EFBIG: 'A file has reached the largest size that is allowed',
};

/**
 * How many bytes of a log lead up to the last whole line of `step`. It splits bytes at line feeds, since Node's
 * readline also breaks at U+2028 and U+2029, which JSON leaves as they are.
 */
async function lengthThrough(path: string, step: number): Promise<number> {
  let [kept, position, start] = [0, 0, ''];
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
    for (let from = 0; from < chunk.length;) {
      const end = chunk.indexOf('\n', from) + 1;
      if (start.length < STEP_BYTES)
        start += chunk.toString('utf8', from, Math.min(end || Infinity, from + STEP_BYTES));
      if (end === 0) break;
      const found = stepOfLine(start);
      if (found > step) return kept;
      if (found <= step) kept = position + end;
      // Another program has rewritten the log, and cutting it would lose all of it.
      else if (kept === 0 && /^\s*[[{]/.test(start))
        throw new InputError(`${path}: each line must start with its "step".`);
      [from, start] = [end, ''];
    }
    position += chunk.length;
  }
  return kept;
}

/** Refuses a log that could not be cut, while a resume has changed nothing yet. */
export async function checkLogs(folder: RunFolder): Promise<void> {
  for (const path of LOG_FILES.map((file) => join(folder.path, file)))
    if (await statOf(path)) await lengthThrough(path, -1);
}

async function cutLog(path: string, step: number): Promise<void> {
  if (await statOf(path)) await truncate(path, await lengthThrough(path, step));
}

/** Synced, so that no checkpoint is ever ahead of the logs. A write that fails leaves no half line. */
async function appendText(path: string, text: string): Promise<void> {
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
async function cutRounds(folder: RunFolder, step: number): Promise<void> {
  const before = await latestMethodFiles(folder);
  await cutLog(join(folder.path, ROUNDS_FILE), step);
  const after = await latestMethodFiles(folder);
  for (const [name, written] of before) {
    const [path, kept] = [join(folder.path, name), after.get(name)];
    if (kept === written || (await readFile(path, 'utf8').catch(() => written)) !== written) continue;
    await (kept === undefined ? rm(path, { force: true }) : writeFiles(folder.path, [textFile(name, kept)]));
  }
}

export function diskStore(folder: RunFolder): RunStore {
  const pathOf = (name: string): string => join(folder.path, name);
  const locked =
    <Args extends unknown[]>(write: (...args: Args) => Promise<void>) =>
    async (...args: Args): Promise<void> => {
      folder.checkLock?.();
      await write(...args);
    };
  return {
    describe: locked(async (config, facts) => {
      await writeFiles(folder.path, [runFile(facts), textFile(CONFIG_FILE, configToYaml(config))]);
      await appendText(pathOf(METRICS_FILE), '');
      if (config.log_completions) await appendText(pathOf(ROLLOUTS_FILE), '');
    }),
    append: locked(async (entries) => {
      for (const { file, text } of entries) {
        await appendText(pathOf(file), text);
        if (file === ROUNDS_FILE)
          await writeFiles(
            folder.path,
            [...methodFilesIn(text)].map(([name, json]) => textFile(name, json)),
          );
      }
    }),
    cutLogs: locked(async (ends) => {
      await cutRounds(folder, ends[ROUNDS_FILE]);
      for (const file of LOG_FILES) await cutLog(pathOf(file), ends[file]);
      for (const name of (await readdir(folder.path)).filter(isDraftName)) await rm(pathOf(name), { recursive: true });
    }),
    async checkpoints() {
      const steps = await folder.checkpoints();
      const saved = [];
      for (const step of steps) saved.push(await readRetention(folderFiles(folder.checkpointPath(step)), step));
      return saved;
    },
    openCheckpoint: (step) => Promise.resolve(folderFiles(folder.checkpointPath(step))),
    saveCheckpoint: locked(({ step }, files) => writeFolder(folder.checkpointPath(step), files)),
    removeCheckpoint: locked((step) => removeFolder(folder.checkpointPath(step))),
    saveFinal: locked((files) => writeFolder(folder.finalPath, files)),
    removeFinal: locked(() => removeFolder(folder.finalPath)),
    explain(error) {
      const lack = LACK_OF_ROOM[(error as NodeJS.ErrnoException).code ?? ''];
      if (lack) return `${lack} at ${folder.path}. Make room, and then add --resume.`;
      return (systemFault(error) ?? messageOf(error)).replace(/\.?$/, '.');
    },
  };
}
