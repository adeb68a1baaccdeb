/** A run's folder as its store. */
import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { textFile } from '../base/bytes.ts';
import { messageOf } from '../base/errors.ts';
import { isStarter } from '../base/starters.ts';
import { methodOf, type TrainConfig } from '../methods/registry.ts';
import type { ModelFiles } from '../model/types.ts';
import { configToYaml } from '../runs/config/yaml.ts';
import { checkpointName } from '../runs/folder/checkpoint.ts';
import {
  CONFIG_FILE,
  LOG_FILES,
  methodFilesIn,
  METRICS_FILE,
  ROLLOUTS_FILE,
  ROUNDS_FILE,
} from '../runs/folder/logs.ts';
import { readRetention } from '../runs/folder/retention.ts';
import { runFile } from '../runs/folder/run-file.ts';
import type { RunStore } from '../runs/host.ts';
import { PLACE_KEYS } from '../runs/resume.ts';
import { lockFolder } from './folder-lock.ts';
import { checkWritable, folderFiles, isDraftName, removeFolder, writeFiles, writeFolder } from './folder.ts';
import { located, RunFolder } from './run-folder.ts';
import { appendText, checkLogs, cutLog, cutRounds, editedFile } from './run-logs.ts';
import { systemFault } from './terminal.ts';

const LACK_OF_ROOM: Readonly<Record<string, string>> = {
  ENOSPC: 'The disk is full',
  EDQUOT: 'The disk quota is used up',
  EFBIG: 'A file has reached the largest size that is allowed',
};

/** A path that is given anew starts from here, and not from where the run began. */
function withNewPlaces(saved: TrainConfig, config: TrainConfig): TrainConfig {
  const moved = PLACE_KEYS.flatMap((key) => {
    const name = config[key];
    return name && name !== saved[key] && !isStarter(name) && existsSync(name) ? [[key, resolve(name)] as const] : [];
  });
  return { ...config, ...Object.fromEntries(moved) };
}

export async function openRunFolder(path: string, resume: boolean): Promise<RunStore> {
  const folder = new RunFolder(path);
  const resumes = resume && folder.isOurs;
  let lock = resumes ? await lockFolder(path) : undefined;
  let saved: RunStore['saved'];
  try {
    if (!resumes) await folder.refuseUsed();
    await checkWritable(path);
    saved = resumes ? { ...(await folder.read()), isFinished: folder.isFinished } : undefined;
  } catch (error) {
    await lock?.release();
    throw error;
  }
  const pathOf = (name: string): string => join(path, name);
  const filesAt = (step: number): ModelFiles => folderFiles(folder.checkpointPath(step));
  const locked =
    <Args extends unknown[]>(write: (...args: Args) => Promise<void>) =>
    async (...args: Args): Promise<void> => {
      lock?.check();
      await write(...args);
    };
  return {
    name: path,
    saved,
    workingDirectory: process.cwd(),
    locate(given) {
      const config = saved ? withNewPlaces(saved.config, given) : given;
      // Messages name a new run's data as the user did.
      const { dataset_name, eval_dataset_name } = config;
      return {
        config,
        paths: { ...located({ config, facts: saved?.facts }), ...(!saved && { dataset_name, eval_dataset_name }) },
      };
    },
    editedFile: (name) => editedFile(folder, name),
    async wayBack(step) {
      const before = (await folder.checkpoints()).findLast((other) => other < step);
      const moved = [folder.checkpointPath(step), ...(folder.isFinished ? [folder.finalPath] : [])].join(' and ');
      const outcome = before === undefined ? 'start again' : `go on from the one before it, ${checkpointName(before)}`;
      return `Move ${moved} away, and --resume will ${outcome}.`;
    },
    modelName: (step) => (step === 'final' ? folder.finalPath : folder.checkpointPath(step)),
    async claim(config) {
      lock ??= await lockFolder(path);
      // Loading a model takes long enough for another run to have started here.
      await (saved ? checkLogs(folder) : folder.refuseUsed(Object.keys(methodOf(config).files ?? {})));
    },
    release: async () => lock?.release(),
    describe: locked(async (config, facts) => {
      await writeFiles(folder.path, [runFile(facts), textFile(CONFIG_FILE, configToYaml(config))]);
      await appendText(pathOf(METRICS_FILE), '');
      if (config.log_completions) await appendText(pathOf(ROLLOUTS_FILE), '');
    }),
    append: locked(async (entries) => {
      for (const { file, text } of entries) {
        await appendText(pathOf(file), text);
        if (file !== ROUNDS_FILE) continue;
        for (const [name, json] of methodFilesIn(text)) await writeFiles(path, [textFile(name, json)]);
      }
    }),
    cutLogs: locked(async (ends) => {
      await cutRounds(folder, ends[ROUNDS_FILE]);
      for (const file of LOG_FILES) await cutLog(pathOf(file), ends[file]);
      for (const name of (await readdir(folder.path)).filter(isDraftName)) await rm(pathOf(name), { recursive: true });
    }),
    async checkpoints() {
      const found = [];
      for (const step of await folder.checkpoints()) found.push(await readRetention(filesAt(step), step));
      return found;
    },
    openCheckpoint: (step) => Promise.resolve(filesAt(step)),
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
