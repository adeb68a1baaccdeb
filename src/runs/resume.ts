/** What a resume may change, what it checks, and where it cuts the logs. */
import { InputError } from '../base/errors.ts';
import { differingKeys } from '../config/diff.ts';
import { SCRIPT_KEYS } from '../config/turns.ts';
import { methodOf, type TrainConfig } from '../methods/registry.ts';
import { NewerFormatError } from '../model/file-contents.ts';
import { DamagedStateError, type StartingPoint } from '../rl/state.ts';
import {
  HELD_OUT_FILE,
  METRICS_FILE,
  ROLLOUTS_FILE,
  ROUNDS_FILE,
  SAMPLES_FILE,
  WARM_UP_FILE,
  type LogEnds,
} from './folder/logs.ts';
import type { RunFacts } from './folder/run-file.ts';

const LENGTH_KEYS = ['max_steps', 'num_train_epochs'];

/** What these lead to is compared by its hash, so it may be found under another name. */
export const PLACE_KEYS = ['model_name_or_path', 'dataset_name', 'eval_dataset_name'] as const;

/** These change nothing that the run has learned so far. */
const FREE_KEYS = [
  ...LENGTH_KEYS,
  ...PLACE_KEYS,
  // The way back to a run's rows, once their branch has moved.
  'dataset_revision',
  'run_name',
  'device',
  'gpu_memory_gib',
  'kernel_variants',
  'judge_url',
  'save_strategy',
  'save_steps',
  'save_total_limit',
];

export const NEW_LENGTH = "The run's length has changed; from here, the learning rate follows the new schedule.";

function isFree(config: TrainConfig, key: string): boolean {
  return FREE_KEYS.includes(key) || (methodOf(config).freeKeys?.includes(key) ?? false);
}

/** Throws if `config` differs in what the run has learned from. Tells whether its length does, and which code of the user's: a run that failed may go on once that is mended. */
export function checkChanges(
  name: string,
  saved: TrainConfig,
  config: TrainConfig,
  hasFailed = false,
): { lengthChanged: boolean; mended: string[] } {
  const method = methodOf(saved);
  const mended = differingKeys([saved.custom_rewards, config.custom_rewards]);
  const isMended = hasFailed && mended.every((each) => each in saved.custom_rewards && each in config.custom_rewards);
  const scripts: string[] = SCRIPT_KEYS.filter(
    (key) => hasFailed && saved[key] && config[key] && saved[key] !== config[key],
  );
  const changed = differingKeys([saved, config]).filter(
    (key) => !(isMended && key === 'custom_rewards') && !scripts.includes(key),
  );
  const refused = changed.filter((key) => !isFree(saved, key) && !method.mayChange?.(key, saved, config));
  if (refused.length > 0) {
    const list = refused.map((key) => `${key} was ${JSON.stringify(saved[key])}, not ${JSON.stringify(config[key])}`);
    throw new InputError(`${name}: this run began with another config: ${list.join('; ')}.`);
  }
  return {
    lengthChanged: changed.some((key) => [...LENGTH_KEYS, ...(method.lengthKeys ?? [])].includes(key)),
    mended: [...mended.map((each) => `the reward ${each}`), ...scripts],
  };
}

/** A change that a resume may make belongs in the run's config, from where forks and exports take it. */
export function withFreeChanges(config: TrainConfig, changes: Partial<TrainConfig> = {}): TrainConfig {
  return { ...config, ...Object.fromEntries(Object.entries(changes).filter(([key]) => isFree(config, key))) };
}

export function checkSameData(name: string, saved: RunFacts | undefined, digest: string): void {
  if (saved?.data_sha256 && saved.data_sha256 !== digest) {
    throw new InputError(`${name}: the training or held-out rows have changed since this run began.`);
  }
}

/** Whether `error` is about a file of the checkpoint called `name`. A reader's message starts with its file's name. */
export function isDamageTo(name: string, error: unknown): error is InputError {
  if (!(error instanceof InputError) || error instanceof NewerFormatError) return false;
  const rest = error.message.startsWith(name) ? error.message.slice(name.length) : '';
  return error instanceof DamagedStateError || /^([/\\]|: there is no )/.test(rest);
}

/** What a run that goes on from `start`, or from its very beginning, will not write again. */
export function logEndsAt(start: StartingPoint = { step: -1, warmUpDone: 0 }): LogEnds {
  const { step, warmUpDone, unscored, interludeAt = -1 } = start;
  const scored = unscored || warmUpDone !== undefined ? step - 1 : step;
  return {
    [METRICS_FILE]: scored,
    [HELD_OUT_FILE]: scored,
    [SAMPLES_FILE]: step,
    [ROLLOUTS_FILE]: step,
    [ROUNDS_FILE]: interludeAt,
    [WARM_UP_FILE]: warmUpDone ?? Number.MAX_SAFE_INTEGER,
  };
}
