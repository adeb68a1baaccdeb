/** Where --resume goes on from. */
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { InputError } from '../base/errors.ts';
import { isStarter } from '../base/starters.ts';
import type { TrainConfig } from '../config/keys.ts';
import { checkpointName } from '../runs/folder/checkpoint.ts';
import { checkChanges, isDamageTo, NEW_LENGTH, PLACE_KEYS } from '../runs/resume.ts';
import type { RunFolder, RunOnDisk } from './run-folder.ts';
import { say } from './terminal.ts';

/** The step of a checkpoint, or why there is none to go on from. */
export type ResumePoint = number | 'start' | 'finished';

export async function resumePoint(folder: RunFolder, saved: RunOnDisk, config: TrainConfig): Promise<ResumePoint> {
  const { lengthChanged } = checkChanges(folder.path, saved.config, config);
  if (folder.isFinished && !lengthChanged) return 'finished';

  const step = (await folder.checkpoints()).at(-1);
  const lastStep = saved.facts?.total_steps ?? (saved.config.save_strategy === 'no' ? undefined : step);
  if (folder.isFinished && (step === undefined || step !== lastStep)) {
    throw new InputError(`${folder.path}: this run finished with no checkpoint of its last step, so it cannot go on.`);
  }
  if (step === undefined) {
    say(`${folder.path} has no checkpoint, so the run starts again.`);
    return 'start';
  }
  say(`Resuming from ${folder.checkpointPath(step)}.`);
  if (lengthChanged) say(NEW_LENGTH);
  return step;
}

/** Adds, to a fault of the checkpoint that a run was to go on from, how to do without it. */
export async function withWayBack(error: unknown, folder: RunFolder, step: number): Promise<unknown> {
  const path = folder.checkpointPath(step);
  if (!isDamageTo(path, error)) return error;
  const before = (await folder.checkpoints()).findLast((other) => other < step);
  const moved = folder.isFinished ? `${path} and ${folder.finalPath}` : path;
  const outcome = before === undefined ? 'start again' : `go on from the one before it, ${checkpointName(before)}`;
  return new InputError(`${error.message}\nMove ${moved} away, and --resume will ${outcome}.`);
}

/** A path that is given anew starts from here, and not from where the run began. */
export function withNewPlaces(saved: TrainConfig, config: TrainConfig): TrainConfig {
  const moved = PLACE_KEYS.flatMap((key) => {
    const name = config[key];
    return name && name !== saved[key] && !isStarter(name) && existsSync(name) ? [[key, resolve(name)] as const] : [];
  });
  return { ...config, ...Object.fromEntries(moved) };
}
