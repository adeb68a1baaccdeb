/** Long learning runs: made through the command line, and judged from the files that it writes, as a user would. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../../src/base/errors.ts';
import { packagePath } from '../../src/cli/paths.ts';
import { say } from '../../src/cli/terminal.ts';
import type { TrainConfig } from '../../src/methods/registry.ts';
import { parseTrainerState } from '../../src/rl/state.ts';
import { resolveConfig } from '../../src/runs/config/resolve.ts';
import { parseConfigYaml } from '../../src/runs/config/yaml.ts';
import { checkpointName, checkpointSteps, FINAL_FOLDER } from '../../src/runs/folder/checkpoint.ts';
import { CONFIG_FILE, METRICS_FILE } from '../../src/runs/folder/logs.ts';
import type { FinishedRun } from './results.ts';

export const SEEDS = [1, 2, 3];
export const PYTORCH = 'PyTorch, on the CPU';

export interface Options {
  /** For the experiment's runs. What is there already goes on from where it stopped. */
  readonly folder: string;
  /** Holds ddxplus/, vqa-rad/ and tabular/. */
  readonly data?: string;
  readonly torch: boolean;
  /** Scores the test rows, in place of those that the runs hold out. */
  readonly test: boolean;
  /** KEY=VALUE, for every run. */
  readonly set: readonly string[];
}

/** Each prints its tables, and gives the bars that it missed. */
export type Experiments = Readonly<Record<string, (options: Options) => Promise<string[]>>>;

export function dataFile({ data }: Options, path: string): string {
  if (!data) throw new InputError(`Give --data, the folder that holds ${path}.`);
  return join(data, path);
}

export function flagsOf(values: Partial<TrainConfig>): string[] {
  return Object.entries(values).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
}

/** Gives the folder of the finished run, which is named for the preset, the changes and the seed. */
export async function trainedFolder(
  options: Options,
  preset: string,
  seed: number,
  changes: Partial<TrainConfig> = {},
): Promise<string> {
  const name = [preset, ...flagsOf(changes), `seed-${seed}`].join('-').replace(/[^\w.]+/g, '-');
  const folder = join(options.folder, name);
  const flags = [...options.set, ...flagsOf({ ...changes, seed })].flatMap((each) => ['--set', each]);
  const program = options.torch
    ? [packagePath('scripts/torch/train.ts')]
    : [packagePath('src/cli/main.ts'), 'train', '--allow-rewards'];
  const command = ['--preset', preset, ...flags, '--output', folder, '--resume'];
  say(`rollout train ${command.join(' ')}`);
  const child = spawn(process.execPath, ['--import', 'tsx', ...program, ...command], {
    stdio: ['inherit', 'ignore', 'inherit'],
  });
  const [status] = (await once(child, 'exit')) as [number | null];
  if (status !== 0 || !(await readdir(folder)).includes(FINAL_FOLDER)) {
    throw new InputError(`${folder}: the run has not finished. To go on, give the same --output again.`);
  }
  return folder;
}

export async function configIn(folder: string): Promise<TrainConfig> {
  return resolveConfig([parseConfigYaml(await readFile(join(folder, CONFIG_FILE), 'utf8'), CONFIG_FILE)]).config;
}

/** What took the run's last step. Only the engine writes its device into a checkpoint. */
export async function backEndOf(folder: string): Promise<string> {
  const step = checkpointSteps(await readdir(folder)).at(-1);
  if (step === undefined) throw new InputError(`${folder}: there is no checkpoint to say what trained it.`);
  const file = await readFile(join(folder, checkpointName(step), 'checkpoint.json'), 'utf8');
  const { engine } = parseTrainerState((JSON.parse(file) as { state: unknown }).state);
  return engine ? `the studio's engine, on ${engine.adapter}` : PYTORCH;
}

export async function train(...given: Parameters<typeof trainedFolder>): Promise<FinishedRun> {
  const [[, preset, seed], folder] = [given, await trainedFolder(...given)];
  const config = await configIn(folder);
  const lines = (await readFile(join(folder, METRICS_FILE), 'utf8')).trimEnd().split('\n');
  const [start, end] = [lines[0], lines[lines.length - 1]].map((line) => JSON.parse(line) as FinishedRun['end']);
  const rolloutsPerStep = config.per_device_train_batch_size * config.gradient_accumulation_steps;
  return { preset, seed, rolloutsPerStep, start, end };
}
