/** Writes a run into its folder. */
import { createReadStream } from 'node:fs';
import { open, readdir, readFile, rm, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { textFile } from '../base/bytes.ts';
import { messageOf } from '../base/errors.ts';
import type { LoggedStep } from '../base/metric-log.ts';
import { configToYaml } from '../config/yaml.ts';
import {
  CONFIG_FILE,
  LOG_FILES,
  methodFilesIn,
  METRICS_FILE,
  ROLLOUTS_FILE,
  ROUNDS_FILE,
  stepOfLine,
} from '../run-folder/logs.ts';
import { readLogEntries } from '../run-folder/read-log.ts';
import { readRetention } from '../run-folder/retention.ts';
import { runFile } from '../run-folder/run-file.ts';
import type { RunStore } from '../run-folder/store.ts';
import { folderFiles, isDraftName, removeFolder, statOf, writeFiles, writeFolder } from './folder.ts';
import type { RunFolder } from './run-folder.ts';

const LACK_OF_ROOM: Readonly<Record<string, string>> = {
  ENOSPC: 'The disk is full',
  EDQUOT: 'The disk quota is used up',
  EFBIG: 'A file has reached the largest size that is allowed',
};

/** Cuts a log after the last whole line of `step`. */
async function cutLog(path: string, step: number): Promise<void> {
  const stats = await statOf(path);
  if (!stats) return;
  let kept = 0;
  const input = createReadStream(path);
  for await (const line of createInterface({ input })) {
    const end = kept + Buffer.byteLength(line) + 1;
    if (end > stats.size || !(stepOfLine(line) <= step)) break;
    kept = end;
  }
  input.destroy();
  await truncate(path, kept);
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

export async function loggedMetrics(folder: RunFolder): Promise<LoggedStep[]> {
  const path = join(folder.path, METRICS_FILE);
  const steps: LoggedStep[] = [];
  for await (const { step, text } of readLogEntries(METRICS_FILE, { chunks: () => createReadStream(path) }, path)) {
    steps.push({ step, metrics: JSON.parse(text) as LoggedStep['metrics'] });
  }
  return steps;
}

async function latestMethodFiles(folder: RunFolder): Promise<Map<string, string>> {
  const path = join(folder.path, ROUNDS_FILE);
  const line = (await readFile(path, 'utf8').catch(() => '')).split('\n').at(-2);
  return line ? methodFilesIn(line) : new Map<string, string>();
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
  return {
    async describe(config, facts) {
      await writeFiles(folder.path, [runFile(facts), textFile(CONFIG_FILE, configToYaml(config))]);
      await appendText(pathOf(METRICS_FILE), '');
      if (config.log_completions) await appendText(pathOf(ROLLOUTS_FILE), '');
    },
    async append(entries) {
      for (const { file, text } of entries) {
        await appendText(pathOf(file), text);
        if (file === ROUNDS_FILE)
          await writeFiles(
            folder.path,
            [...methodFilesIn(text)].map(([name, json]) => textFile(name, json)),
          );
      }
    },
    async cutLogs(ends) {
      await cutRounds(folder, ends[ROUNDS_FILE]);
      for (const file of LOG_FILES) await cutLog(pathOf(file), ends[file]);
      for (const name of (await readdir(folder.path)).filter(isDraftName)) await rm(pathOf(name), { recursive: true });
    },
    async checkpoints() {
      const steps = await folder.checkpoints();
      const saved = [];
      for (const step of steps) saved.push(await readRetention(folderFiles(folder.checkpointPath(step)), step));
      return saved;
    },
    openCheckpoint: (step) => Promise.resolve(folderFiles(folder.checkpointPath(step))),
    saveCheckpoint: ({ step }, files) => writeFolder(folder.checkpointPath(step), files),
    removeCheckpoint: (step) => removeFolder(folder.checkpointPath(step)),
    saveFinal: (files) => writeFolder(folder.finalPath, files),
    removeFinal: () => removeFolder(folder.finalPath),
    explain(error) {
      const lack = LACK_OF_ROOM[(error as NodeJS.ErrnoException).code ?? ''];
      return lack ? `${lack} at ${folder.path}. Make room, and then add --resume.` : `${messageOf(error)}.`;
    },
  };
}
