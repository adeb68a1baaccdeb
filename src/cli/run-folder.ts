/** A run's folder on disk. What its files hold is decided in src/run-folder, which the app shares. */
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { InputError } from '../base/errors.ts';
import { resolveConfig } from '../config/resolve.ts';
import { isStarter } from '../base/starters.ts';
import type { TrainConfig } from '../config/schema.ts';
import { checkpointName, checkpointSteps, FINAL_FOLDER } from '../run-folder/checkpoint.ts';
import { CONFIG_FILE, LOG_FILES } from '../run-folder/logs.ts';
import { readRunFile, RUN_FILE, type RunFacts } from '../run-folder/run-file.ts';
import { readConfigFile } from './config-options.ts';
import { namesIn, openFile } from './folder.ts';

const OWN_NAMES = [CONFIG_FILE, RUN_FILE, ...LOG_FILES, FINAL_FOLDER];

export interface RunOnDisk {
  readonly config: TrainConfig;
  /** Absent from a folder that the studio did not write. */
  readonly facts?: RunFacts;
}

/** A run whose config and folder have been checked. */
export interface Opening {
  readonly folder: RunFolder;
  readonly config: TrainConfig;
  readonly saved?: RunOnDisk;
  /** The checkpoint to go on from. */
  readonly from?: number;
  /** Throws if the folder has been taken since. */
  readonly beforeWriting: () => Promise<void>;
}

/** The config with its paths as they were meant where the run began. One that leads nowhere is tried from here. */
export function located({ config, facts }: RunOnDisk): TrainConfig {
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
    return existsSync(join(this.path, RUN_FILE));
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

  /** The first entry that a new run would write over. */
  async firstRunFile(more: readonly string[] = []): Promise<string | undefined> {
    const names = await namesIn(this.path);
    return (
      [...OWN_NAMES, ...more].find((name) => names.includes(name)) ?? checkpointSteps(names).map(checkpointName).at(0)
    );
  }

  async read(): Promise<RunOnDisk> {
    const source = await openFile(join(this.path, RUN_FILE));
    const facts = source && (await readRunFile(source));
    const configPath = join(this.path, CONFIG_FILE);
    if (!existsSync(configPath)) throw new InputError(`${this.path}: not a run's folder: it has no ${CONFIG_FILE}.`);
    return { config: resolveConfig([await readConfigFile(configPath)]).config, facts };
  }
}
