/** A run's folder on disk. What its files hold is decided in src/runs/folder, which the app shares. */
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { InputError } from '../base/errors.ts';
import { isStarter } from '../base/starters.ts';
import type { TrainConfig } from '../methods/registry.ts';
import { resolveConfig } from '../runs/config/resolve.ts';
import { checkpointName, checkpointSteps, FINAL_FOLDER } from '../runs/folder/checkpoint.ts';
import { BEFORE_THEIR_KEYS, CONFIG_FILE, LOG_FILES, METRICS_FILE } from '../runs/folder/logs.ts';
import { readRunFile, RUN_FILE, type RunFacts } from '../runs/folder/run-file.ts';
import type { SavedRun } from '../runs/host.ts';
import { readConfigFile } from './config-options.ts';
import { namesIn, openFile } from './folder.ts';

const OWN_NAMES = [CONFIG_FILE, RUN_FILE, ...LOG_FILES, FINAL_FOLDER];

/** The config with its paths as they were meant where the run began. One that leads nowhere is tried from here. */
export function located({ config, facts }: SavedRun): TrainConfig {
  const locate = (name: string): string => {
    const path = resolve(facts?.working_directory ?? '.', name);
    return !isStarter(name) && existsSync(path) ? path : name;
  };
  return {
    ...config,
    model_name_or_path: locate(config.model_name_or_path),
    dataset_name: locate(config.dataset_name),
    eval_dataset_name: config.eval_dataset_name && locate(config.eval_dataset_name),
    init_weights_from: config.init_weights_from && locate(config.init_weights_from),
  };
}

export class RunFolder {
  constructor(readonly path: string) {}

  get finalPath(): string {
    return join(this.path, FINAL_FOLDER);
  }

  /** Whether the studio began a run here. A folder with a config.yaml of the user's own is not one. */
  get isOurs(): boolean {
    const has = (name: string): boolean => existsSync(join(this.path, name));
    return has(RUN_FILE) && (has(CONFIG_FILE) || has(METRICS_FILE));
  }

  get isFinished(): boolean {
    return existsSync(this.finalPath);
  }

  checkpointPath(step: number): string {
    return join(this.path, checkpointName(step));
  }

  /** Oldest first. */
  async checkpoints(): Promise<number[]> {
    return checkpointSteps(await namesIn(this.path));
  }

  /** Refuses if a new run, which has `more` files than all have, would write over an entry. */
  async refuseUsed(more: readonly string[] = []): Promise<void> {
    // A run that was killed between its first two files has nothing to lose.
    const isFalseStart = !this.isOurs && (await this.readFacts().catch(() => undefined)) !== undefined;
    const names = (await namesIn(this.path)).filter((name) => !(isFalseStart && name === RUN_FILE));
    const found = [...OWN_NAMES, ...more, ...checkpointSteps(names).map(checkpointName)].find((name) =>
      names.includes(name),
    );
    if (found === undefined) return;
    throw new InputError(
      this.isOurs
        ? `${this.path}: the folder already holds a run (it has ${found}). Add --resume to go on with it, or choose another --output.`
        : `${this.path}: a run would write over ${found}, which rollout train did not write. Choose another --output.`,
    );
  }

  async read(): Promise<SavedRun> {
    const facts = await this.readFacts();
    const configPath = join(this.path, CONFIG_FILE);
    if (!existsSync(configPath)) throw new InputError(`${this.path}: not a run's folder: it has no ${CONFIG_FILE}.`);
    return { config: resolveConfig([BEFORE_THEIR_KEYS, await readConfigFile(configPath)]).config, facts };
  }

  private async readFacts(): Promise<RunFacts | undefined> {
    const source = await openFile(join(this.path, RUN_FILE));
    return source && readRunFile(source);
  }
}
