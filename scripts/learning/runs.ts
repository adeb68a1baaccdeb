/** Long learning runs: made through the command line, and judged from the files that it writes, as a user would. */
import { execFile } from 'node:child_process';
import { mkdir, mkdtemp, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { packagePath } from '../../src/cli/paths.ts';
import { say } from '../../src/cli/terminal.ts';
import type { TrainConfig } from '../../src/methods/registry.ts';
import { resolveConfig } from '../../src/runs/config/resolve.ts';
import { parseConfigYaml } from '../../src/runs/config/yaml.ts';
import { CONFIG_FILE, METRICS_FILE } from '../../src/runs/folder/logs.ts';
import type { FinishedRun } from './results.ts';

export const SEEDS = [1, 2, 3];

export type Train = (preset: string, seed: number, changes?: Partial<TrainConfig>) => Promise<FinishedRun>;

/** Its runs go into a new folder under runs/. */
export async function trainerFor(name: string): Promise<Train> {
  await mkdir(packagePath('runs'), { recursive: true });
  const parent = await mkdtemp(packagePath(`runs/${name}-`));
  let count = 0;
  return async (preset, seed, changes = {}) => {
    const folder = join(parent, `${++count}-${preset}-seed-${seed}`);
    const flags = Object.entries({ ...changes, seed }).flatMap(([key, value]) => [
      '--set',
      `${key}=${JSON.stringify(value)}`,
    ]);
    const command = ['train', '--preset', preset, ...flags, '--output', folder];
    say(`rollout ${command.join(' ')}`);
    const began = performance.now();
    await promisify(execFile)(process.execPath, ['--import', 'tsx', packagePath('src/cli/main.ts'), ...command]);
    say(`  took ${Math.round((performance.now() - began) / 1000)} s`);
    return { preset, seed, ...(await readRun(folder)) };
  };
}

async function readRun(folder: string): Promise<Omit<FinishedRun, 'preset' | 'seed'>> {
  const read = (file: string): Promise<string> => readFile(join(folder, file), 'utf8');
  const { config } = resolveConfig([parseConfigYaml(await read(CONFIG_FILE), CONFIG_FILE)]);
  const lines = (await read(METRICS_FILE)).trimEnd().split('\n');
  const [start, end] = [lines[0], lines[lines.length - 1]].map((line) => JSON.parse(line) as FinishedRun['end']);
  return { rolloutsPerStep: config.per_device_train_batch_size * config.gradient_accumulation_steps, start, end };
}

/** Says which bars were missed, and fails the script if any was. */
export function conclude(misses: readonly string[]): void {
  say(misses.map((bar) => `Missed a bar: ${bar}.`).join('\n') || 'Every bar was met.');
  if (misses.length > 0) process.exitCode = 1;
}
