/** `principles.json` on the command line: the file that a config names, and the one in a run's folder. */
import { createReadStream, existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../base/errors.ts';
import type { TrainConfig } from '../config/keys.ts';
import { readPrinciples } from '../methods/evo-pi/file.ts';
import { methodFilesIn, PRINCIPLES_FILE, ROUNDS_FILE } from '../runs/folder/logs.ts';
import { readLogEntries } from '../runs/folder/read-log.ts';
import { inputFile } from './input-file.ts';
import type { RunFolder } from './run-folder.ts';

/** Puts the file's banks in the place of its path, so that a run's own config says what the run began with. */
export async function withPrinciplesFile(config: TrainConfig): Promise<TrainConfig> {
  const { evo_principles: path } = config;
  if (typeof path !== 'string') return config;
  const file = await inputFile(path).catch((error: unknown) => {
    throw error instanceof InputError ? new InputError(`evo_principles: ${error.message}`) : error;
  });
  return { ...config, evo_principles: await readPrinciples(file) };
}

/** The folder's file, if the user has changed it, or put an earlier version back. */
export async function editedPrinciples(folder: RunFolder): Promise<object | undefined> {
  const [path, log] = [PRINCIPLES_FILE, ROUNDS_FILE].map((name) => join(folder.path, name));
  if (!existsSync(path) || !existsSync(log)) return undefined;
  const source = await inputFile(path);
  const text = new TextDecoder().decode(await source.read(0, source.size));
  const versions: (string | undefined)[] = [];
  for await (const entry of readLogEntries(ROUNDS_FILE, { chunks: () => createReadStream(log) }, log)) {
    versions.push(methodFilesIn(entry.text).get(PRINCIPLES_FILE));
  }
  // A run that was killed between its log and the file leaves the version before, and that is no roll back.
  const lags = versions.at(-2) === text && statSync(path).mtimeMs < statSync(log).mtimeMs;
  return lags || versions.at(-1) === text ? undefined : readPrinciples(source);
}
